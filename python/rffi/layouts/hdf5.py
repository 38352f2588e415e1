"""HDF5 as MobRFFI, Liverpool and Oregon State lay it out, and MATLAB 7.3, which is HDF5 too."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.errors import RffiError
from rffi.layouts.variable import RATE_NAMES, Variable, held

_MOBRFFI_NAME = re.compile(
    r"node(?P<receiver>\d+-\d+)_(?P<session>(epoch|training)_(?P<day>\d{4}-\d\d-\d\d)[\d_-]*)"
)
_SHORTEST_ROW, _PROBED_ROWS = 256, 16
_CHUNK_CACHE_BYTES = 64 << 20
_MATLAB_CLASSES = re.compile(rb"double|single|logical|char|cell|u?int\d+")


def hdf5_variables(path: Path) -> dict[str, Variable]:
    """A group's members come as `group.member`. Links to other files are not followed."""
    import h5py

    variables = {}
    if in_name := _MOBRFFI_NAME.fullmatch(path.stem):
        variables = {name: held(value) for name, value in in_name.groupdict().items()}
    with h5py.File(path, "r", locking=False) as file:
        members: list[Any] = []
        file.visititems(lambda name, member: members.append(member))
        arrays = [m for m in members if isinstance(m, h5py.Dataset) and m.shape is not None]
        if any(array.external or array.is_virtual for array in arrays):
            raise RffiError("it keeps its arrays in other files, which are not read")
        limits.check_unpacked(path, sum(array.nbytes for array in arrays))
        arrays = [array for array in arrays if not array.name.startswith("/#")]  # MATLAB's own
        for holder in (file, *arrays):
            for name in filter(_is_rate, holder.attrs):
                variables[name] = held(holder.attrs[name])
        for array in arrays:
            kind = array.attrs.get("MATLAB_class")
            variable = _plain(path, array) if kind is None else _matlab(path, array)
            if variable is not None:
                variables[array.name[1:].replace("/", ".")] = variable
    return variables


def _is_rate(name: str) -> bool:
    return name.lower() in RATE_NAMES


def _plain(path: Path, array: Any) -> Variable:
    shape = array.shape
    is_real_matrix = array.ndim == 2 and array.dtype.kind in "fi" and shape[0] > 0
    if array.name == "/data" and is_real_matrix and shape[1] >= _SHORTEST_ROW and shape[1] % 2 == 0:
        probe = array[:: math.ceil(shape[0] / _PROBED_ROWS)]
        convert = _pairs_in_turn if _has_parts_in_turn(probe) else _pairs_from_halves
        return Variable((shape[0], shape[1] // 2, 2), partial(_pieces, path, "/data", 0, convert))
    return Variable(shape, partial(_pieces, path, array.name, 0, _as_complex))


def _has_parts_in_turn(rows: NDArray) -> bool:
    """MobRFFI's rows have I and Q in turn, and the others' all of I and then all of Q.

    No file says which, but a signal leaves the edge of its sampled band empty. In halves, that gap
    lies at half a cycle a value. In turn it lies at a quarter, and half a cycle mirrors the centre.
    """
    rows = np.nan_to_num(rows.astype(float))
    power = np.sum(abs(np.fft.rfft(rows * np.hanning(rows.shape[1]))) ** 2, axis=0)
    cycles = np.fft.rfftfreq(rows.shape[1])
    return bool(power[cycles > 0.44].mean() > 2 * power[abs(cycles - 0.25) < 0.03].mean())


def _pairs_in_turn(rows: NDArray) -> NDArray:
    return rows.reshape(len(rows), -1, 2)


def _pairs_from_halves(rows: NDArray) -> NDArray:
    return rows.reshape(len(rows), 2, -1).swapaxes(1, 2)


def _matlab(path: Path, array: Any) -> Variable | None:
    """MATLAB stores an array's axes in reverse, text as numbers, and a cell as references."""
    kind = np.bytes_(array.attrs["MATLAB_class"])
    if "MATLAB_empty" in array.attrs or not _MATLAB_CLASSES.fullmatch(kind):
        return None
    if kind == b"char":
        return held(_texts(array))
    if kind == b"cell":
        return held(np.frompyfunc(lambda cell: _one_value(array.file[cell]), 1, 1)(array[()].T))

    def frames_first(piece: NDArray) -> NDArray:
        return np.moveaxis(_as_complex(piece).T, -1, 0)

    rows = partial(_pieces, path, array.name, array.ndim - 1, lambda piece: _as_complex(piece).T)
    return Variable(array.shape[::-1], rows, partial(_pieces, path, array.name, 0, frames_first))


def _texts(array: Any) -> list[str]:
    return [row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in array[()].T]


def _one_value(array: Any) -> Any:
    """None for a cell that holds more, or nothing."""
    if not hasattr(array, "shape") or "MATLAB_empty" in array.attrs:
        return None
    if array.attrs.get("MATLAB_class") == b"char":
        return _texts(array)[0] if array.shape[-1] == 1 else None
    return array[()].item() if array.size == 1 else None


def _as_complex(values: NDArray) -> NDArray:
    names = list(values.dtype.names or ())
    if len(names) != 2:
        return values
    return values[names[0]] + 1j * values[names[1]]


def _pieces(
    path: Path, name: str, axis: int, convert: Callable[[NDArray], NDArray], rows: int
) -> Iterator[NDArray]:
    import h5py

    with h5py.File(path, "r", locking=False, rdcc_nbytes=_CHUNK_CACHE_BYTES) as file:
        array = file[name]
        if not array.ndim or array.shape[axis] <= rows:
            yield convert(np.asarray(array[()]))
            return
        for start in range(0, array.shape[axis], rows):
            yield convert(array[(*[slice(None)] * axis, slice(start, start + rows))])
