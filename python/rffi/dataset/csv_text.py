"""CSV as people save it: any usual separator or line end, a byte-order mark, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rffi.errors import RffiError

SMALL_FILE_LIMIT_BYTES = 16 << 20
OPENING_BYTES = 1 << 16
"""The separator and the header are looked for in this much of a file."""
NOT_UTF8 = "not UTF-8 text; save the file as CSV UTF-8"
UNDECODED = "\N{REPLACEMENT CHARACTER}"
_SEPARATORS = "\t;|,"
_FORMULA = re.compile(r"'*[-=+@\t]")
_NO_LONGER_TEXT = re.compile(
    r"'*(?!(0|[1-9]\d{0,14})$)([\d.,]+([eE][-+]?\d+)?%?|\d+([-/:]\d+){1,2}|N/?A|None|null|nan)$"
)
"""What a spreadsheet or pandas would save as something else: 007, 1.10, 14-7 (a date), NA."""


class Row(NamedTuple):
    line: int
    """The line that the row starts on, from 1."""
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """Every row of a small file that is not empty, titles and header included, cells stripped."""
    with path.open("rb") as file:
        data = file.read(SMALL_FILE_LIMIT_BYTES + 1)
    if len(data) > SMALL_FILE_LIMIT_BYTES:
        raise RffiError(f"{path}: larger than the limit of {SMALL_FILE_LIMIT_BYTES >> 20} MiB")
    text = decode(data, str(path))
    return list(split_rows(text, find_separator(text), str(path)))


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """What is left of a column's name without case, blanks and punctuation: `macaddress`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def as_no_formula(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it."""
    return "'" + text if _FORMULA.match(text) else text


def as_lasting_text(text: str) -> str:
    """Likewise, and also if it would be taken for a number, a date or a missing value."""
    return "'" + text if _FORMULA.match(text) or _NO_LONGER_TEXT.match(text) else text


def as_typed(cell: str) -> str:
    """Undoes both."""
    return cell[1:] if cell.startswith("'") and as_lasting_text(cell) != cell else cell


def decode(data: bytes, name: str) -> str:
    if b"\0" in data[:64]:
        raise RffiError(f"{name}: not UTF-8 text (UTF-16, or a binary file); save it as CSV UTF-8")
    return data.decode("utf-8-sig", errors="replace")


def find_separator(text: str) -> str:
    """Commas also stand in titles and as decimal marks, so any other common separator wins."""
    lines = re.sub(r'"[^"]*"?', "", text[:OPENING_BYTES]).splitlines()
    lines_with = {mark: sum(mark in line.strip() for line in lines) for mark in _SEPARATORS}
    most = max(lines_with.values())
    return next((mark for mark, count in lines_with.items() if 2 * count > most), ",")


def find_header(
    text: str, name: str, is_header: Callable[[tuple[str, ...]], bool]
) -> tuple[str, Row, Iterator[Row]] | None:
    """The separator, the header and the rows below. Cells may be full of another separator."""
    for separator in dict.fromkeys(find_separator(text) + _SEPARATORS):
        rows = split_rows(text, separator, name)
        if header := next((row for row in rows if is_header(tuple(row.cells))), None):
            return separator, header, rows
    return None


def split_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise RffiError(f"{name}, line {line}: {error}") from None
