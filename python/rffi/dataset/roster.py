"""The roster: a CSV list of the devices to record.

Only the address is needed, and the columns may come in any order. One headed `device` or `id` holds
numbers or names, whichever its cells are. `ssid` has a bar between networks. With no header, a
number left of the address is the device's number, and the first text is its name. A number right of
the address is ignored, so that SMoRFFI's `address,count` file serves as a roster.

A device keeps the number that its file has, and a roster that gives it another is refused. Devices
without a number are numbered in the order in which they are listed, or else first heard.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from rffi.address import is_address, parse_address
from rffi.dataset.csv_text import NOT_UTF8, UNDECODED, Row, column_key, read_rows
from rffi.errors import RffiError
from rffi.ssid import LONGEST_SSID_BYTES, SEPARATOR, ssid_bytes

MOST_DEVICES = 100_000
LONGEST_NAME = 200

_ADDRESS_HEADING = re.compile(
    r"(device|wifi|transmitter)?(bssid|mac|macaddr|macaddress|addr|address)(es)?"
)
_NUMBER_HEADING = re.compile(r"(device)?(number|num|no|nr)")
_LOOSE_NUMBER_HEADING = re.compile(r"(device)?(id|index)?")
_NAME_HEADING = re.compile(r"(device|host)?(name|label)")
_SSID_HEADING = re.compile(r"e?ssids?")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|\d+$)")
"""But not a spreadsheet's #REF!, nor a device's #7."""
_MAYBE_THOUSANDS = re.compile(r"[.,]\d{3}$")
_MISTYPED_ADDRESS = re.compile(r"\w{1,3}([:_-]\w{1,3}){3,}")


@dataclass(frozen=True)
class RosterEntry:
    address: str
    number: int | None
    name: str
    place: str
    """The file and line, for messages."""
    ssids: tuple[bytes, ...] = ()
    """That the address may announce, without being enrolled."""


@dataclass(frozen=True)
class _Columns:
    address: int
    number: int | None
    name: int | None
    ssid: int | None = None


def read_roster(path: Path) -> list[RosterEntry]:
    """The devices in their order. An address that stands twice counts once."""
    rows = [row for row in read_rows(path) if not _is_comment(row)]
    columns, body = _find_columns(rows, path)
    if not body:
        raise RffiError(f"{path}: lists no device")
    if len(body) > MOST_DEVICES:
        raise RffiError(f"{path}: lists more than the limit of {MOST_DEVICES:,} devices")
    entries: dict[str, RosterEntry] = {}
    for row in body:
        entry = _read_entry(row, columns, f"{path}, line {row.line}")
        earlier = entries.setdefault(entry.address, entry)
        if entry.number not in (None, earlier.number):
            raise RffiError(f"{entry.place}: {entry.address} stands above with another number")
        ssids = tuple(dict.fromkeys(earlier.ssids + entry.ssids))
        entries[entry.address] = replace(earlier, ssids=ssids)
    return list(entries.values())


def _is_comment(row: Row) -> bool:
    """A lone `#` heads a column of numbers, and `# address,name` is NumPy's way with a header."""
    headings = (_ADDRESS_HEADING.fullmatch(column_key(cell)) for cell in row.cells)
    return bool(_COMMENT.match(row.cells[0])) and not any(headings)


def _find_columns(rows: list[Row], path: Path) -> tuple[_Columns, list[Row]]:
    """The columns and the rows below the header, or from the first address if there is none."""
    for at, row in enumerate(rows):
        keys = [column_key(cell) for cell in row.cells]
        address = next((n for n, cell in enumerate(row.cells) if _resembles_address(cell)), None)
        if address is not None:
            above = [column_key(cell) for cell in rows[at - 1].cells] if at else []
            if any(
                _find(h, above) is not None for h in (_NAME_HEADING, _NUMBER_HEADING, _SSID_HEADING)
            ):
                return _columns_of_header(address, rows[at - 1], rows[at:]), rows[at:]
            return _columns_without_header(address, rows[at:]), rows[at:]
        if (address := _find(_ADDRESS_HEADING, keys)) is not None and _is_header(rows, at):
            return _columns_of_header(address, row, rows[at + 1 :]), rows[at + 1 :]
    raise RffiError(f"{path}: no MAC address, such as 24:d7:eb:38:c7:e8, was found in it")


def _is_header(rows: list[Row], at: int) -> bool:
    """A title such as "MAC addresses" may stand above the real header."""
    keys_below = [column_key(cell) for row in rows[at + 1 : at + 2] for cell in row.cells]
    return _find(_ADDRESS_HEADING, keys_below) is None


def _columns_of_header(address: int, header: Row, body: list[Row]) -> _Columns:
    keys = [column_key(cell) if cell != "#" else "number" for cell in header.cells]
    number, name = _find(_NUMBER_HEADING, keys), _find(_NAME_HEADING, keys)
    for column, key in enumerate(keys):
        if key and _LOOSE_NUMBER_HEADING.fullmatch(key):  # "Device" or "ID" may head either.
            if not _holds_numbers(column, body):
                name = column if name is None else name
            elif number is None:
                number = column
    return _Columns(address, number, name, _find(_SSID_HEADING, keys))


def _columns_without_header(address: int, body: list[Row]) -> _Columns:
    """Numbers left of the address are device numbers. Right of it they are SMoRFFI's counts."""
    others = [column for column in range(len(body[0].cells)) if column != address]
    filled = [column for column in others if _cell(body[0], column)]
    numeric = [column for column in filled if _holds_numbers(column, body)]
    number = next((column for column in numeric if column < address), None)
    return _Columns(address, number, next((c for c in filled if c not in numeric), None))


def _read_entry(row: Row, columns: _Columns, place: str) -> RosterEntry:
    try:
        address = parse_address(_cell(row, columns.address))
    except RffiError as error:
        raise RffiError(f"{place}: {error}") from None
    number_text = _cell(row, columns.number)
    number = _whole_number(number_text)
    if number_text and number is None:
        raise RffiError(f"{place}: the device number {number_text[:40]!r} is not a whole number")
    name, ssids = " ".join(_cell(row, columns.name).split()), _cell(row, columns.ssid)
    if UNDECODED in name + ssids:
        raise RffiError(f"{place}: {NOT_UTF8}")
    name = "".join(filter(str.isprintable, name[:LONGEST_NAME]))
    return RosterEntry(address, number, name, place, _read_ssids(ssids, place))


def _read_ssids(cell: str, place: str) -> tuple[bytes, ...]:
    ssids = tuple(ssid_bytes(text.strip()) for text in cell.split(SEPARATOR) if text.strip())
    if max(map(len, ssids), default=0) > LONGEST_SSID_BYTES:
        limit = f"an SSID has at most {LONGEST_SSID_BYTES} bytes"
        raise RffiError(f"{place}: {limit}; put {SEPARATOR} between several")
    return ssids


def _resembles_address(cell: str) -> bool:
    """A mistyped first address must be reported, not passed over as a title."""
    return is_address(cell) or bool(_MISTYPED_ADDRESS.fullmatch(cell))


def _holds_numbers(column: int, body: list[Row]) -> bool:
    return any(_whole_number(_cell(row, column)) is not None for row in body)


def _whole_number(text: str) -> int | None:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    fits = 0 <= value < 1e9 and value.is_integer() and not _MAYBE_THOUSANDS.search(text)
    return int(value) if fits else None


def _find(heading: re.Pattern[str], keys: list[str]) -> int | None:
    return next((column for column, key in enumerate(keys) if heading.fullmatch(key)), None)


def _cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""
