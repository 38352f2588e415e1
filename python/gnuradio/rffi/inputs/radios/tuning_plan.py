"""What a radio is asked for, whatever its driver."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from gnuradio import gr
from gnuradio.rffi.inputs.options import InputOptions
from rffi.preamble import SAMPLE_RATE_HZ

_OFFSET_SHARE = 0.525
"""Of the bandwidth. It puts the receiver's own DC and image outside the channel."""
_OUTERMOST_SUBCARRIER_SHARE = 0.4375
_RATE_STEP_HZ = 5e6


class Radio(NamedTuple):
    source: gr.basic_block
    settings: dict[str, Any]
    """As the radio reports them."""
    serial: str
    stream_offset_hz: float = 0.0
    """The part of the LO offset that the radio leaves for a tuner to undo."""


@dataclass(frozen=True)
class TuningPlan:
    options: InputOptions
    """With at least one wanted channel."""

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
