"""One CSV file of a device, while a capture appends to it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rffi.errors import RffiError
from rffi.files import errors_naming


@dataclass(slots=True)
class DeviceFile:
    path: Path
    header: bytes
    rows: int = 0
    size: int = 0
    own_columns: int = 0
    """How many columns a user has added behind ours."""

    def append(self, lines: Sequence[bytes | memoryview]) -> None:
        """Add all the lines (1,000 at most), or none if the disk is full. No handle stays open."""
        if self.own_columns:
            lines = [bytes(line[:-1]) + b"," * self.own_columns + b"\n" for line in lines]
        if self.size:
            self.check()
        pieces = lines if self.size else [self.header, *lines]
        size = sum(map(len, pieces))
        mode = os.O_APPEND if self.size else os.O_CREAT | os.O_EXCL
        with errors_naming(self.path):
            file = os.open(self.path, os.O_WRONLY | mode, 0o666)
            try:
                written = os.writev(file, pieces)
                while written < size:
                    written += os.write(file, b"".join(pieces)[written:])
            except OSError:
                self._undo()
                raise
            finally:
                os.close(file)
        self.size += size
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
