"""From a block of cells to frames: addresses, preambles, and features computed or stored."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset import cells
from rffi.dataset.copies import LANDMARK_COUNT, landmarks
from rffi.dataset.csv_text import column_key
from rffi.dataset.dataset import Dataset
from rffi.dataset.raw_rows import ADDRESS_KEY, Omission, RawRows, address_in_name
from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, PUBLISHED_SETS, feature_set

if TYPE_CHECKING:
    from rffi.features.base import FeatureSet

_WHOLE_NUMBER_COLUMNS = ("device_number", "sample_index")
_NUMBER_COLUMNS = (*_WHOLE_NUMBER_COLUMNS, "time_s", "snr_db", "rate_mbps")


@dataclass(frozen=True)
class Request:
    """What to take from each file."""

    feature_sets: tuple["FeatureSet", ...] = ()
    stored_features: bool = False
    keep_preambles: bool = True
    keep_unusable: bool = False
    """Keep rows whose features are not finite, such as a preamble of zeros."""


class FeaturesUnavailable(RffiError):
    """A file has neither the preambles nor the columns for what was asked."""

    def __init__(self, file: str, cause: str, addresses: set[str], stored_sets: list[str]) -> None:
        super().__init__(f"{file}: {cause}")
        self.file = file
        self.addresses = addresses
        self.stored_sets = stored_sets


def read_block(block: RawRows, request: Request) -> tuple[Dataset | None, list[Omission]]:
    """The block's good rows, if it has any, and what was left out."""
    if not len(next(iter(block.columns.values()), ())):
        return None, block.omissions({})
    addresses, faults = _addresses(block)
    preambles = np.empty((len(addresses), 0), np.complex64)
    marks = np.full((len(addresses), LANDMARK_COUNT), np.nan, np.float32)
    has_preambles = "preamble" in block.columns
    if has_preambles:
        preambles, preamble_faults = cells.read_preambles(block.columns["preamble"])
        marks, faults = landmarks(preambles), preamble_faults | faults

    stored = request.stored_features or not has_preambles
    if stored:
        _require_stored(block, request, {a for i, a in enumerate(addresses) if i not in faults})
        features = {}
        for wanted in request.feature_sets:
            features[wanted.name], stored_faults = _stored_features(block, wanted)
            faults = stored_faults | faults
    else:
        features = _computed_features(preambles, request.feature_sets)
    if not request.keep_unusable:
        for name, values in features.items():
            usable = feature_set(name).usable(values)
            cause = f"the `{name}` features are missing or not finite"
            faults = dict.fromkeys(np.flatnonzero(~usable).tolist(), cause) | faults

    table, unread = _table(block, addresses, stored, faults)
    omissions = block.omissions(faults) + unread
    if len(faults) == len(table):
        return None, omissions
    if not request.keep_preambles:
        preambles = preambles[:, :0].copy()
    frames = Dataset(table, preambles, features, marks)
    if faults:
        frames = frames.select(np.delete(np.arange(len(table)), list(faults)))
    return frames, omissions


def _addresses(block: RawRows) -> tuple[NDArray[np.object_], cells.Faults]:
    if ADDRESS_KEY in block.columns:
        return cells.read_addresses(block.columns[ADDRESS_KEY])
    in_name = address_in_name(block.file)
    if not in_name:
        raise RffiError(f"{block.file}: no `MAC_address` column, and no address in the file's name")
    rows = len(next(iter(block.columns.values())))
    return np.full(rows, in_name, object), {}


