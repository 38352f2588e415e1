"""Finding frames that stand twice, so that none can be both training and test data.

A copy that went through another program has been printed again, often with fewer digits, so
copies are near each other rather than equal.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.dataset import Dataset

LANDMARK_COUNT = 16
_LANDMARK_SAMPLES = slice(21, None, 37)
_SAMPLE_TOLERANCE = 5e-4  # of a frame's largest landmark: 66 dB down, far below any radio's noise
_FEATURE_TOLERANCE = 1e-5  # of a column's typical size
_SORTS = 6


def landmarks(preambles: NDArray[np.complex64]) -> NDArray[np.float32]:
    return np.ascontiguousarray(preambles[:, _LANDMARK_SAMPLES]).view(np.float32)


def first_occurrences(dataset: Dataset) -> NDArray[np.intp]:
    """For each row, the position of the first row with the same address and frame."""
    first = np.arange(len(dataset))
    if not len(dataset):
        return first
    device = pd.factorize(dataset.table["mac_address"])[0]
    marks, tolerance = _marks(dataset)

    # Sorting by one mark makes copies neighbours unless a third row falls between them, which
    # will not happen under each of several marks.
    distinct = first.copy()
    for mark in marks.T[:_SORTS]:
        order = distinct[np.lexsort((mark[distinct], device[distinct]))]
        near = np.abs(np.diff(marks[order], axis=0)) <= tolerance[order[1:]]
        starts = np.r_[True, ~near.all(axis=1) | (np.diff(device[order]) != 0)]
        distinct = np.minimum.reduceat(order, np.flatnonzero(starts))
        first[order] = distinct[np.cumsum(starts) - 1]
        first = first[first]
    return first


def without_repeats(dataset: Dataset) -> Dataset:
    repeats = first_occurrences(dataset) != np.arange(len(dataset))
    return dataset.without(repeats, "they repeat earlier rows")


def _marks(dataset: Dataset) -> tuple[NDArray, NDArray]:
    if not np.isnan(dataset.landmarks).any():
        largest = np.abs(dataset.landmarks).max(axis=1, keepdims=True)
        return dataset.landmarks, _SAMPLE_TOLERANCE * largest
    values = np.nan_to_num(next(iter(dataset.features.values())).to_numpy(), posinf=0, neginf=0)
    typical = np.median(np.abs(values), axis=0)
    return values, np.broadcast_to(_FEATURE_TOLERANCE * typical, values.shape)
