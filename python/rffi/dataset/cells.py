"""Columns of cells as values, with the cause for each row that cannot be read."""

import mmap
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rffi.address import parse_address
from rffi.dataset.csv_text import as_typed
from rffi.errors import RffiError
from rffi.kernels.sample_cells import parse
from rffi.preamble import WINDOW_SAMPLES

Faults = dict[int, str]

_PACKED_BYTES = WINDOW_SAMPLES * np.dtype(np.complex64).itemsize
_EMPTY, _NO_TEXT = pa.scalar(""), pa.scalar(None, pa.string())


def read_preambles(column: pa.Array) -> tuple[NDArray[np.complex64], Faults]:
    """From text such as `[a+bj ...]`, or from complex64 bytes."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if "binary" in str(column.type):
        return _unpack_preambles(column)
    column = column.cast(pa.string()).fill_null("")
    _, offset_bytes, text = column.buffers()
    offsets = np.frombuffer(offset_bytes, np.int32, len(column) + 1, 4 * column.offset)
    preambles = blank_preambles(len(column))
    counts = np.empty(len(column), np.int64)
    parse(text or b"", offsets, preambles, counts)
    return preambles, {
        row: _preamble_fault(column[row].as_py(), int(counts[row]))
        for row in np.flatnonzero(counts != WINDOW_SAMPLES).tolist()
    }


def blank_preambles(rows: int) -> NDArray[np.complex64]:
    """Mapped, so that the memory goes back to the system once a dataset has taken the rows over."""
    memory = mmap.mmap(-1, max(rows, 1) * _PACKED_BYTES, mmap.MAP_PRIVATE)
    return np.frombuffer(memory, np.complex64).reshape(-1, WINDOW_SAMPLES)[:rows]


def _preamble_fault(cell: str, count: int) -> str:
    if count >= 0:
        return f"the preamble has {count} samples, not {WINDOW_SAMPLES}"
    rest = cell.encode()[~count : ~count + 32].decode(errors="replace")
    if rest.startswith("..."):
        return "the preamble was shortened with `...` when it was printed"
    if not rest:
        return "the preamble has no closing bracket"
    return f"the preamble has no finite complex number at {rest!r}"


def _unpack_preambles(column: pa.Array) -> tuple[NDArray[np.complex64], Faults]:
    windows = read_windows(column.cast(pa.binary(_PACKED_BYTES)))
    preambles = blank_preambles(len(column))
    preambles[:] = windows
    good = np.isfinite(preambles.view("<f4")).all(axis=1)
    good &= column.is_valid().to_numpy(zero_copy_only=False)
    return preambles, dict.fromkeys(np.flatnonzero(~good).tolist(), "the preamble is not finite")


def read_windows(column: pa.Array) -> NDArray[np.complex64]:
    """A view of cells that each hold the same number of complex64 values."""
    row = np.dtype(("<c8", column.type.byte_width // 8))
    return np.frombuffer(column.buffers()[1], row, len(column), column.offset * row.itemsize)


def read_text(column: pa.Array) -> NDArray[np.object_]:
    spellings, codes = _distinct(column)
    return np.array(spellings, object)[codes]


def read_addresses(column: pa.Array) -> tuple[NDArray[np.object_], Faults]:
    spellings, codes = _distinct(column)
    causes = {}
    for code, spelling in enumerate(spellings):
        try:
            spellings[code] = parse_address(spelling)
        except RffiError as error:
            causes[code] = str(error)
    bad_rows = np.flatnonzero(np.isin(codes, list(causes))).tolist()
    return np.array(spellings, object)[codes], {row: causes[codes[row]] for row in bad_rows}


def _distinct(column: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    encoded = column.cast(pa.string()).fill_null("").dictionary_encode()
    spellings = [as_typed(text.strip()) for text in encoded.dictionary.to_pylist()]
    return spellings, encoded.indices.to_numpy()


def read_numbers(
    column: pa.Array, name: str, decimal_comma: bool
) -> tuple[NDArray[np.float64], Faults]:
    """An empty cell is NaN, and no fault."""
    if pa.types.is_string(column.type):
        column = pc.if_else(pc.equal(column, _EMPTY), _NO_TEXT, column)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), {}
    values, faults = np.full(len(column), np.nan), {}
    for row, text in enumerate(read_text(column)):
        try:
            values[row] = float((text.replace(",", ".") if decimal_comma else text) or "nan")
        except ValueError:
            faults[row] = f"{name} is {text[:32]!r}, not a plain number"
    return values, faults
