"""What is kept of a flowgraph when it has run."""

from dataclasses import dataclass

from gnuradio.rffi.inputs.base import Counters
from gnuradio.rffi.tally import Tally


@dataclass(frozen=True)
class Result:
    counters: Counters
    duration_s: float
    tally: Tally
    rows: dict[str, int]
    """By their fate."""
    verdicts: dict[str, int]
    has_own_labels: bool
    """The recording's labels named the devices."""
    diagnosis: str | None
    """Why frames were missed, if other options decode them."""
    error: Exception | None
    outputs_failed: bool
    """The error is not the input's, so it would strike the next input too."""
