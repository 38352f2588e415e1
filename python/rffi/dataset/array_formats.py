"""The one reader of files of named arrays, for datasets and recordings. Reading runs no code."""

import faulthandler
import math
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.errors import RffiError


class Variable(NamedTuple):
    shape: tuple[int, ...]
    read: Callable[[], NDArray]


def _npy(path: Path) -> dict[str, Variable]:
    array = npy.open_memmap(path, "r")
    return {"array": Variable(array.shape, lambda: array)}


def _npz(path: Path) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        for member in (m for m in archive.infolist() if m.filename.endswith(".npy")):
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not packed as NumPy packs it")
            with archive.open(member) as stream:
                is_old = npy.read_magic(stream) == (1, 0)
                header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
                shape, _, dtype = header(stream)
            name = member.filename.removesuffix(".npy")
            if math.prod(shape) * dtype.itemsize > member.file_size and not dtype.hasobject:
                raise ValueError(f"`{name}` is cut short")
            variables[name] = Variable(shape, partial(_read_npz, path, name, dtype))
    return variables


def _read_npz(path: Path, name: str, dtype: np.dtype) -> NDArray:
    if dtype.hasobject:
        raise RffiError(
            f"`{name}` holds pickled Python objects, and reading them could run code; "
            "save it as numbers, or with .astype(str)"
        )
    with np.load(path) as archive:
        return archive[name]


def _mat(path: Path) -> dict[str, Variable]:
    from scipy.io import matlab

    if matlab.matfile_version(str(path))[0] > 1:
        raise RffiError("MATLAB's format 7.3 is not read; save it with -v7")
    # A damaged tag crashes SciPy's reader, so another process is the first to read all of it.
    with ProcessPoolExecutor(1, get_context("fork"), faulthandler.disable) as pool:
        trial = pool.submit(_mat_shapes, path)
    if isinstance(trial.exception(), BrokenExecutor):
        raise ValueError("it is damaged")
    shapes = trial.result()
    return {name: Variable(shapes[name], partial(_read_mat, path, name)) for name in shapes}


def _mat_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    from scipy.io import loadmat, whosmat

    limits.check_unpacked(path, sum(math.prod(shape) for _, shape, _ in whosmat(str(path))))
    return {name: array.shape for name, array in _mat_arrays(loadmat(str(path)))}


def _read_mat(path: Path, name: str) -> NDArray:
    from scipy.io import loadmat

    return dict(_mat_arrays(loadmat(str(path), variable_names=name.split(".")[0])))[name]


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


class ArrayFormat(NamedTuple):
    name: str
    variables: Callable[[Path], dict[str, Variable]]
    """Call this, and `read`, inside `rffi.files.errors_reading`."""


ARRAY_FORMATS = {
    ".npy": ArrayFormat("a NumPy array", _npy),
    ".npz": ArrayFormat("a NumPy archive", _npz),
    ".mat": ArrayFormat("a MATLAB file", _mat),
}
