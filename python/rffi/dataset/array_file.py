"""Datasets in NumPy's .npz and MATLAB's .mat files: an array of samples, and columns beside it."""

import faulthandler
import math
import os
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.dataset.arrays import as_cells, as_windows
from rffi.dataset.csv_text import column_key
from rffi.dataset.header import (
    ADDRESS_KEY,
    address_in_name,
    checked_names,
    claimed_label,
    header_keys,
)
from rffi.dataset.raw_rows import RawRows, Source
from rffi.errors import RffiError

Shape = tuple[int, ...]

_SAMPLE_KEYS = ("preambles", "preamble", "iq", "samples", "x", "data")
_LABEL_KEYS = ("label", "labels", "y", "device", "devices", "tx", "transmitter")
_UNPACK = "save each array as a variable of its own, as MATLAB's `save -struct` does"
_BATCH_BYTES = 8 << 20
_SHORTEST_WINDOW = 128
_NO_MAT_ARRAYS = ("struct", "function", "sparse")
_TRIED_MAT_BYTES = 64 << 20
"""A damaged tag crashes SciPy's reader. A larger file is nearly all samples, and is read once."""


class _Npz:
    def __init__(self, path: Path) -> None:
        self.path = path

    def shapes(self) -> dict[str, Shape]:
        with zipfile.ZipFile(self.path) as archive:
            members = [m for m in archive.infolist() if m.filename.endswith(".npy")]
        limits.check_unpacked(self.path, sum(member.file_size for member in members))
        shapes = {}
        for member in members:
            with self._open(name := member.filename.removesuffix(".npy")) as stream:
                shapes[name], _, dtype = self._header(stream)
            if math.prod(shapes[name]) * dtype.itemsize > member.file_size and not dtype.hasobject:
                raise RffiError(f"`{name}` is cut short")
        return shapes

    def read(self, name: str) -> NDArray:
        with self._open(name) as stream:
            if self._header(stream)[2].hasobject:
                raise RffiError(
                    f"`{name}` holds pickled Python objects, and reading them could run code; "
                    "save it as numbers, or with .astype(str)"
                )
            stream.seek(0)
            return npy.read_array(stream, allow_pickle=False)

    def pieces(self, name: str, axis: int) -> Iterator[NDArray]:
        """Frames are unpacked a few at a time, where they lie one after the other."""
        with self._open(name) as stream:
            shape, is_fortran, dtype = self._header(stream)
            if axis or is_fortran or dtype.hasobject:
                yield from _pieces(self.read(name), axis)
                return
            row_bytes = math.prod(shape[1:]) * dtype.itemsize
            step = _BATCH_BYTES // row_bytes + 1
            for start in range(0, shape[0], step):
                rows = min(step, shape[0] - start)
                yield np.frombuffer(stream.read(rows * row_bytes), dtype).reshape(rows, *shape[1:])

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        with zipfile.ZipFile(self.path) as archive:
            member = archive.getinfo(f"{name}.npy")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise RffiError("not packed as NumPy packs it")
            with archive.open(member) as stream:
                yield stream

    @staticmethod
    def _header(stream: IO[bytes]) -> tuple[Shape, bool, np.dtype]:
        is_first = npy.read_magic(stream) == (1, 0)
        return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)


class _Mat:
    def __init__(self, path: Path) -> None:
        self.path = path

    def shapes(self) -> dict[str, Shape]:
        from scipy.io import matlab

        if matlab.matfile_version(str(self.path))[0] > 1:
            raise RffiError("MATLAB's format 7.3 is not read; save it with -v7")
        listed = matlab.whosmat(str(self.path))
        limits.check_unpacked(self.path, sum(math.prod(shape) for _, shape, _ in listed))
        if self.path.stat().st_size < _TRIED_MAT_BYTES and _fails(matlab.loadmat, str(self.path)):
            raise RffiError("not a readable .mat file: it is damaged or cut short")
        return {name: shape for name, shape, kind in listed if kind not in _NO_MAT_ARRAYS}

    def read(self, name: str) -> NDArray:
        from scipy.io import loadmat

        values = loadmat(str(self.path), variable_names=[name], squeeze_me=True)[name]
        if np.ndim(values) == 1 and values.dtype == object:  # a cell array
            return np.array([cell if np.size(cell) else None for cell in values], object)
        return np.asarray(values)

    def pieces(self, name: str, axis: int) -> Iterator[NDArray]:
        from scipy.io import loadmat

        return _pieces(loadmat(str(self.path), variable_names=[name])[name], axis)


