"""From a batch of cells to the columns of `Dataset.table`."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rffi.dataset import cells
from rffi.dataset.columns import COLUMNS, MEASUREMENTS, Column
from rffi.dataset.csv_text import NOT_UTF8, UNDECODED, column_key
from rffi.dataset.header import (
    ADDRESS_KEY,
    address_in_name,
    as_label,
    header_keys,
    is_plain_address,
)
from rffi.dataset.raw_rows import RawRows
from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, feature_set
from rffi.features.published import PAPER_FILE_COLUMNS
from rffi.words import path_text

TABLE_COLUMNS = (*(column.name for column in COLUMNS), "file", "kalman")
"""Any others are the user's own."""

_OUR_KEYS = {*map(column_key, TABLE_COLUMNS), "featureset"} - {"file"}
_PAPER_KEYS = set(map(column_key, PAPER_FILE_COLUMNS))
_NOBODYS_KEY = re.compile(r"(iq)?preamble|(mag|phase)errorvec\d|(unnamed\d+|indexlevel\d+)?")
_MEASUREMENT_NAMES = {column.name for column in MEASUREMENTS}
_LOWEST_FREQUENCY_HZ = 1e7


def read_facts(batch: RawRows) -> tuple[dict[str, Any], cells.Faults, list[cells.Faults]]:
    """The columns, the rows that have no device, and for each column its unreadable cells."""
    facts: dict[str, Any] = {}
    unread = []
    for column in COLUMNS:
        if column.type is str:
            facts[column.name] = read_text(batch, column.key)
        elif column.key in batch.columns or column.name not in _MEASUREMENT_NAMES:
            facts[column.name], faults = _read_numbers(batch, column)
            unread.append({row: f"{cause}; taken as unknown" for row, cause in faults.items()})
    facts["file"] = batch.file_of_each()
    facts["kalman"] = read_text(batch, "kalman")
    facts["format"] = _respelled(facts["format"], str.lower)
    labels = _respelled(facts["label"], as_label)
    facts["mac_address"], faults = _addresses(batch, facts["file"], labels)
    facts["label"] = np.where(labels == "", facts["mac_address"], labels)
    for key, name in own_columns(batch.names).items():
        if key in batch.columns:
            facts[name] = _own_values(batch, key)
            unread.append(_undecoded(batch, key, f"{name} is {NOT_UTF8}"))
    return facts, faults | _undecoded(batch, "label", f"the label is {NOT_UTF8}"), unread


def _undecoded(batch: RawRows, key: str, cause: str) -> cells.Faults:
    column = batch.columns.get(key)
    if column is None or not pa.types.is_string(column.type):
        return {}
    return dict.fromkeys(
        pc.indices_nonzero(pc.match_substring(column, UNDECODED)).to_pylist(), cause
    )


def read_text(batch: RawRows, key: str) -> NDArray[np.object_]:
    if key not in batch.columns:
        return np.full(len(batch), "", object)
    return cells.read_text(batch.columns[key])


@lru_cache(maxsize=64)
def own_columns(names: tuple[str, ...]) -> dict[str, str]:
    """By key, the columns that are no fact, feature or vector of ours, nor pandas's index."""
    keys, ours = header_keys(names), _OUR_KEYS
    if "shortfreq" in keys:
        ours = ours | _PAPER_KEYS
    if "featureset" in keys:
        ours = ours | feature_keys()
    return {
        key: "own_file" if name == "file" else name
        for key, name in zip(keys, names, strict=True)
        if key not in ours and not _NOBODYS_KEY.fullmatch(key)
    }


@cache
def feature_keys() -> set[str]:
    """In a feature file, no user's column can have one of these."""
    return {column_key(c) for name in FEATURE_SETS for c in feature_set(name).columns}


