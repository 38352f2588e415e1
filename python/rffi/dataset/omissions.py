"""Rows that were left out of a dataset, and telling of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.words import counted

_PLACES_SHOWN = 5
_OMISSIONS_SHOWN = 20


class DatasetWarning(UserWarning):
    """Rows were left out of a dataset, or mended. `Dataset.omissions` lists them all."""


@dataclass(frozen=True, slots=True)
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


def describe_omissions(omissions: Sequence[Omission]) -> str:
    """A line for each of the first few, and the total."""
    # A cause that many files share must not crowd out the others.
    seen: dict[str, int] = {}
    ranks = []
    for omission in omissions:
        seen[omission.cause] = seen.get(omission.cause, 0) + 1
        ranks.append(seen[omission.cause])
    shown = sorted(np.argsort(ranks, kind="stable")[:_OMISSIONS_SHOWN])
    lines = [str(omissions[index]) for index in shown]
    if len(omissions) > len(lines):
        lines.append(f"and {len(omissions) - len(lines):,} more such notes")
    if len(omissions) > 1 and (rows := sum(omission.rows for omission in omissions)):
        lines.append(f"rows left out in all: {rows:,}")
    return "\n".join(lines)
