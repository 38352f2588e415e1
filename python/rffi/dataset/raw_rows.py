"""What the file formats have in common: a source of blocks of rows, and rows left out of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rffi.address import is_address, parse_address
from rffi.dataset.csv_text import column_key
from rffi.words import counted

ADDRESS_KEY = "macaddress"
_ADDRESS_ALIASES = ("mac", "macaddr", "address")
_DATASET_KEYS = {"preamble", "featureset", "shortfreq"}
_ADDRESS_IN_NAME = re.compile(
    r"(?<![0-9a-z])[0-9a-f]{2}([:_-])([0-9a-f]{2}\1){4}[0-9a-f]{2}(?![0-9a-z])"
)
_PLACES_SHOWN = 5


@dataclass(frozen=True)
class Omission:
    """Something in a file that is not in the dataset, and why."""

    file: str
    cause: str
    rows: int = 0
    """How many rows were left out."""
    places: tuple[int, ...] = ()
    unit: str = "line"
    """What `places` count, from 1: lines of a CSV file, rows of a Parquet file."""

    def __str__(self) -> str:
        where = self.file
        if self.places:
            where += f", {self.unit}{'s' * (len(self.places) > 1)} "
            where += ", ".join(map(str, self.places[:_PLACES_SHOWN]))
            where += ", ..." * (len(self.places) > _PLACES_SHOWN)
        left_out = f"{counted(self.rows, 'row')} left out: " if self.rows else ""
        return f"{where}: {left_out}{self.cause}"


@dataclass(frozen=True)
class RawRows:
    """Consecutive rows of one file, as they stand there."""

    file: str
    columns: dict[str, pa.Array]
    """By `column_key`."""
    places: Callable[[], NDArray[np.int64]]
    """Each row's line or number. A function, since only a bad row makes it worth counting."""
    unit: str = "line"
    decimal_comma: bool = False
    faults: Sequence[tuple[int, str]] = ()
    """Place and cause of each row that could not be split into `columns`."""

    def omissions(self, faults: dict[int, str]) -> list[Omission]:
        """One for each cause, of this block's own faults and these, given by row."""
        placed = [(int(self.places()[row]), cause) for row, cause in faults.items()]
        by_cause = defaultdict(list)
        for place, cause in sorted([*self.faults, *placed]):
            by_cause[cause].append(place)
        return [
            Omission(self.file, cause, len(places), tuple(places), self.unit)
            for cause, places in by_cause.items()
        ]


@dataclass(frozen=True)
class Source:
    """A CSV file, on disk or in a zip, or one row group of a Parquet file."""

    file: str
    path: Path
    keys: list[str]
    first_address: str | None
    blocks: Callable[[], Iterator[RawRows]]


def is_dataset_header(names: Iterable[str]) -> bool:
    """Frame logs, rosters and predictions have addresses too, but no preamble or feature."""
    return not _DATASET_KEYS.isdisjoint(map(column_key, names))


def header_keys(names: Sequence[str]) -> list[str]:
    keys = [column_key(name) for name in names]
    if ADDRESS_KEY not in keys:
        # One published file has its address where the column's name should stand.
        for index, name in enumerate(names):
            if keys[index] in _ADDRESS_ALIASES or is_address(name):
                keys[index] = ADDRESS_KEY
                break
    return keys


def address_in_name(file: str) -> str | None:
    found = _ADDRESS_IN_NAME.search(Path(file).name.lower())
    return parse_address(found[0]) if found else None
