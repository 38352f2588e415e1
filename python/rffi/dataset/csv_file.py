"""A dataset's CSV file as blocks of text cells. Arrow splits the rows; this finds them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from rffi.address import is_address, parse_address
from rffi.dataset import limits
from rffi.dataset.csv_text import OPENING_BYTES, decode, find_separator, split_rows
from rffi.dataset.raw_rows import (
    ADDRESS_KEY,
    RawRows,
    Source,
    address_in_name,
    header_keys,
    is_dataset_header,
)
from rffi.errors import RffiError
from rffi.words import counted

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_CHUNK_BYTES = 16 << 20
_MAX_CHUNK_CELLS = 1 << 26
_SAMPLES = re.compile(r"\d\.?[ij][\s,]+[-+(\d]")
_TORN = "the last row is cut short, or may be; if it is whole, end it with a line break"


@dataclass(frozen=True)
class _Layout:
    file: str
    separator: str
    line_end: bytes
    names: list[str]
    """The header, without empty cells at its end."""
    width: int
    """Cells in a row, those empty ones included."""
    body_line: int
    blank_before_quotes: bool


def csv_source(file: str, path: Path, opener: Opener, named: bool) -> Source | None:
    """None for a file that holds no dataset, unless the user `named` it."""
    with opener() as stream:
        text = decode(stream.read(OPENING_BYTES), file)
    separator = find_separator(text)
    rows = split_rows(text, separator, file)
    header = next((row for row in rows if is_dataset_header(row.cells)), None)
    if header is None:
        is_device_file = file.lower().endswith("_pre.csv")
        if is_device_file and not named and "\n" not in text.lstrip():  # killed as it began
            empty = RawRows(
                file, {}, lambda: np.zeros(0, np.int64), faults=[(1, "no whole header")]
            )
            return Source(file, path, [], None, lambda: iter([empty]))
        if named or is_device_file or _SAMPLES.search(text):
            problem = "no header with a `preamble` column or feature columns" if text else "empty"
            raise RffiError(f"{file}: {problem}")
        return None

    names = header.cells[: max(i for i, name in enumerate(header.cells) if name) + 1]
    _check_names(names, f"{file}, line {header.line}")
    first = next(rows, header)
    padded = len(first.cells) >= len(names) and not any(first.cells[len(names) :])
    layout = _Layout(
        file,
        separator,
        line_end=b"\n" if "\n" in text else b"\r",
        names=names,
        width=min(len(first.cells if padded else header.cells), limits.MAX_COLUMNS),
        body_line=header.line + 1,
        blank_before_quotes=f'{separator} "' in text,
    )
    keys = header_keys(names)
    claimed = dict(zip(keys, first.cells, strict=False)).get(ADDRESS_KEY, "")
    address = parse_address(claimed) if is_address(claimed) else address_in_name(file)
    return Source(file, path, keys, address, partial(_blocks, opener, layout))


def _check_names(names: list[str], place: str) -> None:
    if len(names) > limits.MAX_COLUMNS:
        raise RffiError(f"{place}: more than the limit of {limits.MAX_COLUMNS:,} columns")
    for key, count in Counter(header_keys(names)).items():
        if key and count > 1:
            raise RffiError(f"{place}: {count} columns are called {key!r}")


def _blocks(opener: Opener, layout: _Layout) -> Iterator[RawRows]:
    with opener() as stream:
        chunk = stream.read(_CHUNK_BYTES)
        titles = chunk[:OPENING_BYTES].splitlines(keepends=True)[: layout.body_line - 1]
        start, line = sum(map(len, titles)), layout.body_line
        while True:
            ahead = stream.read(limits.MAX_ROW_BYTES)
            end = _last_row_end(chunk, start, layout, line) if ahead else len(chunk)
            body = memoryview(chunk)[start:end]
            if not chunk.isascii():
                text = str(body, "utf-8", "replace")
                body = memoryview(text.replace("\N{MINUS SIGN}", "-").encode())
            line_count = _count(body, layout.line_end)
            if line_count * layout.width > _MAX_CHUNK_CELLS:
                raise RffiError(f"{layout.file}, from line {line}: millions of nearly empty lines")
            if body:
                yield _split(body, layout, line)
            if not ahead:
                return
            chunk, start, line = (
                chunk[end:] + ahead + stream.read(_CHUNK_BYTES),
                0,
                line + line_count,
            )


def _last_row_end(chunk: bytes, start: int, layout: _Layout, line: int) -> int:
    """The end of the last line that is not inside quotes, or failing that of the last line."""
    earliest = len(chunk) - limits.MAX_ROW_BYTES
    last = end = chunk.rfind(layout.line_end, earliest) + 1
    if not last:
        line += chunk.count(layout.line_end, start)
        raise RffiError(
            f"{layout.file}, line {line}: longer than the limit of {limits.MAX_ROW_BYTES >> 20} MiB"
        )
    quotes = _count(memoryview(chunk)[start:end], b'"')
    while end and quotes % 2:
        earlier = chunk.rfind(layout.line_end, earliest, end - 1) + 1
        quotes -= chunk.count(b'"', earlier, end)
        end = earlier
    return end or last


def _count(text: memoryview, character: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _split(body: memoryview, layout: _Layout, first_line: int) -> RawRows:
    cells, ragged = _read_cells(body, layout)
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
        layout.file,
        {
            key: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for key, column in zip(header_keys(layout.names), kept.columns, strict=False)
        },
        places=cache(lambda: lines()[is_split][keep]),
        decimal_comma=layout.separator != ",",
        faults=[(int(lines()[record]), cause) for record, cause in faults.items()],
    )


def _read_cells(body: memoryview, layout: _Layout) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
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
        raise RffiError(f"{layout.file}: {cause}") from None
    return cells, ragged


def _holds_data(cells: pa.Table, layout: _Layout) -> NDArray[np.bool_]:
    """False for empty rows, and for the header where files were joined end to end."""
    keys = header_keys(layout.names)
    index = next(i for i, name in enumerate(layout.names) if is_dataset_header([name]))
    is_header = pc.equal(cells.column(index), layout.names[index]).to_numpy()
    is_empty = np.ones(cells.num_rows, bool)
    for column in sorted(cells.columns[: len(keys)], key=lambda column: column.nbytes):
        is_empty &= pc.equal(pc.ascii_trim_whitespace(column), "").to_numpy()
        if not is_empty.any():
            break
    return ~(is_header | is_empty)


def _is_torn(body: memoryview, cells: pa.Table, layout: _Layout, is_split: NDArray) -> bool:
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
