"""The options of `rffi_classify group` and `model`."""

import argparse
from pathlib import Path

from rffi.cli.options import add_command, add_datasets

_MODULE = "rffi.cli.radios_commands"


def add_commands(commands: argparse._SubParsersAction) -> None:
    group = add_command(commands, "group", "find which addresses are one radio", _MODULE)
    group.epilog = "This can link randomised addresses. Use it on networks that you may monitor."
    add_datasets(group)
    group.add_argument(
        "--output",
        metavar="FILE.csv",
        type=Path,
        required=True,
        help="one row for each address, with the number of its radio",
    )

    model = add_command(
        commands, "model", "list a model's radios, or remove or rename one", _MODULE
    )
    model.add_argument("model", metavar="MODEL", type=Path, help="a file that `train` wrote")
    model.add_argument(
        "--remove",
        metavar="DEVICE",
        action="append",
        default=[],
        help="forget the radio of this address or name; may be repeated",
    )
    model.add_argument(
        "--rename",
        metavar=("DEVICE", "NAME"),
        nargs=2,
        action="append",
        default=[],
        help="give a radio a name or, if NAME is an address, that address; may be repeated",
    )
