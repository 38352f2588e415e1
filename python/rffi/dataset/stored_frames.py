"""Which frames a folder holds, so that a replay or a copy adds none of them again."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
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

    def count(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        counts = (run.searchsorted(keys, "right") - run.searchsorted(keys) for run in self._runs)
        return sum(counts, np.zeros(len(keys), np.intp))


class StoredFrames:
    """Each device's frames by their `frame_id`, or by their content where a row has none."""

    def __init__(self) -> None:
        self._ids = Multiset()
        self._without_id: dict[str, Counter[int]] = {}

    def read(self, path: Path, label: str, has_preambles: bool) -> int:
        """Takes in a file that has today's columns, and counts its rows."""
        ids = []
        for line, frame_id in stored_rows(path, has_preambles):
            ids.append(frame_id)
            if not frame_id:
                self._without_id.setdefault(label, Counter())[_content_key(line)] += 1
        self.add(frame_keys([label] * len(ids), ids))
        return len(ids)

    def add(self, keys: NDArray[np.int64]) -> None:
        self._ids.add(keys)

    def name_older_rows(
        self, keys: NDArray[np.int64], labels: Sequence[str], lines: Sequence[memoryview]
    ) -> None:
        """A stored row without an id takes that of the first new one with the same content."""
        named = []
        for row, waiting in enumerate(map(self._without_id.get, labels)):
            if waiting and waiting[content := _content_key(bytes(lines[row]))]:
                waiting[content] -= 1
                named.append(row)
        self.add(keys[named])

    def lacks(self, keys: NDArray[np.int64], offered: Multiset) -> NDArray[np.bool_]:
        """Which frames an input has now `offered` more often than they are stored."""
        order = np.argsort(keys, kind="stable")
        rising = keys[order]
        turns = np.arange(len(keys)) - rising.searchsorted(rising)
        if (held := self._ids.count(rising)).any():
            turns += offered.count(rising)
        offered.add(rising)
        return (turns >= held)[np.argsort(order)]


def frame_keys(labels: Sequence[str], frame_ids: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, zip(labels, frame_ids, strict=True)), np.int64)


def stored_rows(path: Path, has_preambles: bool) -> Iterator[tuple[bytes, str]]:
    """Each line that is a row, with its `frame_id`."""
    headings = capture_headings(has_preambles)
    place = headings.index("frame_id") - (headings.index("preamble") if has_preambles else 0)
    with path.open("rb", _READ_BUFFER_BYTES) as file:
        for line in file:
            cells = line[line.find(b"]") if has_preambles else 0 :].split(b",", place + 1)
            if len(cells) > place and (has_preambles or cells[0][:1].isdigit()):
                yield line, cells[place].decode(errors="replace")


def _content_key(line: bytes) -> int:
    if line.split(b",", 2)[-1].startswith((b'"[', b"[")):
        return hash(line[line.find(b"[") : line.find(b"]")])
    cells = row_cells(line, has_preambles=False)
    return hash(tuple(cells.get(name, "").removesuffix(".0") for name in STAND_INS_FOR_SAMPLES))


def row_cells(line: bytes, has_preambles: bool) -> dict[str, str]:
    cells = next(csv.reader([line.replace(b"\r", b"").decode(errors="replace")]))
    return dict(zip(capture_headings(has_preambles), cells, strict=False))
