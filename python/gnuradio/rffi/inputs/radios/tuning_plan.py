"""What a radio is asked for, whatever its driver."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gnuradio import gr
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.resampling import HIGHEST_RATE_HZ
from gnuradio.rffi.tuner import widest_offset_hz
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

_OFFSET_SHARE = 0.525
"""Of the bandwidth. It puts the receiver's own DC and image outside the channel."""
_OUTERMOST_SUBCARRIER_SHARE = 0.4375
_RATE_STEP_HZ = 5e6


class RateRefused(RffiError):
    """The radio does not have the sample rate that was asked of it."""


class Granted(NamedTuple):
    settings: dict[str, Any]
    """As the radio reports them."""
    serial: str
    stream_offset_hz: float = 0.0
    """The part of the LO offset that the radio leaves for us to undo."""


class Radio(NamedTuple):
    source: gr.basic_block
    tune: Callable[[float], float]
    """Moves the centre, with the same LO offset, and returns where the radio says that it is."""
    granted: Granted
    keeps_unix_time: bool
    """In its `rx_time` tags, which also mark every loss."""


@dataclass(frozen=True)
class TuningPlan:
    options: InputOptions
    """With at least one wanted channel."""

    @property
    def name(self) -> str:
        options = self.options
        return f"--uhd {options.uhd!r}" if options.soapy is None else f"--soapy {options.soapy!r}"

    @property
    def center_hz(self) -> float:
        wanted_hz = self.options.frequencies_hz
        return self.options.center_frequency_hz or (min(wanted_hz) + max(wanted_hz)) / 2

    @property
    def reach_hz(self) -> float:
        """From the centre to that of the furthest channel."""
        return max(abs(hz - self.center_hz) for hz in self.options.frequencies_hz)

    @property
    def rate_hz(self) -> float:
        needed_hz = math.ceil(self.filter_hz(0) / _RATE_STEP_HZ) * _RATE_STEP_HZ
        return self.options.sample_rate_hz or max(SAMPLE_RATE_HZ, needed_hz)

    @property
    def holds_its_channels(self) -> bool:
        """If the radio grants the rate."""
        widest_hz = widest_offset_hz(self.rate_hz, self.options.bandwidth_hz)
        return self.rate_hz <= HIGHEST_RATE_HZ and self.reach_hz <= widest_hz

    @property
    def may_be_split(self) -> bool:
        options = self.options
        is_free = options.may_take_turns and not options.center_frequency_hz
        return is_free and len(options.frequencies_hz) > 1

    def split(self) -> list["TuningPlan"]:
        """A plan for each channel, which is then heard just as if it were the only one."""
        options = self.options
        return [TuningPlan(replace(options, frequencies_hz=[hz])) for hz in options.frequencies_hz]

    def filter_hz(self, lo_offset_hz: float) -> float:
        """The narrowest analog filter that passes every channel."""
        return self.options.bandwidth_hz + 2 * (self.reach_hz + abs(lo_offset_hz))

    def lo_offset_hz(self, room_hz: float) -> float:
        """The user's, else ours if the channels then stay within `room_hz` of the LO."""
        if self.options.lo_offset_hz is not None:
            return self.options.lo_offset_hz
        offset_hz = self.reach_hz + _OFFSET_SHARE * self.options.bandwidth_hz
        return offset_hz if self.fits(offset_hz, room_hz) else 0.0

    def fits(self, lo_offset_hz: float, room_hz: float) -> bool:
        edge_hz = self.reach_hz + _OUTERMOST_SUBCARRIER_SHARE * self.options.bandwidth_hz
        return abs(lo_offset_hz) + edge_hz < room_hz

    def gain_db(self, lowest_db: float, highest_db: float) -> float:
        wanted_db = self.options.gain_db
        if wanted_db is None:
            return round((lowest_db + highest_db) / 2)
        if not lowest_db <= wanted_db <= highest_db:
            raise ValueError(f"--gain {wanted_db:g} is outside {lowest_db:g} to {highest_db:g} dB")
        return wanted_db

    def antenna(self, antennas: list[str]) -> str | None:
        wanted = self.options.antenna
        if wanted and wanted not in antennas:
            raise ValueError(f"--antenna {wanted} is not one of {', '.join(antennas)}")
        return wanted
