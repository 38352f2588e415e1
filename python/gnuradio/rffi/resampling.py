"""Bringing a faster input down to 20 MS/s, and counting in its own samples again."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from gnuradio import gr
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

HIGHEST_RATE_HZ = 250e6
_TRANSITION_HZ = 2.8e6
"""From 8.6 to 11.4 MHz: the outermost subcarrier stays flat, and no alias lands on it."""
_STOP_BAND_DB = 70


def check_rate(rate_hz: float, source: str) -> None:
    if rate_hz < SAMPLE_RATE_HZ:
        raise RffiError(
            f"{source}: {rate_hz / 1e6:g} MS/s is too low: an 802.11 channel is 20 MHz wide, so "
            "subcarriers are missing or aliased below 20 MS/s (a sample rate of 20e6)"
        )
    if not rate_hz <= HIGHEST_RATE_HZ:
        raise RffiError(
            f"{source}: {rate_hz / 1e6:g} MS/s is above the limit of {HIGHEST_RATE_HZ / 1e6:g} MS/s"
        )


def resampling_ratio(input_rate_hz: float) -> Fraction:
    """Output samples for each input sample."""
    return Fraction(SAMPLE_RATE_HZ / input_rate_hz).limit_denominator(20_000)


def input_indices(indices: NDArray[np.int64], input_rate_hz: float) -> NDArray[np.int64]:
    """The input's nearest samples to the receiver's."""
    up, down = resampling_ratio(input_rate_hz).as_integer_ratio()
    return (indices * down + up // 2) // up


def margin_samples(input_rate_hz: float) -> int:
    """The filter's reach to either side. This many zeros at each end cancel its delay."""
    if resampling_ratio(input_rate_hz) == 1:
        return 0
    kaiser_length = (_STOP_BAND_DB - 8) / (2.285 * 2 * math.pi * _TRANSITION_HZ / input_rate_hz)
    return math.ceil(kaiser_length / 2)


def make_resampler(input_rate_hz: float) -> gr.basic_block:
    from gnuradio.filter import rational_resampler_ccf  # Slow to import, and seldom needed.

    up, down = resampling_ratio(input_rate_hz).as_integer_ratio()
    reach = margin_samples(input_rate_hz) * up
    window = np.kaiser(2 * reach + 1, 0.1102 * (_STOP_BAND_DB - 8.7))
    taps = np.sinc(np.arange(-reach, reach + 1) / down) * window
    return rational_resampler_ccf(up, down, taps * up / taps.sum())
