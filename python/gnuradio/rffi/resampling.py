"""Bringing a faster input down to a channel's own rate, and counting in its own samples again."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

HIGHEST_RATE_HZ = 250e6


def check_rate(rate_hz: float, bandwidth_hz: float, source: str) -> None:
    if not 0 < rate_hz <= HIGHEST_RATE_HZ:
        raise RffiError(
            f"{source}: {rate_hz / 1e6:g} MS/s is {'above' if rate_hz > 0 else 'outside'} the "
            f"limit of {HIGHEST_RATE_HZ / 1e6:g} MS/s"
        )
    if resampling_ratio(rate_hz, bandwidth_hz) > 1:
        raise RffiError(
            f"{source}: {rate_hz / 1e6:g} MS/s is too low for a channel of {bandwidth_hz / 1e6:g} "
            "MHz, whose subcarriers would be missing or aliased; if the channel is narrower, give "
            "--bandwidth, and if the rate is wrong, --sample-rate"
        )


def resampling_ratio(input_rate_hz: float, bandwidth_hz: float = SAMPLE_RATE_HZ) -> Fraction:
    """Output samples for each input sample. A measured rate counts as the round one next to it."""
    return Fraction(bandwidth_hz / input_rate_hz).limit_denominator(20_000)


def input_indices(indices: NDArray[np.int64], input_rate_hz: float) -> NDArray[np.int64]:
    """The input's nearest samples to the receiver's."""
    up, down = resampling_ratio(input_rate_hz).as_integer_ratio()
    return (indices * down + up // 2) // up
