"""The one CSV writer: for captures, the simulator, feature files and logs."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffi.dataset.columns import (
    COLUMNS,
    DAY,
    LEADING,
    TRAILING,
    Column,
    stored_labels,
)
from rffi.dataset.csv_text import as_lasting_text, as_no_formula
from rffi.features.published import PAPER_FILE_COLUMNS, paper_features
from rffi.kernels.csv_rows import join_columns

_LASTING_COLUMNS = ("label", "best_match", "ssid")


@cache
def capture_headings(has_preambles: bool = True, has_day: bool = False) -> tuple[str, ...]:
    middle = ("preamble", *PAPER_FILE_COLUMNS) if has_preambles else ()
    trailing = (*TRAILING[:-1], DAY, TRAILING[-1]) if has_day else TRAILING
    return (*(c.heading for c in LEADING), *middle, *(c.heading for c in trailing))


CAPTURE_COLUMNS = capture_headings()


def capture_columns(
    device_number: ArrayLike,
    mac_address: ArrayLike,
    preambles: NDArray[np.complex64],
    **facts: ArrayLike,
) -> dict[str, NDArray]:
    """A capture's rows by heading. Preambles of shape (rows, 0) give a file without them.

    Every other argument is one of `COLUMNS` or `day`, with a value a row or one for all.
    """
    has_day = DAY.name in facts
    columns = (*COLUMNS, DAY) if has_day else COLUMNS
    if strangers := facts.keys() - {column.name for column in columns}:
        raise TypeError(f"no column is called {min(strangers)}")
    given = {"device_number": device_number, "mac_address": mac_address, "label": mac_address}
    given |= facts
    cells = {c.heading: _per_row(c, given.get(c.name), len(preambles)) for c in columns}
    cells["label"] = stored_labels(cells["label"], cells["MAC_address"])
    if has_preambles := preambles.shape[1] > 0:
        cells["preamble"] = np.ascontiguousarray(preambles, np.complex64)
        cells |= paper_features(cells["preamble"])
    return {heading: cells[heading] for heading in capture_headings(has_preambles, has_day)}


def _per_row(column: Column, values: ArrayLike | None, rows: int) -> NDArray:
    if values is None and np.issubdtype(column.type, np.floating):
        values = np.nan
    if values is None:
        return np.full(rows, "", object)
    cells = np.empty(rows, object if column.type is str else column.type)
    cells[:] = values
    return cells


def format_header(columns: Iterable[str]) -> bytes:
    return (",".join(map(_text_cell, columns)) + "\n").encode()


def format_rows(columns: Mapping[str, ArrayLike]) -> bytes:
    return b"".join(format_lines(columns))


def format_lines(columns: Mapping[str, ArrayLike]) -> list[memoryview]:
    """One line a row, whose numbers read back exactly.

    A row of a 2-D column becomes `[a+bj ...]`. None and masked values become empty cells.
    """
    cells = [_kernel_column(np.asanyarray(values), name) for name, values in columns.items()]
    return join_columns(cells, len(cells[0]))


def _kernel_column(values: NDArray, name: str) -> NDArray | list[str]:
    if values.dtype.kind not in "biufc" or np.ma.is_masked(values):
        cells = values.tolist()
        if name == "frame_id" and "".join(cells).isalnum():  # All differ, so no cache would help.
            return cells
        as_cell = _lasting_cell if name in _LASTING_COLUMNS else _text_cell
        if cells and cells[0] is cells[-1] and cells.count(cells[0]) == len(cells):
            return [as_cell(cells[0])] * len(cells)
        return list(map(as_cell, cells))
    return np.ascontiguousarray(values, np.int64 if values.dtype.kind in "biu" else None)


@lru_cache(maxsize=1024, typed=True)
def _lasting_cell(value: object) -> str:
    return _text_cell(value, as_lasting_text)


@lru_cache(maxsize=1024, typed=True)
def _text_cell(value: object, guard: Callable[[str], str] = as_no_formula) -> str:
    text = "" if value is None else " ".join(str(value).splitlines())
    if isinstance(value, str):
        text = guard(text)
    if any(special in text for special in ',;"'):
        text = '"' + text.replace('"', '""') + '"'
    return text
