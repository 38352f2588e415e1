"""Options that several commands read alike."""

import argparse
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from rffi import __version__

_LARGEST = {int: 2**31 - 1, float: 1e12}


def command_parser(
    program: str, description: str, examples: str | None = None, usage: str | None = None
) -> argparse.ArgumentParser:
    """With `--version`. The description and the examples keep their line breaks."""
    parser = argparse.ArgumentParser(
        program, usage, description, examples, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser


def number(kind: type, least: float) -> Callable[[str], float]:
    """An argument type: an int or a float from `least` up, and not absurdly large."""

    def parse(text: str) -> float:
        what = "a whole number" if kind is int else "a number"
        try:
            value = kind(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not {what}") from None
        if value > _LARGEST[kind]:
            raise argparse.ArgumentTypeError(f"{text} is too large")
        if not value >= least:
            raise argparse.ArgumentTypeError(f"{text} is not {what} from {least:g} up")
        return value

    return parse


def add_command(
    commands: argparse._SubParsersAction, name: str, about: str, module: str
) -> argparse.ArgumentParser:
    """A command that runs the function `name` of `module`, which is imported only then."""
    parser = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
    parser.set_defaults(run=lambda options: resolve_name(f"{module}:{name}")(options))
    add_jobs(parser)
    return parser


def add_datasets(parser: argparse.ArgumentParser) -> None:
    about = "a dataset: a folder, a zip, or a CSV, Parquet, .npz, .mat, .h5, .pkl or bursts file"
    parser.add_argument("paths", metavar="DIR", type=Path, nargs="+", help=about)
    parser.add_argument(
        "--sample-rate",
        metavar="HZ",
        type=number(float, 1),
        help="of arrays that do not state it (default: 20e6)",
    )


def add_jobs(
    parser: argparse._ActionsContainer,
    default: int = -1,
    help: str = "threads to work on (default: all cores)",
) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=lambda text: -1 if text == "-1" else number(int, 1)(text),
        default=default,
        help=help,
    )


def add_frames(parser: argparse._ActionsContainer, dest: str = "frames") -> None:
    parser.add_argument(
        "--frames",
        dest=dest,
        metavar="N",
        type=number(int, 1),
        default=1,
        help="make one decision from N consecutive frames of an address (default: 1)",
    )
