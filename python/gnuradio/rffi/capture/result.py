"""What is kept of a flowgraph when it has run."""

from collections import Counter
from dataclasses import dataclass, field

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
    unread: list[str]
    """The parts of the input that were passed over."""
    diagnosis: str | None
    """Why frames were missed, if other options decode them."""
    error: Exception | None
    outputs_failed: bool
    """The error is not the input's, so it would strike the next input too."""


@dataclass
class Totals:
    """Of any number of results. These are not kept, since an error holds on to its flowgraph."""

    inputs: int = 0
    partly_read: int = 0
    duration_s: float = 0.0
    counters: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    has_own_labels: bool = False

    def add(self, result: Result) -> None:
        self.inputs += 1
        self.partly_read += bool(result.unread)
        self.duration_s += result.duration_s
        self.counters.update(result.counters)
        self.verdicts.update(result.verdicts)
        self.has_own_labels |= result.has_own_labels
