"""rffi_setup_companion: make GNU Radio Companion find, and run, the installed blocks."""

import os
import re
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
from rffi.files import whole_file

_PROGRAM = "rffi_setup_companion"
_SETTING = re.compile(r"(?im)^[ \t]*local_blocks_path[ \t]*[=:].*?( (?P<comment>#.*\n)|\n)")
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
    """Append a folder to `local_blocks_path`. The parser would drop the comments if it wrote."""
    old = configuration.read_text(errors="surrogateescape") if configuration.exists() else ""
    old += "\n" * (old[-1:] not in "\n")
    folders = _blocks_paths(old, configuration)
    if str(blocks) in folders:
        return
    setting = f"local_blocks_path = {os.pathsep.join([*folders, str(blocks)])}\n"
    new = _SETTING.sub(lambda found: (found["comment"] or "") + setting, old)
    if new == old:
        new = re.sub(r"(?m)^\[grc\].*\n", lambda head: head[0] + setting, old, count=1)
    if _blocks_paths(new, configuration) == folders:
        new = f"{old}[grc]\n{setting}"
    configuration.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(configuration) as draft:
        draft.write_text(new, errors="surrogateescape")


def _blocks_paths(text: str, configuration: Path) -> list[str]:
    settings = RawConfigParser(strict=False, inline_comment_prefixes="#")
    try:
        settings.read_string(text, configuration.name)
    except Error as error:
        raise RffiError(f"{configuration} cannot be read, and was left alone: {error}") from error
    folders = settings.get("grc", "local_blocks_path", fallback="")
    return list(filter(None, folders.split(os.pathsep)))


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