def with_settled_types(table: pd.DataFrame) -> pd.DataFrame:
    """Once all rows are known: drop measurements that none has, and find the users' numbers."""
    table = table.drop(columns=[n for n in _MEASUREMENT_NAMES & {*table} if table[n].isna().all()])
    for name in table.columns.difference(TABLE_COLUMNS):
        if not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = _as_numbers_if_all_are(table[name])
    return table


def _as_numbers_if_all_are(column: pd.Series) -> pd.Series:
    """`007` is a name, and so is a whole number that a float would round."""
    column = column.astype(str)
    text = pa.array(column, pa.string())
    if pc.any(pc.match_substring_regex(text, r"^[-+]?(0[\dxX]|\d{19,}$)")).as_py():
        return column
    text = pc.if_else(pc.equal(text, ""), None, text)
    for kind in (pa.int64(), pa.float64()):
        try:
            values = text.cast(kind)
        except pa.ArrowInvalid:
            continue
        return _as_series(values)
    return column


def _as_series(numbers: pa.Array) -> pd.Series:
    """Whole numbers stay whole where some are missing."""
    if pa.types.is_integer(numbers.type) and numbers.type != pa.uint64():
        numbers = numbers.cast(pa.int64())
    return numbers.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def _own_values(batch: RawRows, key: str) -> Any:
    """Text, unless the format has numbers."""
    column = batch.columns[key]
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return _as_series(column)
    if pa.types.is_boolean(column.type):
        return column.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    if batch.decimal_comma:
        column = pc.replace_substring_regex(column, r"^([-+]?\d+),(\d+([eE][-+]?\d+)?)$", r"\1.\2")
    return cells.read_text(column)


def _read_numbers(batch: RawRows, column: Column) -> tuple[Any, cells.Faults]:
    values, faults = np.full(len(batch), np.nan), cells.Faults()
    if column.key in batch.columns:
        raw = batch.columns[column.key]
        values, faults = cells.read_numbers(raw, column.name, batch.decimal_comma)
    if column.name == "frequency_hz":  # Crystals are judged by it, so a wrong unit accuses radios.
        is_wrong = (values != 0) & (values < _LOWEST_FREQUENCY_HZ)
        cause = "frequency_hz must be in hertz, such as 2437e6 for channel 6"
        faults |= dict.fromkeys(np.flatnonzero(is_wrong).tolist(), cause)
        values = np.where(is_wrong, np.nan, values)
    if column.type is np.int64:
        unknown = ~(np.abs(values) < 2.0**63)
        return pd.arrays.IntegerArray(
            np.where(unknown, 0, values).astype(np.int64), unknown
        ), faults
    with np.errstate(over="ignore"):
        return values.astype(np.float32 if column.name in _MEASUREMENT_NAMES else float), faults


def _addresses(
    batch: RawRows, files: NDArray[np.object_], labels: NDArray[np.object_]
) -> tuple[NDArray[np.object_], cells.Faults]:
    """A row that has a label needs no address. Without their column, a label may be one."""
    if ADDRESS_KEY in batch.columns:
        addresses, faults = cells.read_addresses(batch.columns[ADDRESS_KEY])
        addresses[list(faults)] = ""
        return addresses, {row: cause for row, cause in faults.items() if not labels[row]}
    in_name = {path_text(file): address_in_name(file) or "" for file in batch.files.values()}
    addresses = np.array(list(map(in_name.__getitem__, files)), object)
    in_label = _respelled(labels, lambda label: label if is_plain_address(label) else "")
    addresses = np.where(in_label == "", addresses, in_label)
    nameless = np.flatnonzero((addresses == "") & (labels == "")).tolist()
    if nameless and "label" not in batch.columns:
        raise RffiError(
            f"{files[nameless[0]]}: no `MAC_address` column, no `label` column, "
            "and no address in the file's name"
        )
    return addresses, dict.fromkeys(nameless, "the label is empty")


def _respelled(texts: NDArray[np.object_], spell: Callable[[str], str]) -> NDArray[np.object_]:
    codes, distinct = pd.factorize(texts)
    return np.array(list(map(spell, distinct)), object)[codes]
