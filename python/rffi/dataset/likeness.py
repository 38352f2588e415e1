"""How alike two frames are, whatever their scale."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MOST_COPY_DISTANCE = 1.5
_SURE_COPY_DISTANCE = 0.8
_EIGHT_BIT_STEP = 1 / 128

MEASURED_MARKS = {
    "frame_cfo_hz": "frame_cfo_error_hz",
    "clock_ppm": "clock_error_ppm",
    **{
        f"frame_transient_{knot}_hz": f"frame_transient_{knot}_error_hz"
        for knot in (16, 48, 80, 120, 160)
    },
}
"""An 802.11b row has no samples, so it is known by these columns, each with its error."""
MARK_COLUMNS = [*MEASURED_MARKS, *MEASURED_MARKS.values()]


def unit_power(samples: NDArray) -> NDArray:
    """Each row with a power of 1 in all; zeros stay zeros."""
    norms = np.hypot.reduce(np.abs(samples), axis=1, keepdims=True)
    return samples / np.where(norms > 0, norms, 1)


def copy_distance(
    first: NDArray, second: NDArray, lower_snr_db: ArrayLike, same_capture: ArrayLike
) -> NDArray:
    """Under 1 for each pair of real rows (I and Q in turn) of which one is the other's copy.

    A copy shares its original's noise, and differs only by what rounding added: at most the noise
    of the noisier. Two frames differ by the noise of both and, nearly always, by their carrier
    phase. A test signal at two noise levels lies between, so the full allowance needs a reason.
    """
    difference = np.linalg.norm(unit_power(first) - unit_power(second), axis=1) ** 2
    rounding = np.maximum(_rounding_noise(first), _rounding_noise(second))
    noise = np.maximum(10 ** (-np.asarray(lower_snr_db) / 10), rounding)
    allowance = np.where(same_capture | (rounding > 0), _MOST_COPY_DISTANCE, _SURE_COPY_DISTANCE)
    return difference / noise / allowance


def measured_distance(first: NDArray, second: NDArray) -> NDArray:
    """The same for pairs of rows that hold `MARK_COLUMNS`.

    Two frames of one radio lie 2 apart by their noise alone. NaN without measurements.
    """
    (values, errors), (others, other_errors) = np.hsplit(first, 2), np.hsplit(second, 2)
    with np.errstate(all="ignore"):
        squares = ((values - others) / np.maximum(errors, other_errors)) ** 2
        return np.nansum(squares, axis=1) / np.sum(~np.isnan(squares), axis=1)


def _rounding_noise(values: NDArray) -> NDArray:
    """Its share of the power, in rows of 8-bit samples. It repeats, so the SNR may miss it."""
    steps = np.diff(np.sort(values))
    is_coarse = ((steps == 0) | (steps > 0.99 * _EIGHT_BIT_STEP)) & (abs(values[:, 1:]) < 1.01)
    with np.errstate(all="ignore"):
        share = _EIGHT_BIT_STEP**2 / 12 / np.mean(values**2, axis=1)
    return np.where(is_coarse.all(axis=1) & steps.any(axis=1), share, 0)
