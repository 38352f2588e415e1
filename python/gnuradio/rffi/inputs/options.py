"""Which input and which channels are wanted. This module needs no GNU Radio."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

STANDARD_INPUT = Path("-")
BANDWIDTHS_HZ = (20e6, 10e6, 5e6)


@dataclass(frozen=True)
class InputOptions:
    paths: Sequence[Path] = ()
    uhd: str | None = None
    soapy: str | None = None
    format: str | None = None
    sample_rate_hz: float | None = None
    frequencies_hz: Sequence[float] = ()
    """The wanted channels. With none, a recording gives its centre and a radio channel 6."""
    center_frequency_hz: float | None = None
    bandwidth_hz: float = BANDWIDTHS_HZ[0]
    swap_iq: bool = False
    gain_db: float | None = None
    antenna: str | None = None
    lo_offset_hz: float | None = None
    receiver: str | None = None
    duration_s: float | None = None
    may_take_turns: bool = field(default=False, repr=False)  # A finished job is known by the repr.
    """A radio visits the channels in turn if its band does not hold them all."""
