"""rffi_classify: features, evaluation and identification, on datasets of preambles."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from rffi.cli import plain_errors
from rffi.cli.identify import add_commands as add_model_commands
from rffi.cli.identify import add_settings
from rffi.cli.options import add_command, add_datasets, add_frames, command_parser, number
from rffi.cli.radios import add_commands as add_radio_commands
from rffi.cli.streams import forgiving_streams
from rffi.features import DEFAULT_FEATURE_SET, FEATURE_SETS, PUBLISHED_SETS

_EXAMPLES = """examples:
  rffi_classify DIR                    the same as: rffi_classify evaluate DIR
  rffi_classify evaluate monday --test tuesday --frames 4 --report report.html
  rffi_classify evaluate frames.npz --split receiver --figures figures
  rffi_classify benchmark smorffi.zip --report benchmark.html
  rffi_classify features DIR --features paper --output features.parquet
  rffi_classify export DIR --output public.parquet --anonymise
  rffi_classify train DIR --output fleet.model
  rffi_classify predict fleet.model DIR --output verdicts.csv
"""


def main(argv: Sequence[str] | None = None) -> None:
    parser = command_parser(
        "rffi_classify",
        "Tell Wi-Fi radios apart by their recorded preambles.",
        _EXAMPLES,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_evaluate(commands)
    _add_benchmark(commands)
    _add_features(commands)
    _add_export(commands)
    add_model_commands(commands)
    add_radio_commands(commands)

    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] not in (*commands.choices, "-h", "--help", "--version"):
        if not arguments[0].startswith("-") and not Path(arguments[0]).exists():
            parser.error(
                f"{arguments[0]}: no such file, folder or command ({', '.join(commands.choices)})"
            )
        arguments.insert(0, "evaluate")
    options = parser.parse_args(arguments)
    options.command = shlex.join([parser.prog, *arguments])
    with plain_errors(parser.prog), forgiving_streams():
        options.run(options)


def _add_command(
    commands: argparse._SubParsersAction, name: str, about: str, module: str = "classify_commands"
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, about, f"rffi.cli.{module}")
    add_datasets(parser)
    parser.add_argument(
        "--stored-features",
        action="store_true",
        help="take features from the files' columns instead of computing them from the preambles",
    )
    return parser


def _add_evaluate(commands: argparse._SubParsersAction) -> None:
    parser = _add_command(commands, "evaluate", "measure how well the devices can be told apart")
    method = parser.add_argument_group("method")
    method.add_argument(
        "--features",
        metavar="SET",
        action="append",
        help=f"{', '.join(FEATURE_SETS)}; hardware+csi joins sets, hardware:crystal,image keeps "
        "only these traits, and hardware:-crystal drops one; repeat to compare "
        "(default: whole-frame where the rows have it, else hardware; and placement)",
    )
    method.add_argument(
        "--classifier",
        metavar="NAME",
        help="gaussian, forest, lda, naive-bayes, neighbours "
        "(default: gaussian, which is what `train` makes; but forest for the "
        "paper's feature sets and for samples)",
    )
    method.add_argument(
        "--no-correction",
        action="store_true",
        help="leave the receiver's frequency offset in the frames "
        "(default: it is followed as a model does, and taken off for any classifier)",
    )
    _add_kalman(method)
    add_frames(method)
    add_settings(method)
    method.add_argument(
        "--keep-flawed",
        action="store_true",
        help="do not leave out the rows that have `flaws` or an inferred label",
    )
    held_out = parser.add_argument_group("test frames").add_mutually_exclusive_group()
    held_out.add_argument(
        "--split",
        metavar="capture|time|random|COLUMN",
        help="hold out whole captures, each device's last fifth, 5 folds of shuffled frames, or "
        "each value of a column such as receiver or frequency_hz "
        "(default: capture where most devices have several, else time)",
    )
    held_out.add_argument(
        "--test",
        metavar="DIR",
        type=Path,
        action="append",
        help="train on all of the dataset and test on this one; may be repeated",
    )
    _add_outputs(parser)


def _add_benchmark(commands: argparse._SubParsersAction) -> None:
    about = "reproduce the SMoRFFI paper's tables and figures, beside the published values"
    parser = _add_command(commands, "benchmark", about)
    parser.set_defaults(no_correction=True)
    parser.add_argument(
        "--features",
        metavar="SET",
        choices=PUBLISHED_SETS,
        help="%(choices)s (default: smorffi-v1, the set of the paper's tables)",
    )
    _add_outputs(parser)


def _add_features(commands: argparse._SubParsersAction) -> None:
    parser = _add_command(
        commands, "features", "write each frame's features, with its preamble", "classify_export"
    )
    parser.add_argument(
        "--features",
        metavar="SET",
        choices=FEATURE_SETS,
        default=DEFAULT_FEATURE_SET,
        help="%(choices)s (default: %(default)s)",
    )
    _add_kalman(parser)
    parser.add_argument(
        "--vectors",
        action="store_true",
        help="add the paper's vector columns: iq_preamble and the error vectors",
    )
    parser.add_argument(
        "--output",
        metavar="DIR|FILE.parquet",
        type=Path,
        required=True,
        help="a folder for one CSV file a device, or one Parquet file",
    )


def _add_export(commands: argparse._SubParsersAction) -> None:
    about = "write a dataset as one file to publish, with its splits and a data card"
    parser = add_command(commands, "export", about, "rffi.cli.classify_export")
    add_datasets(parser)
    parser.add_argument(
        "--output", metavar="FILE.parquet", type=Path, required=True, help="the file to write"
    )
    parser.add_argument(
        "--anonymise",
        action="store_true",
        help="leave out addresses, networks, names, dates, paths and your own columns; "
        "the fingerprints still identify the radios",
    )


def _add_kalman(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--kalman",
        choices=("causal", "published"),
        help="filter each feature over time; `published` is the paper's procedure, which leaks "
        "labels and test frames (default: no filter)",
    )


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        metavar="N",
        type=number(int, 0),
        default=0,
        help="for the random split, the forest and t-SNE (default: 0)",
    )
    outputs = parser.add_argument_group("output")
    outputs.add_argument("--json", metavar="FILE", type=Path, help="write the results as JSON")
    outputs.add_argument(
        "--report", metavar="FILE.html", type=Path, help="write a self-contained page with figures"
    )
    outputs.add_argument(
        "--figures", metavar="DIR", type=Path, help="write each of that page's figures as a file"
    )
    outputs.add_argument(
        "--figure-format", choices=("pdf", "svg"), default="pdf", help="(default: %(default)s)"
    )
