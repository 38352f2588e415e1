"""The band around a channel from which its receiver reads frames of 40 and 80 MHz."""

from collections.abc import Sequence
from typing import NamedTuple

from gnuradio.rffi.resampling import resampling_ratio
from rffi.channels import wide_channels
from rffi.preamble import SAMPLE_RATE_HZ

_FILLED_SHARE = 0.96
"""Of a wide channel, by 802.11ac's subcarriers."""


class WideBand(NamedTuple):
    rate_hz: float
    """A multiple of 20 MS/s."""
    center_hz: float
    input_center_hz: float
    """The input's tuning that holds it."""


def whole_input(rate_hz: float, center_hz: float) -> WideBand | None:
    """The input as it is, if its rate allows. That costs nothing until a wide frame comes."""
    multiple = 1 / resampling_ratio(rate_hz)
    if multiple.denominator > 1 or multiple < 2:
        return None
    return WideBand(multiple.numerator * SAMPLE_RATE_HZ, center_hz, center_hz)


def widest_channel(
    frequency_hz: float, rate_hz: float, centers_hz: Sequence[float]
) -> WideBand | None:
    """What a tuner should cut out for the primary channel at `frequency_hz`."""
    for center_hz, width_hz in wide_channels(frequency_hz) if frequency_hz else []:
        nearest_hz = min(centers_hz, key=lambda hz: abs(hz - center_hz))
        ratio = resampling_ratio(rate_hz, width_hz)
        keeps_step = ratio == resampling_ratio(rate_hz) * round(width_hz / SAMPLE_RATE_HZ)
        is_inside = 2 * abs(center_hz - nearest_hz) + _FILLED_SHARE * width_hz <= rate_hz
        if ratio <= 1 and keeps_step and is_inside:
            return WideBand(width_hz, center_hz, nearest_hz)
    return None
