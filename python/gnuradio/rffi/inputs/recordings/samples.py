"""Turning stored samples into floats, and noticing when they are not what they are said to be."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS, SampleFormat

_FEWEST_WORDS_TO_JUDGE = 128
_JUDGED_FORMATS = ("cu8", "cs8", "cf32", "cf64", "cs16")
"""Bytes that pass for narrow samples pass for wide ones too, so the narrowest is likeliest."""
_PROBE_COUNT = 16
_PROBE_BYTES = 1 << 14
_ALL_BUT_SIGNS = np.uint64(0x7FFFFFFF_7FFFFFFF)
_OTHER_KINDS = {
    rb"\x1f\x8b\x08[\0-\x1f]": "compressed with gzip; unpack it, or pipe it into --input -",
    rb"\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|PK\x03\x04": "an xz, bzip2, zstd or zip file; unpack it",
    rb".{257}ustar": "a tar archive, such as Rohde & Schwarz's iq.tar; unpack it, give its file of "
    "samples, and take --format and --sample-rate from its XML file",
    rb"BLUE(IEEE|EEEI)": "a MIDAS BLUE file; sigmf_convert makes a SigMF recording of it",
    rb"(RIF[FX]|RF64).{4}WAVE": "a WAV file; give it a name that ends in .wav",
    rb"\x93NUMPY": "a NumPy array; give it a name that ends in .npy",
    rb"\x89HDF": "an HDF5 file; give it a name that ends in .h5",
}


def to_floats(stored: NDArray[np.uint8], form: SampleFormat, out: NDArray[np.float32]) -> None:
    with np.errstate(all="ignore"):  # A double may be beyond a float.
        np.copyto(out, stored.view(form.dtype), casting="same_kind")
    if form.zero:
        out -= form.zero
    if form.is_integer:
        out *= 1 / form.full_scale


def probe(path: Path) -> bytes:
    """Pieces from all over the file, so that one odd stretch does not decide."""
    data = np.memmap(path, mode="r")
    step = _PROBE_BYTES * -(-len(data) // (_PROBE_BYTES * _PROBE_COUNT))
    return b"".join(data[first : first + _PROBE_BYTES] for first in range(0, len(data), step))


def refuse_other_kinds(path: Path) -> None:
    with path.open("rb") as file:
        opening = file.read(512)
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, opening, re.DOTALL):
            raise RffiError(f"{path}: is {kind}")


def check_format(data: bytes, declared: str, source: str) -> None:
    """Refuse bytes that are plainly not of the declared format: they could give false preambles."""
    words = np.frombuffer(data, np.uint64, len(data) // 8)
    words = words[words & _ALL_BUT_SIGNS != 0]  # Silence, be it 0.0 or -0.0, tells nothing.
    if len(words) < _FEWEST_WORDS_TO_JUDGE or declared not in _JUDGED_FORMATS:
        return
    if data.isascii() and b"".join(data.split()).decode().isprintable():
        raise RffiError(f"{source}: holds text, not {declared} samples")
    stored = words.view(np.uint8)
    shares = {name: _plausible_share(stored, SAMPLE_FORMATS[name]) for name in _JUDGED_FORMATS}
    if shares[declared] >= 0.8:
        return
    for name in _JUDGED_FORMATS:
        if shares[name] >= max(0.9, shares[declared] + 0.15):
            raise RffiError(f"{source}: looks like {name}, not {declared}; try --format {name}")
    if declared == "cf32":  # Loud integers can be anything; floats cannot.
        raise RffiError(f"{source}: does not hold cf32 samples; check --format")


def _plausible_share(stored: NDArray[np.uint8], form: SampleFormat) -> float:
    """How many of the values a receiver might have put out."""
    values = np.empty(2 * len(stored) // form.sample_bytes, np.float32)
    to_floats(stored, form, values)
    sizes = np.abs(values[~np.isnan(values)])
    if form.is_integer:
        return float(np.mean(sizes < 0.5))
    return float(np.mean((sizes > 1e-25) & (sizes < 1e12))) if len(sizes) else 1.0
