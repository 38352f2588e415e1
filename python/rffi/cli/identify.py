"""The options of `rffi_classify train` and `predict`."""

import argparse
from pathlib import Path
from pkgutil import resolve_name

from rffi.cli.classify_options import add_jobs, whole_number
from rffi.features import DEFAULT_FEATURE_SET, FEATURE_SETS
from rffi.model_settings import Settings

_DATASET_HELP = "a dataset: a folder, a zip, or a CSV or Parquet file"


def add_commands(commands: argparse._SubParsersAction) -> None:
    train = _add_command(commands, "train", "enrol the devices of a dataset in a model")
    train.add_argument("paths", metavar="DIR", type=Path, nargs="+", help=_DATASET_HELP)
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

    predict = _add_command(commands, "predict", "say which enrolled radio sent each frame")
    predict.add_argument("model", metavar="MODEL", type=Path, help="a file that `train` wrote")
    predict.add_argument("paths", metavar="DIR", type=Path, nargs="+", help=_DATASET_HELP)
    predict.add_argument(
        "--output", metavar="FILE.csv", type=Path, required=True, help="one row for each decision"
    )
    predict.add_argument(
        "--frames",
        metavar="N",
        type=whole_number(1),
        default=1,
        help="make one decision from N consecutive frames of an address (default: 1)",
    )


def _add_command(
    commands: argparse._SubParsersAction, name: str, about: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
    parser.set_defaults(
        run=lambda options: resolve_name(f"rffi.cli.identify_commands:{name}")(options)
    )
    add_jobs(parser)
    return parser
