"""Which frames a folder holds, so that a replay or a copy adds none of them again."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import STAND_INS_FOR_SAMPLES
from rffi.dataset.writer import capture_headings

_READ_BUFFER_BYTES = 1 << 20
_RUN_RATIO = 8


class Multiset:
    """Of 64-bit keys, in a few sorted runs. It takes a tenth of a `Counter`'s memory."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.int64]] = []

    def add(self, keys: NDArray[np.int64]) -> None:
        run = np.sort(keys)
        while self._runs and len(self._runs[-1]) <= _RUN_RATIO * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs.append(run)

    def lacks(self, keys: NDArray[np.int64], earlier: "Multiset") -> NDArray[np.bool_]:
        """Which keys come more often than this holds them, after those that came `earlier`."""
        order = np.argsort(keys, kind="stable")
        rising = keys[order]
        turns = np.arange(len(keys)) - rising.searchsorted(rising)
        if (held := self._count(rising)).any():
            turns += earlier._count(rising)
        return (turns >= held)[np.argsort(order)]

    def _count(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        counts = (run.searchsorted(keys, "right") - run.searchsorted(keys) for run in self._runs)
        return sum(counts, np.zeros(len(keys), np.intp))


class StoredRows:
    """The rows of a file that has today's columns."""

    def __init__(self, path: Path, has_preambles: bool) -> None:
        self.first: dict[str, str] = {}
        self.frame_ids: list[str] = []
        self.without_id: Counter[int] = Counter()
        """The `content_key` of each row that has no id, as earlier releases wrote."""
        headings = capture_headings(has_preambles)
        start = headings.index("preamble") if has_preambles else 0
        place = headings.index("frame_id") - start
        with path.open("rb", _READ_BUFFER_BYTES) as file:
            for line in file:
                cells = line[line.find(b"]") if has_preambles else 0 :].split(b",", place + 1)
                if len(cells) <= place or not (has_preambles or cells[0][:1].isdigit()):
                    continue
                self.first = self.first or _cells(line, has_preambles)
                if cells[place]:
                    self.frame_ids.append(cells[place].decode(errors="replace"))
                else:
                    self.without_id[content_key(line, has_preambles)] += 1


def content_key(line: bytes, has_preambles: bool) -> int:
    if has_preambles:
        return hash(line[line.find(b"[") : line.find(b"]")])
    cells = _cells(line, has_preambles)
    return hash(tuple(cells.get(name, "").removesuffix(".0") for name in STAND_INS_FOR_SAMPLES))


def _cells(line: bytes, has_preambles: bool) -> dict[str, str]:
    cells = next(csv.reader([line.replace(b"\r", b"").decode(errors="replace")]))
    return dict(zip(capture_headings(has_preambles), cells, strict=False))
