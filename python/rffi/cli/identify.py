"""The options of `rffi_classify train` and `predict`."""

import argparse
from pathlib import Path

from rffi.cli.options import add_command, add_datasets, add_frames
from rffi.features import DEFAULT_FEATURE_SET, FEATURE_SETS
from rffi.model_settings import Settings

_MODULE = "rffi.cli.identify_commands"


def add_commands(commands: argparse._SubParsersAction) -> None:
    train = add_command(commands, "train", "enrol the devices of a dataset in a model", _MODULE)
    add_datasets(train)
    train.add_argument(
        "--output", metavar="MODEL", type=Path, required=True, help="the model file to write"
    )
    train.add_argument(
        "--features",
        metavar="SET",
        choices=FEATURE_SETS,
        help=f"%(choices)s (default: {DEFAULT_FEATURE_SET}, which survives a move)",
    )
    train.add_argument(
        "--add-to",
        metavar="MODEL",
        type=Path,
        help="start from this model's devices and settings; their data is not needed again",
    )
    train.add_argument(
        "--false-rejection",
        metavar="RATE",
        type=float,
        help="the share of an enrolled radio's decisions that may come out as `unknown`; "
        f"a lower one lets more strangers pass (default: {Settings.false_rejection})",
    )
    train.add_argument(
        "--cfo-drift",
        metavar="HZ",
        dest="cfo_drift_hz",
        type=float,
        help="how far a radio's CFO may move between captures, as a standard deviation "
        f"(default: {Settings.cfo_drift_hz:g}, or more if the captures show more)",
    )

    predict = add_command(commands, "predict", "say which enrolled radio sent each frame", _MODULE)
    predict.add_argument("model", metavar="MODEL", type=Path, help="a file that `train` wrote")
    add_datasets(predict)
    predict.add_argument(
        "--output", metavar="FILE.csv", type=Path, required=True, help="one row for each decision"
    )
    add_frames(predict)
