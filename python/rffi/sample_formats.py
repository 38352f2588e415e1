"""How raw recordings store a sample: I, then Q, little-endian."""

from typing import NamedTuple


class SampleFormat(NamedTuple):
    dtype: str
    """NumPy's name for the type of I and of Q."""
    full_scale: float
    """The stored distance from `zero` that stands for 1.0."""
    zero: float = 0.0


SAMPLE_FORMATS = {
    "cf32": SampleFormat("<f4", 1.0),
    "cs16": SampleFormat("<i2", 32767.0),
    "cs8": SampleFormat("i1", 127.0),
    "cu8": SampleFormat("u1", 127.5, zero=127.5),
}
