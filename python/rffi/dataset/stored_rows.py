"""The rows that a file held when the run began, so that a replay adds none of them again."""

import csv
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rffi.dataset.likeness import MOST_COPY_DISTANCE, copy_distance

_READ_BUFFER_BYTES = 1 << 20


class StoredRows:
    """Keeps 41 bytes of each row, and reads a row again only if a new one may be its copy."""

    __slots__ = ("_by_index", "_by_samples", "_cancelled", "_headings", "_offsets", "_path")

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self._path, self._headings = path, headings
        self._offsets, sample_keys, indices = array("q"), array("q"), array("q")
        offset = 0
        with path.open("rb", _READ_BUFFER_BYTES) as file:
            for line in file:
                if keys := self._keys(line):
                    self._offsets.append(offset)
                    sample_keys.append(keys[0])
                    indices.append(keys[1])
                offset += len(line)
        self._by_samples, self._by_index = _Lookup(sample_keys), _Lookup(indices)
        self._cancelled = bytearray(len(indices))

    def __len__(self) -> int:
        return len(self._offsets)

    def row(self, position: int) -> dict[str, str]:
        with self._path.open("rb") as file:
            file.seek(self._offsets[position])
            return self._cells(file.readline())

    def cancel(self, line: bytes) -> bool:
        """Whether this row is stored already. Each stored row cancels one: a recording may loop.

        The same samples are a replay, wherever it starts. Other samples at the same place in the
        same capture are one too, if they were only rescaled or rounded.
        """
        samples_key, index = self._keys(line) or (0, 0)
        found = self._by_samples.unused(samples_key, self._cancelled)
        converted = (
            position
            for position in self._by_index.unused(index, self._cancelled)
            if _is_converted(self.row(position), self._cells(line))
        )
        position = next(found, None) if "preamble" in self._headings else None
        if position is None and (position := next(converted, None)) is None:
            return False
        self._cancelled[position] = 1
        return True

    def _keys(self, line: bytes) -> tuple[int, int] | None:
        """A hash of the samples, and `sample_index`. None for a line that is no row."""
        place, samples_key = self._headings.index("sample_index"), 0
        if "preamble" in self._headings:
            end = line.find(b"]")
            samples_key, line = hash(line[max(end - 128, line.find(b"[")) : end]), line[end:]
            place -= self._headings.index("preamble")
        with suppress(IndexError):
            cell = line.split(b",", place + 1)[place].removesuffix(b".0")
            if cell.isdigit() or line.startswith(b"]"):
                return samples_key, int(cell) if cell.isdigit() and len(cell) < 19 else -1
        return None

    def _cells(self, line: bytes) -> dict[str, str]:
        cells = next(csv.reader([line.decode(errors="replace")]))
        return dict(zip(self._headings, cells, strict=False))


class _Lookup:
    __slots__ = ("_keys", "_positions")

    def __init__(self, keys: "array[int]") -> None:
        self._positions = np.argsort(keys, kind="stable")
        self._keys = np.take(keys, self._positions)

    def unused(self, key: int, used: bytearray) -> Iterator[int]:
        at = int(self._keys.searchsorted(key))
        while at < len(self._keys) and self._keys[at] == key:
            if not used[position := int(self._positions[at])]:
                yield position
            at += 1


def _is_converted(*rows: dict[str, str]) -> bool:
    if rows[0].get("capture_id") != rows[1]["capture_id"]:
        return False
    if "preamble" not in rows[0]:
        return True
    try:
        first, second = (np.array([row["preamble"][1:-1].split()], complex) for row in rows)
        snr_db = min(float(row["snr_db"]) for row in rows)
        return bool(copy_distance(first, second, snr_db)[0] < MOST_COPY_DISTANCE)
    except ValueError:
        return False
