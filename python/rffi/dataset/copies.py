"""Finding frames that stand twice, so that none can be both training and test data.

A copy that went through another program has been printed again, often with fewer digits, and
one from a converted recording has another scale and coarser steps. So copies are near each other
rather than equal.
"""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.columns import CAPTURE_ID_LENGTH, NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset
from rffi.dataset.likeness import MARK_COLUMNS, copy_distance, measured_distance, unit_power

LANDMARK_COUNT = 16
_LANDMARK_SAMPLES = slice(21, None, 37)
_SAMPLE_TOLERANCE = 3e-4  # of all landmarks' magnitude: 66 dB down, far below any radio's noise
_FEATURE_TOLERANCE = 1e-5  # of a column's typical size
_MEASURED_TOLERANCE = 0.01  # of a measurement's typical error
_SORTS = 6


def landmarks(preambles: NDArray[np.complex64]) -> NDArray[np.float32]:
    return np.ascontiguousarray(preambles[:, _LANDMARK_SAMPLES]).view(np.float32)


def first_occurrences(dataset: Dataset) -> NDArray[np.intp]:
    """For each row, the position of the first row with the same device and frame."""
    first = np.arange(len(dataset))
    is_dsss = (dataset.table["format"] == NO_PREAMBLE_FORMAT).to_numpy(bool)
    device = pd.factorize(dataset.table["label"])[0]
    if not is_dsss.all():
        rows = np.flatnonzero(~is_dsss)
        _link_alike(first, device, rows, *_marks(dataset, rows))
    if is_dsss.any():
        measured = _measured(dataset.table, slice(None))
        if len(rows := np.flatnonzero(is_dsss & np.isfinite(measured).all(axis=1))):
            marks, errors = np.hsplit(measured, 2)
            tolerances = _MEASURED_TOLERANCE * np.median(errors[rows], axis=0)
            _link_alike(first, device, rows, marks, tolerances)
    earlier, later = _converted_pairs(dataset, device, is_dsss)
    np.minimum.at(first, later, earlier)
    while (first != first[first]).any():
        first = first[first]
    return first


def without_repeats(dataset: Dataset) -> Dataset:
    repeats = first_occurrences(dataset) != np.arange(len(dataset))
    return dataset.without(repeats, "they repeat earlier rows")


def with_capture_ids(dataset: Dataset) -> Dataset:
    """Rows that name no capture get one for each file, receiver, frequency and day.

    It comes from the first such frame, so it is the same wherever the file lies.
    """
    table = dataset.table
    nameless = np.flatnonzero(table["capture_id"] == "")
    if not len(nameless):
        return dataset
    keys = [name for name in ("file", "receiver", "frequency_hz", "day") if name in table]
    groups = table[keys].iloc[nameless].groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    firsts = nameless[np.unique(groups, return_index=True)[1]]
    features = [values.iloc[firsts] for values in dataset.features.values()]
    ids = []
    for frame in np.hstack([dataset.landmarks[firsts], *features[:1]]):
        known = frame[LANDMARK_COUNT:] if np.isnan(frame[0]) else frame[:LANDMARK_COUNT]
        digest = hashlib.sha256(known.astype("<f4").tobytes()).hexdigest()
        ids.append(f"f{digest}"[:CAPTURE_ID_LENGTH])
    table = table.copy(deep=False)
    capture_ids = table["capture_id"].to_numpy(object, copy=True)
    capture_ids[nameless] = np.array(ids, object)[groups]
    table["capture_id"] = capture_ids
    return replace(dataset, table=table)


