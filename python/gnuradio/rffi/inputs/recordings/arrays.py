"""Recordings in files of arrays, whose samples are complex or come as pairs."""

import io
import itertools
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.inputs.recordings.recording import Recording, Segment
from rffi.dataset.array_formats import ARRAY_FORMATS
from rffi.errors import RffiError
from rffi.layouts.variable import RATE_NAMES, Variable
from rffi.preamble import WINDOW_SAMPLES
from rffi.sample_formats import SAMPLE_FORMATS, SampleFormat

_NAMES_OF_PARTS = r"(?i)(.*\.|)(i \1q|re \1im|real \1imag)"
_NAMES_OF_CENTER = ("fc", "center_frequency", "centerfrequency", "center_freq", "inputcenter")


def describe_arrays(path: Path, declared: SampleFormat | None) -> Recording:
    """Each row is a segment. Nothing says whether rows are antennas or separate takes."""
    _, importer = ARRAY_FORMATS[path.suffix.lower()]
    variables = importer(path)
    long = {name: v.read() for name, v in variables.items() if math.prod(v.shape) >= WINDOW_SAMPLES}
    for i, q in itertools.permutations(list(long), 2):
        if re.fullmatch(_NAMES_OF_PARTS, f"{i} {q}") and {i, q} <= long.keys():
            long[f"{i} and {q}"] = np.stack([long.pop(i), long.pop(q)], axis=-1)
    found = {n: parts for n, array in long.items() if (parts := _parts(array, len(long) == 1))}
    if len(found) != 1:
        held = ", ".join(found) or "none"
        raise RffiError(f"needs one array of complex samples, or of I and Q, and has {held}")
    ((i, q),) = found.values()
    # Wider integers are no converter's words, but what NumPy makes of any whole number.
    is_words = i.dtype.kind in "iu" and i.dtype.itemsize <= 2
    form = declared or (SampleFormat(i.dtype.str) if is_words else SAMPLE_FORMATS["cf32"])
    row_bytes, center_hz = i.shape[1] * form.sample_bytes, _scalar(variables, _NAMES_OF_CENTER)
    rows = [Segment(row * row_bytes, row_bytes, center_hz, 0.0) for row in range(len(i))]
    period_s = _scalar(variables, ("xdelta",))
    rate_hz = round(1 / period_s) if period_s > 0 else _scalar(variables, RATE_NAMES)
    unread = [f"the array `{name}`" for name in long if name not in found]
    container = path.suffix.lower().removeprefix(".")
    return Recording(path, container, form, rate_hz, rows, parts=(i, q), unread=unread)


class ArrayFile(io.RawIOBase):
    """Reads I and Q, each (rows, samples), as the bytes of a raw file, one row after another."""

    def __init__(self, parts: tuple[NDArray, NDArray], form: SampleFormat) -> None:
        self._parts, self._form = parts, form
        self._position = 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset // self._form.sample_bytes
        return offset

    def readinto(self, buffer: Any) -> int:
        row, first = divmod(self._position, self._parts[0].shape[1])
        end = first + len(buffer) // self._form.sample_bytes
        i, q = (part[row : row + 1, first:end] for part in self._parts)
        pairs = np.frombuffer(buffer, self._form.dtype, 2 * i.size).reshape(*i.shape, 2)
        pairs[..., 0], pairs[..., 1] = i, q
        self._position += i.size
        return pairs.nbytes


def _parts(array: NDArray, is_alone: bool) -> tuple[NDArray, NDArray] | None:
    """Time runs along the longer axis. A real vector that `is_alone` holds I and Q in turn."""
    array = array.squeeze()
    if array.ndim == 1 and array.dtype.kind != "c" and is_alone and array.size % 2 == 0:
        array = array.reshape(-1, 2)
    if array.dtype.kind == "c" and array.ndim <= 2:
        parts = array.real, array.imag
    elif array.dtype.kind in "iuf" and array.ndim <= 3 and 2 in array.shape:
        parts = tuple(np.moveaxis(array, -1 if array.shape[-1] == 2 else array.shape.index(2), 0))
    else:
        return None
    i, q = map(np.atleast_2d, parts)
    return (i.T, q.T) if i.shape[0] > i.shape[1] else (i, q)


def _scalar(variables: dict[str, Variable], names: tuple[str, ...]) -> float:
    """0 where there is none."""
    values = [v.read() for name, v in variables.items() if name.lower().split(".")[-1] in names]
    numbers = (float(v.item()) for v in values if v.size == 1 and v.dtype.kind in "iuf")
    return next(filter(math.isfinite, numbers), 0.0)
