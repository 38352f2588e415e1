"""One device's CSV file: what it holds, mending its end, and appending to it."""

import os
import sys
from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rffi.address import parse_address
from rffi.dataset.writer import CAPTURE_COLUMNS, format_header
from rffi.errors import RffiError
from rffi.output_file import errors_naming

HEADER = format_header(CAPTURE_COLUMNS)
CAPTURE_ID_LENGTH = 13
_READ_BUFFER_BYTES = 1 << 20


class StoredPreambles:
    """The preambles that a file held when the run began, at 9 bytes a row.

    A row is known by its samples, so a replay is recognised whatever the recording is called and
    wherever it starts. Each stored row cancels one new row: a recording may repeat itself.
    """

    def __init__(self, keys: "array[int]") -> None:
        self._keys = np.sort(keys)
        self._cancelled = bytearray(len(keys))

    def cancel(self, line: bytes) -> bool:
        """Whether a stored row, not yet matched, has this line's preamble."""
        key = _preamble_key(line)
        first = int(self._keys.searchsorted(key))
        if first == len(self._keys) or self._keys[first] != key:
            return False
        unmatched = self._cancelled.find(0, first, self._keys.searchsorted(key, "right"))
        if unmatched >= 0:
            self._cancelled[unmatched] = 1
        return unmatched >= 0


@dataclass(slots=True)
class DeviceFile:
    path: Path
    address: str
    number: int
    rows: int = 0
    added: int = 0
    """How many of the rows this run wrote."""
    stored: StoredPreambles | None = None
    name: str = ""
    snr_db: float | None = None
    """Of its latest frame."""

    def append(self, lines: list[bytes]) -> None:
        """Add all the lines or, if the disk is full, none. No handle stays open."""
        with errors_naming(self.path), open(self.path, "ab", buffering=0) as file:  # noqa: PTH123
            size = file.tell()
            rest = memoryview(b"".join(lines if size else [HEADER, *lines]))
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                _cut(self.path, size)
                raise
        self.rows += len(lines)
        self.added += len(lines)


def scan_device_file(path: Path) -> DeviceFile | None:
    """Take stock of a file and mend what a crash did to it. None if it has no row."""
    keys = array("q")
    first_row = last_line = b""
    with path.open("rb", buffering=_READ_BUFFER_BYTES) as file:
        header = file.readline(2 * len(HEADER))
        if not HEADER.startswith(header.replace(b"\r\n", b"\n")):
            raise RffiError(
                f"{path}: its columns are not a capture's, so no row can be added; "
                "capture into another folder"
            )
        for last_line in file:
            if b"[" in last_line and not _is_torn(last_line):
                first_row = first_row or last_line
                keys.append(_preamble_key(last_line))
        size = file.tell()

    if _is_torn(last_line):
        print(f"{path}: removed a torn last row.", file=sys.stderr)
        size -= len(last_line)
        _cut(path, size)
    elif last_line and not last_line.endswith(b"\n"):
        with errors_naming(path), path.open("ab") as file:
            file.write(b"\n")
    if size <= len(header):
        _cut(path, 0)
    if not keys:
        return None
    try:
        number, address, _ = first_row.decode().split(",", 2)
        return DeviceFile(
            path, parse_address(address), int(number), len(keys), stored=StoredPreambles(keys)
        )
    except (ValueError, RffiError):
        raise RffiError(f"{path}: its first row has no device number and address") from None


def _preamble_key(line: bytes) -> int:
    return hash(line[line.find(b"[") : line.rfind(b"]")])


def _is_torn(line: bytes) -> bool:
    """A whole row may lack its line end too, after an editor has saved the file."""
    if not line or line.endswith(b"\n"):
        return False
    cells = line.split(b",")
    return len(cells) != len(CAPTURE_COLUMNS) or len(cells[-1]) < CAPTURE_ID_LENGTH


def _cut(path: Path, size: int) -> None:
    if size:
        os.truncate(path, size)
    else:
        path.unlink()
