"""One CSV file of a device, while a capture appends to it."""

import os
from dataclasses import dataclass
from pathlib import Path

from rffi.dataset.stored_rows import StoredRows
from rffi.dataset.writer import capture_headings, format_header
from rffi.errors import RffiError
from rffi.files import errors_naming

HEADERS = {kind: format_header(capture_headings(kind)) for kind in (True, False)}


@dataclass(slots=True)
class DeviceFile:
    path: Path
    has_preambles: bool
    rows: int = 0
    size: int = 0
    own_columns: int = 0
    """How many columns a user has added behind ours."""
    stored: StoredRows | None = None

    def append(self, lines: list[bytes]) -> None:
        """Add all the lines or, if the disk is full, none. No handle stays open."""
        if self.own_columns:
            lines = [line[:-1] + b"," * self.own_columns + b"\n" for line in lines]
        if self.size:
            self.check()
        rest = memoryview(b"".join(lines if self.size else [HEADERS[self.has_preambles], *lines]))
        size = self.size + len(rest)
        with errors_naming(self.path), self.path.open("ab" if self.size else "xb", 0) as file:
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                self._undo()
                raise
        self.size = size
        self.rows += len(lines)

    def check(self) -> None:
        try:
            fate = "changed" if self.path.stat().st_size != self.size else None
        except FileNotFoundError:
            fate = "deleted or moved"
        if fate:
            raise RffiError(f"{self.path}: was {fate} while the capture was writing to it")

    def _undo(self) -> None:
        if self.size:
            os.truncate(self.path, self.size)
        else:
            self.path.unlink()
