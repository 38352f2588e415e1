"""CSV text as batches of cells. Arrow splits the rows; this finds them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from rffi.dataset import limits
from rffi.dataset.csv_text import OPENING_BYTES
from rffi.dataset.header import ADDRESS_KEY, header_keys
from rffi.dataset.raw_rows import RawRows
from rffi.errors import RffiError
from rffi.words import counted

_CHUNK_BYTES = 16 << 20
_MAX_CHUNK_CELLS = 1 << 26
_TORN = "the last row is cut short, or may be; if it is whole, end it with a line break"


@dataclass(frozen=True)
class Layout:
    separator: str
    line_end: bytes
    names: tuple[str, ...]
    """The header, without empty cells at its end."""
    width: int
    """Cells in a row, those empty ones included."""
    body_line: int
    blank_before_quotes: bool


def read_stream(stream: IO[bytes], layout: Layout, file: str) -> Iterator[RawRows]:
    chunk = stream.read(_CHUNK_BYTES)
    titles = chunk[:OPENING_BYTES].splitlines(keepends=True)[: layout.body_line - 1]
    start, line = sum(map(len, titles)), layout.body_line
    while True:
        ahead = stream.read(limits.MAX_ROW_BYTES)
        end = _last_row_end(chunk, start, layout) if ahead else len(chunk)
        if ahead and not end:
            line += chunk.count(layout.line_end, start)
            limit = f"{limits.MAX_ROW_BYTES >> 20} MiB"
            raise RffiError(f"{file}, line {line}: longer than the limit of {limit}")
        body = memoryview(chunk)[start:end]
        if body:
            yield split_cells(body if chunk.isascii() else plain(body), layout, {0: file}, line)
        if not ahead:
            return
        line += _count(body, layout.line_end)
        chunk, start = chunk[end:] + ahead + stream.read(_CHUNK_BYTES), 0


def plain(body: memoryview) -> memoryview:
    """Valid UTF-8, whose minus signs are ASCII's."""
    return memoryview(str(body, "utf-8", "replace").replace("\N{MINUS SIGN}", "-").encode())


def _last_row_end(chunk: bytes, start: int, layout: Layout) -> int:
    """The end of the last line that is not inside quotes, or failing that of the last line."""
    earliest = len(chunk) - limits.MAX_ROW_BYTES
    last = end = chunk.rfind(layout.line_end, earliest) + 1
    quotes = _count(memoryview(chunk)[start:end], b'"')
    while end and quotes % 2:
        earlier = chunk.rfind(layout.line_end, earliest, end - 1) + 1
        quotes -= chunk.count(b'"', earlier, end)
        end = earlier
    return end or last


def _count(text: memoryview, character: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def split_cells(
    body: memoryview, layout: Layout, files: dict[int, str], first_line: int
) -> RawRows:
    """`files` is as in `RawRows`."""
    if _count(body, layout.line_end) * layout.width > _MAX_CHUNK_CELLS:
        raise RffiError(f"{files[0]}, from line {first_line}: millions of nearly empty lines")
    cells, ragged = _read_cells(body, layout, files[0])
    is_split = np.ones(cells.num_rows + len(ragged), bool)
    is_split[[row.number - 1 for row in ragged]] = False

    @cache
    def lines() -> NDArray[np.int64]:
        """The first line of every record, split or ragged."""
        spans = np.ones(len(is_split), np.int64)
        for column in cells.columns:
            spans[is_split] += pc.count_substring(column, layout.line_end).to_numpy()
        line_end = layout.line_end.decode()
        spans[~is_split] = [1 + row.text.count(line_end) for row in ragged]
        return first_line + np.cumsum(spans) - spans

    faults = {
        row.number - 1: f"{counted(row.actual_columns, 'cell')}, not {layout.width}"
        for row in ragged
        if row.text.strip(f' \t\r\n"{layout.separator}')
    }
    keep = _holds_data(cells, layout)
    last = len(is_split) - 1
    if (last in faults or (is_split[last] and keep[-1])) and _is_torn(
        body, cells, layout, is_split
    ):
        faults[last] = _TORN
        keep[-1:] &= ~is_split[last]

    kept = cells if keep.all() else cells.filter(keep)
    return RawRows(
        files,
        layout.names,
        {
            key: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for key, column in zip(header_keys(layout.names), kept.columns, strict=False)
        },
        places=cache(lambda: lines()[is_split][keep]),
        decimal_comma=layout.separator != ",",
        faults=[(int(lines()[record]), cause) for record, cause in faults.items()],
    )


def _read_cells(
    body: memoryview, layout: Layout, file: str
) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
    """The rows that have `layout.width` cells, empty lines among them, and the others."""
    ragged: list[arrow_csv.InvalidRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip" if len(ragged) <= limits.MAX_BAD_ROWS else "error"

    if layout.blank_before_quotes:
        separator = layout.separator.encode()
        body = memoryview(bytes(body).replace(separator + b' "', separator + b'"'))
    names = [str(index) for index in range(layout.width)]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(body) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid as error:
        too_many = f"more than {limits.MAX_BAD_ROWS:,} rows do not have {layout.width} cells"
        cause = too_many if len(ragged) > limits.MAX_BAD_ROWS else error
        raise RffiError(f"{file}: {cause}") from None
    return cells, ragged


def _holds_data(cells: pa.Table, layout: Layout) -> NDArray[np.bool_]:
    """False for empty rows, and for the header where files were joined end to end."""
    keys = header_keys(layout.names)
    is_header = np.ones(cells.num_rows, bool)
    for column, name in zip(cells.columns, layout.names, strict=False):
        if is_header.any():
            is_header &= pc.equal(pc.ascii_trim_whitespace(column), name).to_numpy()
    is_empty = np.ones(cells.num_rows, bool)
    for column in sorted(cells.columns[: len(keys)], key=lambda column: column.nbytes):
        is_empty &= pc.equal(pc.ascii_trim_whitespace(column), "").to_numpy()
        if not is_empty.any():
            break
    return ~(is_header | is_empty)


def _is_torn(body: memoryview, cells: pa.Table, layout: Layout, is_split: NDArray) -> bool:
    """Whether the last row may have lost its end. A number always may, without a line break."""
    ending = bytes(body[-1:])
    column = cells.column(layout.width - 1)
    last_cell = column[-1].as_py() if is_split[-1] else ""
    if ending in b"\r\n":
        # Only a quoted cell can hold the line break, and only if its quote was never closed.
        may_be_open = not is_split[-1] or last_cell.endswith(ending.decode())
        return may_be_open and _count(body, b'"') % 2 == 1
    if not is_split[-1] or _count(body, b'"') % 2:
        return True
    if ending in b'"]' or layout.width > len(layout.names):
        return False
    if header_keys(layout.names)[-1] == ADDRESS_KEY and len(last_cell.strip()) == 17:
        return False
    repeats_label = len(column) > 1 and last_cell == column[-2].as_py()
    return not repeats_label or re.fullmatch(r"[-+.,\deE ]*", last_cell) is not None