def without_copies(dataset: Dataset) -> Dataset:
    """Without frames that another file or capture has, or that stand twice at one `sample_index`.

    Captures that share most of their frames are one.
    """
    labels = dataset.table["label"]
    has_preamble = ~np.isnan(dataset.landmarks[:, 0])
    bare = ~has_preamble & (dataset.table["format"] != NO_PREAMBLE_FORMAT).to_numpy(bool)
    if bare.any():
        # Filtered features no longer resemble the frames that they came from.
        dataset = dataset.without(
            bare & labels.isin(labels[has_preamble].unique()).to_numpy(),
            "they have no preambles, and may repeat the device's frames in another file",
        )
    table = dataset.table
    capture, names = pd.factorize(table["capture_id"])
    origin = pd.factorize(pd.factorize(table["file"])[0] * len(names) + capture)[0]
    index = table["sample_index"].to_numpy(float, na_value=np.nan)
    places = pd.DataFrame({"label": pd.factorize(table["label"])[0], "index": index})
    has_one_origin = pd.Series(origin).groupby(places["label"]).nunique().max() == 1
    if has_one_origin and not places.dropna().duplicated().any():
        return dataset
    first = first_occurrences(dataset)
    if "frame_cfo_hz" in table:  # A recording that was captured again may now give more columns.
        first = table["frame_cfo_hz"].isna().groupby(first).idxmin().reindex(first).to_numpy()
    is_copy = origin != origin[first]
    is_copy |= places.assign(first=first, origin=origin).duplicated().to_numpy() & ~np.isnan(index)
    shared = pd.DataFrame({"copy": capture, "of": capture[first]})[capture != capture[first]]
    merged, sizes = np.arange(len(names)), np.bincount(capture)
    for (copy, original), rows in shared.value_counts().sort_index().items():
        if 2 * rows > min(sizes[copy], sizes[original]):
            merged[copy] = merged[original]
    if not shared.empty:
        table = table.copy(deep=False)
        table["capture_id"] = names.take(merged[capture])
    return replace(dataset, table=table).without(is_copy, "other rows have the same frames")


def _marks(dataset: Dataset, rows: NDArray) -> tuple[NDArray, NDArray]:
    """What these OFDM frames are known by, and how far a copy's marks may be off."""
    if not np.isnan(dataset.landmarks[rows, 0]).any():
        return unit_power(dataset.landmarks), np.full(LANDMARK_COUNT, _SAMPLE_TOLERANCE)
    marks = np.nan_to_num(next(iter(dataset.features.values())).to_numpy(), posinf=0, neginf=0)
    return marks, _FEATURE_TOLERANCE * np.median(np.abs(marks), axis=0)


def _measured(table: pd.DataFrame, rows: NDArray | slice) -> NDArray[np.float32]:
    return table.iloc[rows].reindex(columns=MARK_COLUMNS).to_numpy(np.float32)


def _link_alike(
    first: NDArray, device: NDArray, distinct: NDArray, marks: NDArray, tolerances: NDArray
) -> None:
    """Sorting by one mark makes copies neighbours unless a third row falls between them, which
    will not happen under each of several marks."""
    for mark in marks.T[:_SORTS]:
        order = distinct[np.lexsort((mark[distinct], device[distinct]))]
        near = np.flatnonzero(np.diff(device[order]) == 0)
        for other, tolerance in zip(marks.T[::-1], tolerances[::-1], strict=True):
            near = near[np.abs(other[order[near + 1]] - other[order[near]]) <= tolerance]
        starts = np.ones(len(order), bool)
        starts[near + 1] = False
        distinct = np.minimum.reduceat(order, np.flatnonzero(starts))
        first[order] = distinct[np.cumsum(starts) - 1]


def _converted_pairs(
    dataset: Dataset, device: NDArray, is_dsss: NDArray
) -> tuple[NDArray, NDArray]:
    """Frames at the same sample of two captures, if those frames as a whole share their noise."""
    table = dataset.table
    index = table["sample_index"].to_numpy(float, na_value=np.nan)
    capture = pd.factorize(table["capture_id"])[0]
    order = np.lexsort((capture, index, device))
    meets = (np.diff(index[order]) == 0) & (np.diff(device[order]) == 0)
    earlier, later = order[:-1][meets], order[1:][meets]
    same_id = capture[earlier] == capture[later]
    snr_db = table["snr_db"].to_numpy()
    distance = copy_distance(
        dataset.landmarks[earlier],
        dataset.landmarks[later],
        np.minimum(snr_db[earlier], snr_db[later]),
        same_id,
    )
    bare = is_dsss[earlier] & is_dsss[later]
    distance[bare] = measured_distance(
        _measured(table, earlier[bare]), _measured(table, later[bare])
    )
    usual = pd.Series(distance).groupby([capture[earlier], capture[later]]).transform("median")
    copies = (usual.to_numpy() < 1) | (same_id & bare & np.isnan(distance))
    return earlier[copies], later[copies]
