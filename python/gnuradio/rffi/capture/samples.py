"""Turning stored samples into floats, and noticing when they are not what they are said to be."""

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS, SampleFormat

_FEWEST_WORDS_TO_JUDGE = 256


def to_floats(stored: NDArray[np.uint8], form: SampleFormat, out: NDArray[np.float32]) -> None:
    np.copyto(out, stored.view(form.dtype), casting="same_kind")
    if form.zero:
        out -= form.zero
    if form.is_integer:
        out *= 1 / form.full_scale


def check_format(probe: bytes, declared: str, source: str) -> None:
    """Refuse bytes that are plainly not of the declared format: they could give false preambles."""
    words = np.frombuffer(probe, np.uint32, len(probe) // 4)
    words = words[words != 0]
    if len(words) < _FEWEST_WORDS_TO_JUDGE:
        return
    if probe.isascii() and b"".join(probe.split()).decode().isprintable():
        raise RffiError(f"{source}: holds text, not {declared} samples")
    shares = {
        name: _plausible_share(words.view(np.uint8), form) for name, form in SAMPLE_FORMATS.items()
    }
    if shares[declared] >= 0.8:
        return
    # Bytes that pass for narrow samples pass for wide ones too, so the narrowest is likeliest.
    for name in ("cu8", "cs8", "cf32", "cs16"):
        if shares[name] >= max(0.9, shares[declared] + 0.15):
            raise RffiError(f"{source}: looks like {name}, not {declared}; try --format {name}")
    if declared == "cf32":  # Loud integers can be anything; floats cannot.
        raise RffiError(f"{source}: does not hold cf32 samples; check --format")


def _plausible_share(stored: NDArray[np.uint8], form: SampleFormat) -> float:
    """How many of the values a receiver might have put out."""
    values = np.empty(2 * len(stored) // form.sample_bytes, np.float32)
    to_floats(stored, form, values)
    sizes = np.abs(values[np.isfinite(values)])
    if form.is_integer:
        return float(np.mean(sizes < 0.5))
    return float(np.mean((sizes > 1e-25) & (sizes < 1e12))) if len(sizes) else 1.0
