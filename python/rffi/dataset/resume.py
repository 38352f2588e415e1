"""Making a device's file ready for more rows, after a crash, an older release or a spreadsheet."""

import csv
import itertools
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rffi.address import parse_address
from rffi.dataset.columns import CAPTURE_ID, CAPTURE_ID_LENGTH, COLUMNS, LEADING, SIMULATED
from rffi.dataset.csv_text import OPENING_BYTES, as_typed, column_key, decode, find_header
from rffi.dataset.device_file import DeviceFile
from rffi.dataset.header import as_label
from rffi.dataset.stored_frames import row_cells, stored_rows
from rffi.dataset.writer import capture_headings, format_header
from rffi.errors import RffiError
from rffi.files import errors_naming, whole_file

_TEXT_KEYS = {column.key for column in COLUMNS if column.type is str}
_NEEDED_KEYS = {column.key for column in (*LEADING, CAPTURE_ID)}
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


def resume(
    path: Path, has_preambles: bool, has_day: bool = False
) -> tuple[str, int, DeviceFile] | None:
    """The label and number of the file's device, and the file. None if it has no row."""
    headings = capture_headings(has_preambles, has_day)
    header = format_header(headings)
    with path.open("rb") as file:
        opening = file.read(OPENING_BYTES)
    if header.startswith(opening[:32]) and opening.splitlines() in ([], [opening]):
        path.unlink()  # killed as it began
        return None

    names, separator, line = list(headings), ",", 1
    if not opening.startswith(header):
        names, separator, line = _find_header(path, opening, has_preambles)
    with errors_naming(path):
        _mend_end(path, names, separator)
    own_columns = len(names) - len(headings)
    if not re.search(rb"(?m)^%s(,[^\r]*)?\n" % header[:-1], opening):
        own_columns = _rewrite(path, names, separator, line, headings)

    size, first_row = path.stat().st_size, next(stored_rows(path, has_preambles), None)
    if not first_row:
        if size > len(header):
            raise RffiError(f"{path}: holds no row of a capture; move it out of the folder")
        path.unlink()
        return None
    first = row_cells(first_row[0], has_preambles)
    file_now = DeviceFile(path, header, size=size, own_columns=own_columns)
    try:
        label = as_label(as_typed(first["label"].strip())) or parse_address(first["MAC_address"])
        return label, int(float(first["Device Number"])), file_now
    except (ValueError, OverflowError, KeyError, RffiError):
        raise RffiError(f"{path}: its first row has no device number and address") from None


def _find_header(path: Path, opening: bytes, has_preambles: bool) -> tuple[list[str], str, int]:
    """The names, the separator and the line."""

    def is_header(names: Sequence[str]) -> bool:
        keys = set(map(column_key, names))
        is_of_kind = ("preamble" in keys) == has_preambles and "featureset" not in keys
        return keys >= _NEEDED_KEYS and is_of_kind

    if found := find_header(decode(opening, str(path)), str(path), is_header):
        separator, header, _ = found
        return header.cells, separator, header.line
    raise RffiError(
        f"{path}: its columns are not a capture's, so no row can be added; "
        "capture into another folder"
    )


def _mend_end(path: Path, names: Sequence[str], separator: str) -> None:
    """A whole row may lack its line end too, after an editor has saved the file."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - OPENING_BYTES))
        tail = file.read()
    last_line = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    if not last_line:
        return
    cells = next(csv.reader([last_line.decode(errors="replace")], delimiter=separator))
    ends_in_id = column_key(names[-1]) == CAPTURE_ID.key
    if len(cells) < len(names) or (
        ends_in_id and len(cells[-1].removeprefix(SIMULATED)) < CAPTURE_ID_LENGTH
    ):
        print(f"{path}: removed a torn last row.", file=sys.stderr)
        os.truncate(path, size - len(last_line))
    else:
        with path.open("ab") as file:
            file.write(b"\n")


def _rewrite(
    path: Path, names: list[str], separator: str, header_line: int, headings: Sequence[str]
) -> int:
    """Give the file our columns and dialect. Returns how many of the user's own follow them."""
    keys = list(map(column_key, names))
    ours = [keys.index(key) if key in keys else -1 for key in map(column_key, headings)]
    own = [index for index in range(len(names)) if index not in ours]
    numbers = [index for index, key in enumerate(keys) if key not in _TEXT_KEYS]
    with (
        path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as old,
        whole_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as new,
    ):
        new.writelines(f"{title.rstrip()}\n" for title in itertools.islice(old, header_line - 1))
        reader = csv.reader(old, delimiter=separator, skipinitialspace=True)
        writer = csv.writer(new, lineterminator="\n")
        try:
            header = next(reader)
            writer.writerow([*headings, *(header[i] or f"Unnamed: {i}" for i in own)])
            for cells in filter(any, reader):
                if len(cells) >= len(names) and not any(cells[len(names) :]) and cells != header:
                    for index in numbers if separator != "," else ():
                        if _DECIMAL_COMMA.fullmatch(cells[index]):
                            cells[index] = cells[index].replace(",", ".")
                    cells = [cells[index] if index >= 0 else "" for index in ours + own]
                if cells != header:
                    writer.writerow(cells)  # a bad row stays, for the reader to report
        except csv.Error as error:
            raise RffiError(f"{path}, line {header_line - 1 + reader.line_num}: {error}") from None
    return len(own)
