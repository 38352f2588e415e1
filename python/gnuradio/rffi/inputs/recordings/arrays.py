"""NumPy and MATLAB files, whose samples are complex or come as pairs. Loading runs no code."""

import io
from collections.abc import Iterator, Mapping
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
    if not (parts := _parts(array) or _alternating_parts(array)):
        raise RffiError(
            f"{path}: holds {array.dtype} of shape {array.shape}; a recording is one row or "
            "column of complex numbers or of I and Q in turn, or two of I and Q"
        )
    return _recording(path, "npy", parts)


def describe_mat(path: Path, declared: SampleFormat | None) -> Recording:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] == 2:
        raise RffiError(f"{path}: is in MATLAB's format 7.3; save it with -v7, or as raw samples")
    return _describe_variables(path, "mat", matlab.loadmat(path, simplify_cells=True))


def describe_npz(path: Path, declared: SampleFormat | None) -> Recording:
    with np.load(path) as archive:
        return _describe_variables(path, "npz", archive)


def _numbers(named: Mapping[str, Any]) -> Iterator[tuple[str, NDArray]]:
    """The fields of a MATLAB structure come as `structure.field`."""
    for name, value in named.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{field}", inner) for field, inner in _numbers(value))
        elif not isinstance(value, list) and np.asarray(value).dtype.kind in "iufc":
            yield name.lower(), np.asarray(value)


def _describe_variables(path: Path, container: str, named: Mapping[str, Any]) -> Recording:
    variables = dict(_numbers(named))
    long = {name: value for name, value in variables.items() if value.size >= WINDOW_SAMPLES}
    owners = {name[: name.rfind(".") + 1] for name in long}
    for i, q in ((owner + i, owner + q) for owner in owners for i, q in _NAMES_OF_PARTS):
        if i in long and q in long:
            long[f"{i} and {q}"] = np.stack([long.pop(i).ravel(), long.pop(q).ravel()])
    found = {name: parts for name, value in long.items() if (parts := _parts(value))}
    if not found and len(long) == 1:
        found = {name: parts for name in long if (parts := _alternating_parts(long[name]))}
    if len(found) != 1:
        raise RffiError(
            f"{path}: needs one vector of complex samples, or one pair of I and Q, and has "
            f"{', '.join(found) or 'none'}"
        )
    recording = _recording(path, container, *found.values())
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


def _alternating_parts(array: NDArray) -> tuple[NDArray, NDArray] | None:
    is_vector = array.squeeze().ndim == 1 and array.size % 2 == 0
    return _parts(array.reshape(-1, 2)) if is_vector else None


def _recording(path: Path, container: str, parts: tuple[NDArray, NDArray]) -> Recording:
    """Wider integers are no converter's words, but what NumPy makes of any whole number."""
    dtype = parts[0].dtype
    is_words = dtype.kind in "iu" and dtype.itemsize <= 2
    form = SampleFormat(dtype.str) if is_words else SAMPLE_FORMATS["cf32"]
    return Recording(path, container, form, antennas=parts[0].shape[1], parts=parts)


def _scalar(variables: dict[str, NDArray], names: tuple[str, ...]) -> float:
    """In Hz. A smaller value may be in any unit, and is passed over."""
    values = [value.real for name, value in variables.items() if name.split(".")[-1] in names]
    return next((float(v.item()) for v in values if v.size == 1 and 1e6 <= v.item() < 1e12), 0.0)
