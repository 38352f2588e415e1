"""The options of `rffi_classify train` and `predict`."""

import argparse
from pathlib import Path

from rffi.cli.options import add_command, add_datasets, add_frames
from rffi.features import MODEL_SETS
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
        choices=MODEL_SETS,
        help="%(choices)s (default: whole-frame where the rows have it, else hardware)",
    )
    train.add_argument(
        "--add-to",
        metavar="MODEL",
        type=Path,
        help="start from this model's devices and settings; their data is not needed again",
    )
    train.add_argument(
        "--keep-both",
        metavar="DEVICE",
        nargs="+",
        default=[],
        help="enrol both radios that send under this address, as a client and its repeater do",
    )
    add_settings(train)

    predict = add_command(commands, "predict", "say which enrolled radio sent each frame", _MODULE)
    predict.add_argument("model", metavar="MODEL", type=Path, help="a file that `train` wrote")
    add_datasets(predict)
    predict.add_argument(
        "--output", metavar="FILE.csv", type=Path, required=True, help="one row for each decision"
    )
    predict.add_argument(
        "--devices", metavar="ROSTER.csv", type=Path, help="names for alerts, and partners' SSIDs"
    )
    add_frames(predict)


def add_settings(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--false-rejection",
        metavar="RATE",
        type=float,
        help="the greatest share of an enrolled radio's decisions that may be refused, as "
        f"`unknown` or `mismatch`; a lower one lets more strangers pass "
        f"(default: {Settings.false_rejection})",
    )


def settings_of(options: argparse.Namespace) -> Settings | None:
    return None if options.false_rejection is None else Settings(options.false_rejection)
