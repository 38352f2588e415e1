"""What the file formats have in common: a source of batches of rows, as they stand there."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rffi.dataset.omissions import Omission
from rffi.dataset.windows import Cutter
from rffi.words import path_text


@dataclass(frozen=True)
class RawRows:
    """Consecutive rows of one file, or of several small files with the same header."""

    files: dict[int, str]
    """Each file, by the number of places that come before it. The first has 0."""
    names: tuple[str, ...]
    columns: dict[str, pa.Array]
    """By the keys of `names`."""
    places: Callable[[], NDArray[np.int64]]
    """Each row's line or number. A function, since it is seldom worth counting."""
    unit: str = "line"
    decimal_comma: bool = False
    faults: Sequence[tuple[int, str]] = ()
    """Place and cause of each row that could not be split into `columns`."""
    cutter: Cutter | None = None
    """For a format that says nothing of where in its windows the training fields lie."""
    notes: Sequence[str] = ()
    """On what else the file holds, which is not read."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def file_of_each(self) -> NDArray[np.object_]:
        codes = self._file_codes(self.places()) if len(self.files) > 1 else np.zeros(len(self), int)
        return np.array(list(map(path_text, self.files.values())), object)[codes]

    def left_out(self, faults: Mapping[int, str]) -> list[Omission]:
        """One for each file and cause, of the batch's own faults and these, given by row."""
        notes = [Omission(self.files[0], note) for note in self.notes]
        return notes + self._omissions([*self.faults, *self._placed(faults)], 1)

    def remarked(self, remarks: Mapping[int, str]) -> list[Omission]:
        """Likewise, for rows that stay."""
        return self._omissions(self._placed(remarks), 0)

    def _placed(self, causes: Mapping[int, str]) -> Iterator[tuple[int, str]]:
        return ((int(self.places()[row]), cause) for row, cause in causes.items())

    def _omissions(self, causes: Iterable[tuple[int, str]], rows_each: int) -> list[Omission]:
        causes, starts = sorted(causes), list(self.files)
        grouped = defaultdict(list)
        codes = self._file_codes([place for place, _ in causes])
        for code, (place, cause) in zip(codes, causes, strict=True):
            grouped[self.files[starts[code]], cause].append(place - starts[code])
        return [
            Omission(file, cause, rows_each * len(places), tuple(places), self.unit)
            for (file, cause), places in grouped.items()
        ]

    def _file_codes(self, places: Sequence[int] | NDArray) -> NDArray[np.intp]:
        return np.searchsorted(list(self.files), places) - 1


@dataclass(frozen=True, slots=True)
class Source:
    """A CSV file, on disk or in a zip, a row group of a Parquet file, or a file of arrays."""

    file: str
    path: str
    """What is on disk: the file, or its zip."""
    names: tuple[str, ...]
    first_label: str
    size_bytes: int
    batches: Callable[[], Iterator[RawRows]]
