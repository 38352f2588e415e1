"""Finding rescaled or converted copies of frames, so that a split can keep them together.

A copy shares its original's noise, and differs only by what rounding added. Two frames differ by
the noise of both. So two rows are copies if they lie closer than chance would bring two frames.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from rffi.dataset.columns import MEASUREMENTS, NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset

_CHANCE = 1e-4
"""That a device has two frames which are taken for copies."""
_SORTS = 5
_MOST_FEATURES = 16
_FEATURE_ROUNDING = 1e-4  # of a column's typical size
_ASSUMED_SNR_DB = 45  # Too high a guess only misses the coarser copies.
_ROUNDING_MARGIN = 1.5  # The SNR misses rounding errors that repeat with the signal.
_SIGMA_PER_DEVIATION = 1.48
_ERROR_COLUMNS = {
    column.name.replace("_error", ""): column.name
    for column in MEASUREMENTS
    if column.name.startswith(("frame_cfo_error", "clock_error", "frame_transient"))
    and "_error" in column.name
}


def original_rows(dataset: Dataset) -> NDArray[np.intp]:
    """For each row, the first row of its device that holds the same frame, or a copy of it."""
    table, rows = dataset.table, np.arange(len(dataset))
    if not dataset.landmarks.size:
        return rows
    places = pd.DataFrame(
        {
            "device": pd.factorize(table["label"])[0],
            "capture": pd.factorize(table["capture_id"])[0],
            "index": table["sample_index"].to_numpy(float, na_value=np.nan),
        }
    )
    pairs = [np.stack([rows, rows])]
    for wanted, marks, variances in _marks(dataset):
        kept = wanted & np.isfinite(marks + variances).all(axis=1) & (variances > 0).all(axis=1)
        found = _close_pairs(places[kept], marks[kept], variances[kept])
        pairs += [rows[kept][pair] for pair in found]
    links = np.hstack(pairs)
    graph = sparse.coo_matrix((np.ones(links.shape[1]), tuple(links)))
    groups = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def _marks(dataset: Dataset) -> Iterator[tuple[NDArray[np.bool_], NDArray, NDArray]]:
    """For each kind of row: which they are, numbers that no gain changes, and their noise."""
    table, samples = dataset.table, dataset.landmarks
    is_dsss = (table["format"] == NO_PREAMBLE_FORMAT).to_numpy(bool)
    with np.errstate(all="ignore"):
        marks = samples / np.hypot.reduce(samples, axis=1, keepdims=True)
        snr = 10 ** (table["snr_db"].fillna(_ASSUMED_SNR_DB).to_numpy(np.float32)[:, None] / 10)
    yield ~is_dsss, marks, _ROUNDING_MARGIN / (1 + snr) / samples.shape[1]
    if is_dsss.any():
        values = table.reindex(columns=list(_ERROR_COLUMNS)).where(pd.Series(is_dsss), axis=0)
        errors = table.reindex(columns=list(_ERROR_COLUMNS.values())).to_numpy(float)
        # A stated error also covers biases, which all of a device's frames share.
        deviations = (values - values.groupby(table["label"]).transform("median")).abs()
        spreads = _SIGMA_PER_DEVIATION * deviations.groupby(table["label"]).transform("median")
        noise = np.clip(spreads.to_numpy(float), errors / 100, errors)
        yield is_dsss, values.to_numpy(float), noise**2
    if np.isnan(samples[~is_dsss, 0]).any() and dataset.features:  # files without preambles
        features = next(iter(dataset.features.values())).dropna(axis=1, how="all")
        values = np.nan_to_num(features.iloc[:, :_MOST_FEATURES].to_numpy(float))
        sizes = np.median(np.abs(values[~is_dsss]), axis=0) + np.finfo(np.float32).tiny
        yield ~is_dsss, values, np.broadcast_to((_FEATURE_ROUNDING * sizes) ** 2, values.shape)


def _close_pairs(places: pd.DataFrame, marks: NDArray, variances: NDArray) -> Iterator[NDArray]:
    """Those of `_neighbours` that are too close for chance.

    Frames at the same sample of two captures have few rivals, and pool their evidence.
    """

    def distances(a: NDArray, b: NDArray) -> NDArray:
        return np.mean((marks[a] - marks[b]) ** 2 / np.maximum(variances[a], variances[b]), axis=1)

    device, capture = places["device"].to_numpy(), places["capture"].to_numpy()
    limits = _limit(marks.shape[1], np.bincount(device))
    for pairs in _neighbours(device, marks):
        yield pairs[:, distances(*pairs) < limits[device[pairs[0]]]]

    spot = places.groupby(["device", "index"]).ngroup().fillna(-1).to_numpy(np.intp, copy=True)
    rivals = np.bincount(spot + 1)[spot + 1]
    # Earlier releases gave triggered recordings one id. Their neighbours are close by selection.
    spot[pd.Series(spot).groupby([spot, capture]).transform("size") > 2] = -1
    for pairs in _neighbours(spot, marks):
        pools = [device[pairs[0]], *np.sort(capture[pairs], axis=0)]
        pooled = pd.Series(distances(*pairs)).groupby(pools)
        limits = _limit(marks.shape[1] * pooled.transform("size").to_numpy(), rivals[pairs[0]])
        yield pairs[:, pooled.transform("median").to_numpy() < limits]


def _neighbours(groups: NDArray[np.intp], marks: NDArray) -> Iterator[NDArray[np.intp]]:
    """Pairs within each group but -1. A third row may part two copies, but not under every mark."""
    rows = np.flatnonzero((groups >= 0) & pd.Series(groups).duplicated(keep=False))
    for mark in marks.T[:_SORTS]:
        order = rows[np.lexsort((mark[rows], groups[rows]))]
        yield np.stack([order[:-1], order[1:]])[:, np.diff(groups[order]) == 0]


def _limit(degrees: NDArray | int, frames: NDArray) -> NDArray:
    """The mean square distance that no pair among so many frames gets under by its noise.

    It is chi-squared, with a mean of 2 at equal noise. A copy's is never over 1.
    """
    chi_squared = 2 * special.gammaincinv(degrees / 2, _CHANCE / np.maximum(frames, 1) ** 2)
    return np.minimum(2 * chi_squared / degrees, 1)
