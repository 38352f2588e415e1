"""How much lies between an input's blocks. Wake-ups cost more than arithmetic."""

import math

from rffi.preamble import SAMPLE_RATE_HZ


def buffer_samples(rate_hz: float) -> int:
    """52 ms of signal, or somewhat more."""
    return math.ceil(rate_hz / SAMPLE_RATE_HZ - 1e-3) << 20
