"""How alike two frames' samples are, whatever their scale."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_COPY_DISTANCE = 1.5


def unit_power(samples: NDArray) -> NDArray:
    """Each row with a power of 1 in all; zeros stay zeros."""
    norms = np.hypot.reduce(np.abs(samples), axis=1, keepdims=True)
    return samples / np.where(norms > 0, norms, 1)


def copy_distance(first: NDArray, second: NDArray, lower_snr_db: ArrayLike) -> NDArray:
    """The power of each pair's difference, over that of the noise in the noisier of the two.

    A copy shares its original's noise, and differs only by what rounding added: less than 1. Two
    frames differ by the noise of both and, nearly always, by their carrier phase: far more.
    """
    difference = np.linalg.norm(unit_power(first) - unit_power(second), axis=1) ** 2
    return difference * 10 ** (np.asarray(lower_snr_db) / 10)
