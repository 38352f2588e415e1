"""The one reader of files of named arrays, for datasets and recordings. Reading runs no code."""

import faulthandler
import math
import zipfile
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.errors import RffiError
from rffi.layouts.bursts import burst_variables
from rffi.layouts.hdf5 import hdf5_variables
from rffi.layouts.variable import Variable, held
from rffi.layouts.wisig import pickle_variables


def _npy(path: Path) -> dict[str, Variable]:
    return {"array": held(npy.open_memmap(path, "r"))}


def _npz(path: Path) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        for member in (m for m in archive.infolist() if m.filename.endswith(".npy")):
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not packed as NumPy packs it")
            with archive.open(member) as stream:
                shape, _, dtype = _npy_header(stream)
            name = member.filename.removesuffix(".npy")
            if math.prod(shape) * dtype.itemsize > member.file_size and not dtype.hasobject:
                raise ValueError(f"`{name}` is cut short")
            variables[name] = Variable(shape, partial(_npz_pieces, path, name))
    return variables


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_old = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(stream)


def _npz_pieces(path: Path, name: str, rows: int) -> Iterator[NDArray]:
    with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as stream:
        shape, is_fortran, dtype = _npy_header(stream)
        if dtype.hasobject:
            raise RffiError(f"`{name}` holds pickled objects, which can run code; try .astype(str)")
        if is_fortran or not shape or shape[0] <= rows:
            stream.seek(0)
            yield npy.read_array(stream, allow_pickle=False)
            return
        for start in range(0, shape[0], rows):
            piece = (min(rows, shape[0] - start), *shape[1:])
            yield np.ndarray(piece, dtype, stream.read(math.prod(piece) * dtype.itemsize))


def _mat(path: Path) -> dict[str, Variable]:
    from scipy.io import matlab

    def pieces(name: str, rows: int) -> Iterator[NDArray]:
        yield dict(_mat_arrays(matlab.loadmat(str(path), variable_names=name.split(".")[0])))[name]

    if matlab.matfile_version(str(path))[0] > 1:
        return hdf5_variables(path)
    # A damaged tag crashes SciPy's reader, so another process is the first to read all of it.
    with ProcessPoolExecutor(1, get_context("fork"), faulthandler.disable) as pool:
        trial = pool.submit(_mat_shapes, path)
    if isinstance(trial.exception(), BrokenExecutor):
        raise ValueError("it is damaged")
    return {name: Variable(shape, partial(pieces, name)) for name, shape in trial.result().items()}


def _mat_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    from scipy.io import loadmat, whosmat

    limits.check_unpacked(path, sum(math.prod(shape) for _, shape, _ in whosmat(str(path))))
    return {name: array.shape for name, array in _mat_arrays(loadmat(str(path)))}


def _mat_arrays(named: dict[str, Any]) -> Iterator[tuple[str, NDArray]]:
    """A structure's fields come as `structure.field`, and a cell of one value as that value."""
    for name, array in named.items():
        if type(array) is not np.ndarray or name.startswith("__"):  # MATLAB's own objects
            continue
        if (fields := array.dtype.names) and array.size == 1:
            yield from _mat_arrays({f"{name}.{field}": array[field].item() for field in fields})
        elif array.dtype == object:
            yield name, np.frompyfunc(lambda c: c.item() if c.size == 1 else None, 1, 1)(array)
        else:
            yield name, array


ARRAY_FORMATS = {
    ".npy": ("a NumPy array", _npy),
    ".npz": ("a NumPy archive", _npz),
    ".mat": ("a MATLAB file", _mat),
    **dict.fromkeys((".h5", ".hdf5"), ("an HDF5 file", hdf5_variables)),
    **dict.fromkeys((".pkl", ".pickle"), ("a pickle of arrays", pickle_variables)),
    ".sigmf-meta": ("a file of bursts", burst_variables),
}
"""Each one's name, for `rffi.files.errors_reading`, and the importer that lists its variables."""