def array_sources(path: Path, named: bool) -> list[Source]:
    """None for a file that holds no dataset, unless the user `named` it."""
    file = _Npz(path) if path.suffix.lower() == ".npz" else _Mat(path)
    with _plain_errors(path):
        shapes = file.shapes()
        lengths = {name: math.prod(s) for name, s in shapes.items() if _is_vector(s)}
        label = _first_of(_LABEL_KEYS, list(lengths))
        matrices = [name for name, shape in shapes.items() if _may_be_windows(shape)]
        samples = _first_of(_SAMPLE_KEYS, matrices)
        if samples is None and len(matrices) == 1 and (named or label):
            samples = matrices[0]
        if samples is None and not named and not (matrices and label):
            return []
        if samples is None:
            held = ", ".join(f"{name} {shape}" for name, shape in list(shapes.items())[:20])
            advice = f"it has {held}" if held else _UNPACK
            raise RffiError(f"no array `preambles` of (frames, samples); {advice}")

        axis = _frame_axis(shapes[samples], [lengths[label]] if label else list(lengths.values()))
        rows = shapes[samples][axis]
        wanted = [name for name, size in lengths.items() if size in (1, rows) or name == label]
        columns = {name: file.read(name) for name in wanted}
        if label:
            columns["label"] = columns.pop(label)
        elif ADDRESS_KEY not in header_keys(tuple(columns)) and not address_in_name(path.name):
            if others := [n for n, s in shapes.items() if n != samples and rows in s and rows > 1]:
                raise RffiError(
                    "no array `labels` with one name or number for each frame; "
                    f"make it from the one that names the devices: {', '.join(others)}"
                )
            columns["label"] = np.array(path.stem)
        cells = as_cells(columns, rows)
        names = checked_names((*cells, "preamble"))
    first = [str(column[:1].cast(pa.string())[0].as_py() or "") for column in cells.values()]
    batches = partial(_batches, file, samples, axis, names, list(cells.values()))
    label = claimed_label(names, first, str(path))
    return [Source(str(path), str(path), names, label, 8 * math.prod(shapes[samples]), batches)]


def _batches(
    file: _Npz | _Mat, samples: str, axis: int, names: tuple[str, ...], columns: list[pa.Array]
) -> Iterator[RawRows]:
    start = 0
    with _plain_errors(file.path):
        for piece in file.pieces(samples, axis):
            with np.errstate(over="ignore"):
                windows = np.ascontiguousarray(as_windows(piece), "<c8")
            kind = pa.binary(windows.shape[1] * windows.itemsize)
            packed = pa.Array.from_buffers(kind, len(windows), [None, pa.py_buffer(windows)])
            cells = [*(column[start : start + len(windows)] for column in columns), packed]
            places = partial(np.arange, start + 1, start + len(windows) + 1)
            by_key = dict(zip(header_keys(names), cells, strict=True))
            yield RawRows({0: str(file.path)}, names, by_key, places, "row", needs_search=True)
            start += len(windows)


def _pieces(samples: NDArray, axis: int) -> Iterator[NDArray]:
    samples = np.moveaxis(samples, axis, 0)
    step = _BATCH_BYTES // samples[0].nbytes + 1
    return (samples[start : start + step] for start in range(0, len(samples), step))


def _fails(read: Callable[[str], object], file: str) -> bool:
    """Tried in a process of its own."""
    if not (child := os.fork()):
        try:
            faulthandler.disable()
            warnings.simplefilter("ignore")
            read(file)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0


def _is_vector(shape: Shape) -> bool:
    return sum(size != 1 for size in shape) <= 1 and 0 not in shape


def _may_be_windows(shape: Shape) -> bool:
    return not _is_vector(shape) and max(shape) >= _SHORTEST_WINDOW and 0 not in shape


def _frame_axis(shape: Shape, column_lengths: list[int]) -> int:
    """The first, unless only the last has a column's length: MATLAB's frames are often columns."""
    lengths = set(column_lengths) - {1}
    is_last = shape[-1] in lengths or (not lengths and max(shape[1:]) < _SHORTEST_WINDOW)
    return len(shape) - 1 if is_last and shape[0] not in lengths else 0


def _first_of(keys: tuple[str, ...], names: list[str]) -> str | None:
    return next((name for key in keys for name in names if column_key(name) == key), None)


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except RffiError as error:
        raise RffiError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except Exception as error:  # NumPy and SciPy raise a dozen kinds for a damaged file.
        raise RffiError(f"{path}: not a readable {path.suffix} file: {error}") from None
