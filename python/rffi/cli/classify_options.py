"""Options that all of rffi_classify's commands read alike."""

import argparse
from collections.abc import Callable
from pkgutil import resolve_name

DATASET_HELP = "a dataset: a folder, a zip, or a CSV or Parquet file"

_LARGEST = 2**31 - 1


def add_command(
    commands: argparse._SubParsersAction, name: str, about: str, module: str
) -> argparse.ArgumentParser:
    """A command that runs the function `name` of `module`, which is imported only then."""
    parser = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
    parser.set_defaults(run=lambda options: resolve_name(f"{module}:{name}")(options))
    add_jobs(parser)
    return parser


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= _LARGEST:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
        return int(text)

    return parse


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=lambda text: -1 if text == "-1" else whole_number(1)(text),
        default=-1,
        help="threads to work on (default: all cores)",
    )
