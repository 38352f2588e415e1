"""NumPy and MATLAB files, whose samples are complex or come as pairs. Loading runs no code."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.inputs.recordings.recording import MOST_ANTENNAS, Recording
from rffi.errors import RffiError
from rffi.preamble import WINDOW_SAMPLES
from rffi.sample_formats import SAMPLE_FORMATS, SampleFormat

_NAMES_OF_PARTS = [("i", "q"), ("re", "im"), ("real", "imag")]
_NAMES_OF_RATE = ("fs", "sample_rate", "samplerate", "samp_rate")
_NAMES_OF_CENTER = ("fc", "center_frequency", "centerfrequency", "center_freq")


def describe_npy(path: Path, declared: SampleFormat | None) -> Recording:
    array = np.lib.format.open_memmap(path, "r")
    if not (parts := _parts(array)):
        raise RffiError(
            f"{path}: holds {array.dtype} of shape {array.shape}; a recording is one row or "
            "column of complex numbers, or two of I and Q"
        )
    return _recording(path, "npy", parts)


def describe_mat(path: Path, declared: SampleFormat | None) -> Recording:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] == 2:
        raise RffiError(f"{path}: is in MATLAB's format 7.3; save it with -v7, or as raw samples")
    variables = {
        name.lower(): value
        for name, value in matlab.loadmat(path).items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iufc"
    }
    long = {name: value for name, value in variables.items() if value.size >= WINDOW_SAMPLES}
    for i, q in _NAMES_OF_PARTS:
        if i in long and q in long:
            long[f"{i} and {q}"] = np.stack([long.pop(i).ravel(), long.pop(q).ravel()])
    found = {name: parts for name, value in long.items() if (parts := _parts(value))}
    if len(found) != 1:
        raise RffiError(
            f"{path}: needs one vector of complex samples, or one pair of I and Q, and has "
            f"{', '.join(found) or 'none'}"
        )
    recording = _recording(path, "mat", *found.values())
    recording.rate_hz = _scalar(variables, _NAMES_OF_RATE)
    recording.segments[0].frequency_hz = _scalar(variables, _NAMES_OF_CENTER)
    return recording


class ArrayFile(io.RawIOBase):
    """Reads a recording's `parts` as the bytes of a raw file in its format."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._position = 0

    def readinto(self, buffer: Any) -> int:
        recording = self._recording
        assert recording.parts
        end = self._position + len(buffer) // recording.stride_bytes
        i, q = (part[self._position : end] for part in recording.parts)
        pairs = np.frombuffer(buffer, recording.form.dtype, 2 * i.size).reshape(*i.shape, 2)
        pairs[..., 0], pairs[..., 1] = i, q
        self._position += len(i)
        return pairs.nbytes


def _parts(array: NDArray) -> tuple[NDArray, NDArray] | None:
    columns = np.atleast_2d(array.squeeze())
    if columns.ndim != 2:
        return None
    columns = columns if columns.shape[0] > columns.shape[1] else columns.T
    if columns.dtype.kind == "c" and 0 < columns.shape[1] <= MOST_ANTENNAS:
        return columns.real, columns.imag
    if columns.dtype.kind in "iuf" and columns.shape[1] == 2:
        return columns[:, :1], columns[:, 1:]
    return None


def _recording(path: Path, container: str, parts: tuple[NDArray, NDArray]) -> Recording:
    """Wider integers are no converter's words, but what NumPy makes of any whole number."""
    dtype = parts[0].dtype
    is_words = dtype.kind in "iu" and dtype.itemsize <= 2
    form = SampleFormat(dtype.str) if is_words else SAMPLE_FORMATS["cf32"]
    return Recording(path, container, form, antennas=parts[0].shape[1], parts=parts)


def _scalar(variables: dict[str, NDArray], names: tuple[str, ...]) -> float:
    """In Hz. A smaller value may be in any unit, and is passed over."""
    values = [variables[name].real for name in names if name in variables]
    return next((float(v.item()) for v in values if v.size == 1 and 1e6 <= v.item() < 1e12), 0.0)
