"""The rows that a file held when the run began, so that a replay adds none of them again."""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import CAPTURE_ID_LENGTH
from rffi.dataset.likeness import MARK_COLUMNS, copy_distance, measured_distance

_READ_BUFFER_BYTES = 1 << 20
_CAPTURE_ID = re.compile(rb"c[0-9a-f]{%d}" % (CAPTURE_ID_LENGTH - 1))
_MOST_MEASURED_DISTANCE = 0.5  # A copy that passes is left out by loading; a lost row stays lost.
_OTHER_CAPTURES_TRIED = 4  # Triggered recordings all have a frame at the same sample.


class _Keys(NamedTuple):
    samples: int
    place_in_capture: int
    sample_index: int


class StoredRows:
    """Keeps 57 bytes of each row, and reads a row again only if a new one may be its copy."""

    __slots__ = ("_cancelled", "_headings", "_lookups", "_offsets", "_path")

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self._path, self._headings = path, headings
        self._offsets, all_keys = array("q"), array("q")
        offset = 0
        with path.open("rb", _READ_BUFFER_BYTES) as file:
            for line in file:
                if keys := self._keys(line):
                    self._offsets.append(offset)
                    all_keys.extend(keys)
                offset += len(line)
        self._lookups = tuple(map(_Lookup, np.reshape(all_keys, (-1, len(_Keys._fields))).T))
        self._cancelled = bytearray(len(self._offsets))

    def __len__(self) -> int:
        return len(self._offsets)

    def row(self, position: int) -> dict[str, str]:
        with self._path.open("rb") as file:
            file.seek(self._offsets[position])
            return self._cells(file.readline())

    def cancel(self, line: bytes) -> bool:
        """Whether this row is stored already. Each stored row cancels one: a recording may loop.

        The same samples, or for 802.11b the same measurements, are a replay wherever it starts.
        Others at the same place are one too, if the samples were only rescaled or rounded.
        """
        same, in_capture, in_any = (
            lookup.unused(key, self._cancelled)
            for lookup, key in zip(self._lookups, self._keys(line) or (0, 0, 0), strict=True)
        )
        near = chain(in_capture, islice(in_any, _OTHER_CAPTURES_TRIED))
        converted = (at for at in near if _is_converted(self.row(at), self._cells(line)))
        position = next(chain(same, converted), None)
        if position is not None:
            self._cancelled[position] = 1
        return position is not None

    def _keys(self, line: bytes) -> _Keys | None:
        """None for a line that is no row."""
        place = self._headings.index("sample_index")
        if "preamble" in self._headings:
            end = line.find(b"]")
            samples_key, line = hash(line[max(end - 128, line.find(b"[")) : end]), line[end:]
            place -= self._headings.index("preamble")
        else:
            cells = self._cells(line.replace(b"\r", b""))
            marks = cells.get("snr_db"), cells.get("frame_cfo_hz")
            samples_key = hash(marks if cells.get("frame_cfo_error_hz") else line)
        with suppress(IndexError):
            cell = line.split(b",", place + 1)[place].removesuffix(b".0")
            if cell.isdigit() or line.startswith(b"]"):
                index = int(cell) if cell.isdigit() and len(cell) < 19 else -1
                return _Keys(samples_key, hash((index, *_CAPTURE_ID.findall(line)[-1:])), index)
        return None

    def _cells(self, line: bytes) -> dict[str, str]:
        cells = next(csv.reader([line.decode(errors="replace")]))
        return dict(zip(self._headings, cells, strict=False))


class _Lookup:
    __slots__ = ("_keys", "_positions")

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self._positions = np.argsort(keys, kind="stable")
        self._keys = np.take(keys, self._positions)

    def unused(self, key: int, used: bytearray) -> Iterator[int]:
        at = int(self._keys.searchsorted(key))
        while at < len(self._keys) and self._keys[at] == key:
            if not used[position := int(self._positions[at])]:
                yield position
            at += 1


def _is_converted(*rows: dict[str, str]) -> bool:
    same_capture = rows[0].get("capture_id") == rows[1]["capture_id"]
    try:
        if "preamble" not in rows[0]:
            marks = np.array(
                [[[row[name] or "nan" for name in MARK_COLUMNS]] for row in rows], float
            )
            distance = measured_distance(*marks)[0]
            return bool(same_capture if np.isnan(distance) else distance < _MOST_MEASURED_DISTANCE)
        first, second = (
            np.array([row["preamble"][1:-1].split()], complex).view(float) for row in rows
        )
        snr_db = min(float(row["snr_db"]) for row in rows)
        return bool(copy_distance(first, second, snr_db, same_capture)[0] < 1)
    except (ValueError, KeyError):
        return False
