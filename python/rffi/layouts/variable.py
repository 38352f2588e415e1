"""An array in a file, which is read only when it is wanted."""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RATE_NAMES = ("fs", "sample_rate", "samplerate", "samp_rate", "sample_rate_hz")
"""In lower case, of the variable that states the samples' rate."""

Pieces = Callable[[int], Iterator[NDArray]]


class NotOfArrays(ValueError):
    """The file may be sound, but it holds something else. In a folder it is passed over."""


class Variable(NamedTuple):
    shape: tuple[int, ...]
    pieces: Pieces
    """So many rows at a time, or all at once where the format cannot do that."""
    column_pieces: Pieces | None = None
    """Likewise along the last axis, which then comes first."""
    preamble_within: int | None = None
    """Of rows that are whole frames: the first so many samples hold all of the preamble."""

    def read(self) -> NDArray:
        pieces = list(self.pieces(sys.maxsize))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def held(values: ArrayLike) -> Variable:
    array = np.asarray(values)
    return Variable(array.shape, lambda rows: iter([array]))
