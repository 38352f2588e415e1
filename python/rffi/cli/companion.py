"""rffi_setup_companion: make GNU Radio Companion find, and run, the installed blocks."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from configparser import Error, RawConfigParser
from pathlib import Path

from rffi.cli import plain_errors
from rffi.cli.options import command_parser
from rffi.errors import RffiError

_PROGRAM = "rffi_setup_companion"
_BLOCKS_FOLDER = "share/gnuradio/grc/blocks"


def main(argv: Sequence[str] | None = None) -> None:
    command_parser(
        _PROGRAM,
        "Add gr-rffi's blocks to your GNU Radio configuration, and make gnuradio-companion\n"
        "and grcc use this virtual environment while it is active.",
    ).parse_args(argv)
    with plain_errors(_PROGRAM):
        blocks = _installed_blocks()
        if blocks.is_relative_to(_gnuradio_folder("--prefix") / "share"):
            print(f"Companion already looks in {blocks}")
        else:
            configuration = _gnuradio_folder("--userprefsdir") / "config.conf"
            add_blocks_path(configuration, blocks)
            print(f"{configuration} now lists {blocks}")
        for launcher in write_launchers():
            print(f"wrote {launcher}")


def add_blocks_path(configuration: Path, blocks: Path) -> None:
    """Append a folder to `local_blocks_path`, keeping every other setting."""
    settings = RawConfigParser(strict=False)
    try:
        settings.read(configuration)
    except Error as error:
        raise RffiError(f"{configuration} cannot be read, and was left alone: {error}") from error
    folders = settings.get("grc", "local_blocks_path", fallback="").split(os.pathsep)
    if str(blocks) in folders:
        return
    paths = os.pathsep.join([*filter(None, folders), str(blocks)])
    settings.read_dict({"grc": {"local_blocks_path": paths}})
    configuration.parent.mkdir(parents=True, exist_ok=True)
    with configuration.open("w") as file:
        settings.write(file)


def write_launchers() -> list[Path]:
    """Companion runs flowgraphs with the Python that started it, which must be the venv's."""
    written = []
    for name in ("gnuradio-companion", "grcc"):
        launcher, program = Path(sys.prefix, "bin", name), shutil.which(name)
        if sys.prefix != sys.base_prefix and program and not launcher.exists():
            launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, program])} "$@"\n')
            launcher.chmod(0o755)
            written.append(launcher)
    return written


def _gnuradio_folder(option: str) -> Path:
    answer = subprocess.check_output(["gnuradio-config-info", option], text=True)
    return Path(answer.strip()).resolve()


def _installed_blocks() -> Path:
    """pip and CMake both put them under the prefix that holds this package."""
    for prefix in Path(__file__).resolve().parents:
        if any((prefix / _BLOCKS_FOLDER).glob("rffi_*.block.yml")):
            return prefix / _BLOCKS_FOLDER
    raise RffiError(
        "no blocks were installed with this copy of gr-rffi: it was built without GNU Radio "
        "(see docs/install.md), or is a checkout, where `./run gnuradio-companion` is all you need"
    )
