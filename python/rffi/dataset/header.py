"""What a file's header, and its name, say of its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from rffi.address import is_address, parse_address
from rffi.dataset import limits
from rffi.dataset.csv_text import as_typed, column_key
from rffi.errors import RffiError

ADDRESS_KEY = "macaddress"
_ADDRESS_ALIASES = ("mac", "macaddr", "address")
_TELLING_KEYS = {"preamble", "featureset", "shortfreq"}
_KEYS_WITHOUT_PREAMBLE = {"devicenumber", "format", "captureid"}
_ADDRESS_IN_NAME = re.compile(
    r"(?<![0-9a-z])[0-9a-f]{2}([:_-])([0-9a-f]{2}\1){4}[0-9a-f]{2}(?![0-9a-z])"
)


@lru_cache(maxsize=64)
def is_dataset_header(names: tuple[str, ...]) -> bool:
    """Frame logs, rosters and predictions have addresses too, but no preamble or feature."""
    keys = set(map(column_key, names))
    return not _TELLING_KEYS.isdisjoint(keys) or keys >= _KEYS_WITHOUT_PREAMBLE


@lru_cache(maxsize=64)
def header_keys(names: tuple[str, ...]) -> tuple[str, ...]:
    keys = [column_key(name) for name in names]
    if ADDRESS_KEY not in keys:
        # One published file has its address where the column's name should stand.
        for index, name in enumerate(names):
            if keys[index] in _ADDRESS_ALIASES or is_address(name):
                keys[index] = ADDRESS_KEY
                break
    return tuple(keys)


@lru_cache(maxsize=64)
def checked_names(cells: tuple[str, ...]) -> tuple[str, ...]:
    names = cells[: max(i for i, name in enumerate(cells) if name) + 1]
    if len(names) > limits.MAX_COLUMNS:
        raise RffiError(f"more than the limit of {limits.MAX_COLUMNS:,} columns")
    for key, count in Counter(header_keys(names)).items():
        if key and count > 1:
            raise RffiError(f"{count} columns are called {key!r}")
    return names


def address_in_name(file: str) -> str | None:
    found = _ADDRESS_IN_NAME.search(PurePath(file).name.lower())
    return parse_address(found[0]) if found else None


def is_plain_address(label: str) -> bool:
    """Twelve digits in a row may as well be a serial number."""
    return len(label) == 17 and is_address(label)


def as_label(text: str) -> str:
    """The one spelling in which a label is written and read back."""
    label = " ".join(text.splitlines()).strip().encode(errors="backslashreplace").decode()
    return parse_address(label) if is_plain_address(label) else label


def claimed_label(names: tuple[str, ...], cells: Sequence[str], file: str) -> str:
    """The device of one row, or "" if it has none."""
    row = dict(zip(header_keys(names), cells, strict=False))
    if label := row.get("label"):
        return as_label(as_typed(label))
    try:
        return parse_address(row.get(ADDRESS_KEY, ""))
    except RffiError:
        return address_in_name(file) or ""
