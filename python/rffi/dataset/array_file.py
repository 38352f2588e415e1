"""Datasets in files of named arrays: an array of samples, and columns beside it."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rffi.dataset.array_formats import ARRAY_FORMATS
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
from rffi.dataset.windows import Cutter
from rffi.errors import RffiError
from rffi.files import errors_reading
from rffi.layouts.variable import RATE_NAMES, NotOfArrays, Variable
from rffi.words import path_text

Shape = tuple[int, ...]

_SAMPLE_KEYS = ("preambles", "preamble", "iq", "samples", "x", "data")
_LABEL_KEYS = ("label", "labels", "y", "device", "devices", "tx", "transmitter")
_BATCH_SAMPLES = 1 << 20
_SHORTEST_WINDOW = 128
_LOWEST_RATE_HZ = 1e5


def array_sources(path: Path, named: bool) -> list[Source]:
    """None for a file that holds no dataset, unless the user `named` it."""
    kind, importer = ARRAY_FORMATS[path.suffix.lower()]
    with errors_reading(path, kind):
        try:
            variables = importer(path)
        except NotOfArrays:
            if named:
                raise
            return []
        rate_hz = _take_rate(variables)
        shapes = {name: variable.shape for name, variable in variables.items()}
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
            raise RffiError(f"no array `preambles` of (frames, samples); it has {held or 'none'}")

        axis = _frame_axis(shapes[samples], [lengths[label]] if label else list(lengths.values()))
        rows = shapes[samples][axis]
        wanted = [name for name, size in lengths.items() if size in (1, rows) or name == label]
        columns = {name: variables[name].read() for name in wanted}
        if label:
            columns["label"] = columns.pop(label)
        elif ADDRESS_KEY not in header_keys(tuple(columns)) and not address_in_name(path.name):
            if others := [n for n, s in shapes.items() if n != samples and rows in s and rows > 1]:
                raise RffiError(
                    "no array `labels` with one name or number for each frame; "
                    f"make it from the one that names the devices: {', '.join(others)}"
                )
            columns["label"] = np.array(path_text(path.stem))
        cells = as_cells(columns, rows)
        names = checked_names((*cells, "preamble"))
    unread = ", ".join(name for name in matrices if name != samples)
    notes = [f"`{samples}` is read, and not {unread}"] * bool(unread)
    first = [str(column[:1].cast(pa.string())[0].as_py() or "") for column in cells.values()]
    batches = partial(
        _batches, path, variables[samples], axis, rate_hz, names, list(cells.values()), notes
    )
    label = claimed_label(names, first, str(path))
    return [Source(str(path), str(path), names, label, 8 * math.prod(shapes[samples]), batches)]


def _take_rate(variables: dict[str, Variable]) -> float | None:
    """The sample rate, which then is no column. One in another unit than hertz is not taken."""
    rates_hz: set[float] = set()
    for name in [name for name in variables if name.lower().split(".")[-1] in RATE_NAMES]:
        stated = pd.to_numeric(np.ravel(variables[name].read()), errors="coerce")
        if (stated > _LOWEST_RATE_HZ).all():
            rates_hz.update(np.unique(stated).astype(float))
            del variables[name]
    if len(rates_hz) > 1:
        raise RffiError("it states several sample rates; save a file for each")
    return rates_hz.pop() if rates_hz else None


def _batches(
    path: Path,
    samples: Variable,
    axis: int,
    rate_hz: float | None,
    names: tuple[str, ...],
    columns: list[pa.Array],
    notes: list[str],
) -> Iterator[RawRows]:
    cutter = Cutter(rate_hz, samples.preamble_within)
    start, step = 0, _BATCH_SAMPLES * samples.shape[axis] // math.prod(samples.shape) + 1
    with errors_reading(path, ARRAY_FORMATS[path.suffix.lower()][0]):
        streamed = samples.column_pieces if axis else samples.pieces
        pieces = streamed(step) if streamed else [np.moveaxis(samples.read(), axis, 0)]
        for batch in (p[at : at + step] for p in pieces for at in range(0, len(p), step)):
            with np.errstate(over="ignore"):
                windows = np.ascontiguousarray(as_windows(batch), "<c8")
            kind = pa.binary(windows.shape[1] * windows.itemsize)
            packed = pa.Array.from_buffers(kind, len(windows), [None, pa.py_buffer(windows)])
            cells = [*(column[start : start + len(windows)] for column in columns), packed]
            places = partial(np.arange, start + 1, start + len(windows) + 1)
            by_key = dict(zip(header_keys(names), cells, strict=True))
            yield RawRows({0: str(path)}, names, by_key, places, "row", cutter=cutter, notes=notes)
            start, notes = start + len(windows), []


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
    return next((n for key in keys for n in names if column_key(n.split(".")[-1]) == key), None)