def _table(
    block: RawRows, addresses: NDArray, stored: bool, left_out: cells.Faults
) -> tuple[pd.DataFrame, list[Omission]]:
    """A cell that only describes a frame does not cost its row when it cannot be read."""
    columns = {"mac_address": addresses, "capture_id": _text(block, "capture_id", block.file)}
    unread = []
    for name in _NUMBER_COLUMNS:
        columns[name] = np.full(len(addresses), np.nan)
        if column := block.columns.get(column_key(name)):
            columns[name], faults = cells.read_numbers(column, name, block.decimal_comma)
            if rows := [row for row in faults if row not in left_out]:
                cause = f"{faults[rows[0]]}; taken as unknown"
                places = tuple(block.places()[rows].tolist())
                unread.append(Omission(block.file, cause, 0, places, block.unit))
    for name in _WHOLE_NUMBER_COLUMNS:
        unknown = ~(np.abs(columns[name]) < 2.0**63)
        whole = np.where(unknown, 0, columns[name]).astype(np.int64)
        columns[name] = pd.arrays.IntegerArray(whole, unknown)
    columns["file"] = block.file
    columns["kalman"] = _text(block, "kalman", "") if stored else ""
    return pd.DataFrame(columns), unread


def _text(block: RawRows, name: str, default: str) -> NDArray[np.object_] | str:
    if column := block.columns.get(column_key(name)):
        text = cells.read_text(column)
        return np.where(text == "", default, text)
    return default


def _computed_features(
    preambles: NDArray[np.complex64], feature_sets: tuple["FeatureSet", ...]
) -> dict[str, pd.DataFrame]:
    """A set that is part of a wider one takes its columns from there."""
    computed: dict[str, pd.DataFrame] = {}
    for wanted in sorted(feature_sets, key=lambda wanted: -len(wanted.columns)):
        columns = list(wanted.columns)
        wider = [computed[label] for label in wanted.served_by() & computed.keys()]
        if wider and set(columns) <= set(wider[0]):
            computed[wanted.label()] = wider[0][columns]
        else:
            computed[wanted.label()] = wanted.measure(preambles)
    return {wanted.name: computed[wanted.label()] for wanted in feature_sets}


def _stored_features(block: RawRows, wanted: "FeatureSet") -> tuple[pd.DataFrame, cells.Faults]:
    values: dict[str, NDArray] = {}
    faults: cells.Faults = {}
    for name in wanted.columns:
        column = block.columns[column_key(name)]
        values[name], column_faults = cells.read_numbers(column, name, block.decimal_comma)
        faults = column_faults | faults
    return pd.DataFrame(values), faults


def _require_stored(block: RawRows, request: Request, addresses: set[str]) -> None:
    causes = [_why_not_stored(block, wanted) for wanted in request.feature_sets]
    if request.feature_sets and not any(causes):
        return
    held = [name for name in FEATURE_SETS if not _why_not_stored(block, feature_set(name))]
    parts = ["no `preamble` column"] * ("preamble" not in block.columns)
    parts += [cause for cause in causes if cause][:1]
    advice = f"; it holds the features {' and '.join(held)}" if held else ""
    raise FeaturesUnavailable(block.file, ", and ".join(parts) + advice, addresses, held)


def _why_not_stored(block: RawRows, wanted: "FeatureSet") -> str | None:
    missing = [name for name in wanted.columns if column_key(name) not in block.columns]
    if missing:
        return f"no column `{missing[0]}` of the `{wanted.name}` features"
    if "featureset" in block.columns:
        for label in set(cells.read_text(block.columns["featureset"])) - {""}:
            if label not in wanted.served_by():
                return f"its columns are {label!r} features, not {wanted.label()!r}"
        return None
    if wanted.name not in PUBLISHED_SETS:
        return f"no `feature_set` column to give the version of its `{wanted.name}` features"

    # The published sets share their names. Only in smorffi-v1 are the two symbols' `iqi` equal.
    first, second = (
        cells.read_numbers(block.columns[key], key, block.decimal_comma)[0]
        for key in ("iqi1", "iqi2")
    )
    is_v1 = np.isclose(first, second, rtol=1e-5).mean() > 0.5
    if wanted.name != "smorffi-v1":
        return "its columns follow the `smorffi-v1` definitions" if is_v1 else None
    is_paper = "fracdimension" in block.columns and not is_v1
    return "its columns follow the `paper` definitions" if is_paper else None
