"""Rows that are the very same frame, as where a dataset and its export are loaded together."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.columns import NO_PREAMBLE_FORMAT, STAND_INS_FOR_SAMPLES
from rffi.dataset.dataset import Dataset
from rffi.layouts.wisig import EQUALISED
from rffi.preamble import WINDOW_SAMPLES

DIGEST = "digest of the samples"
"""A column that lasts until all rows are read, since their preambles may not. 0 if unknown."""
_WEIGHTS = np.random.default_rng(0).integers(2**63, size=2 * WINDOW_SAMPLES) | 1


def digests(preambles: NDArray[np.complex64], facts: Mapping[str, NDArray]) -> NDArray[np.int64]:
    found = np.zeros(len(preambles), np.int64)
    if preambles.size:
        words = preambles.view(np.uint32)
        found = np.einsum("ij,j", words, np.resize(_WEIGHTS, words.shape[1]))
    if (is_dsss := facts["format"] == NO_PREAMBLE_FORMAT).any():
        values = pd.DataFrame({name: facts.get(name, np.nan) for name in STAND_INS_FOR_SAMPLES})
        hashes = pd.util.hash_pandas_object(values, index=False).to_numpy().view(np.int64)
        found = np.where(is_dsss, hashes * values.notna().all(axis=1).to_numpy(), found)
    return found


def without_equalised_copies(dataset: Dataset) -> Dataset:
    """WiSig's full set holds each frame twice, and the two must not meet across a split."""
    table = dataset.table
    if EQUALISED not in table:
        return dataset
    is_equalised = table[EQUALISED].notna()
    keys = [table[name] for name in ("label", "receiver", "day") if name in table]
    is_alone = is_equalised.groupby(keys, dropna=False).transform("all")
    cause = "they are equalised copies of frames in other files"
    return dataset.without((is_equalised & ~is_alone).to_numpy(bool), cause)


def without_copies(dataset: Dataset) -> Dataset:
    """Of equal frames the first stays, unless only a later one has whole-frame measurements.

    Equal frames at different samples of one file all stay: a test signal may repeat exactly.
    """
    table = dataset.table
    dataset = replace(dataset, table=table.drop(columns=DIGEST))
    is_dsss = table["format"] == NO_PREAMBLE_FORMAT
    rows = table[(table[DIGEST] != 0) & (is_dsss | table[DIGEST].duplicated(keep=False))]
    if "frame_cfo_hz" in rows:
        rows = rows.sort_values("frame_cfo_hz", key=pd.isna, kind="stable")

    # A row without an id, as earlier releases wrote, takes that of a row with the same samples.
    ids = rows["frame_id"].mask(rows["frame_id"] == "")
    ids = ids.mask(ids.isna(), ids.groupby(rows[DIGEST]).transform("first"))
    samples = rows[DIGEST].mask(is_dsss[rows.index] & ids.notna(), 0)
    frames = rows.groupby([rows["label"], samples, ids], dropna=False).ngroup()
    rows = rows[["file", "sample_index"]].assign(frame=frames)
    is_twice = rows.duplicated() & rows["sample_index"].notna()
    rows = rows.assign(turn=rows[~is_twice].groupby(["file", "frame"]).cumcount())
    is_copy = is_twice | rows.duplicated(["frame", "turn"])
    return dataset.without(
        table.index.isin(rows.index[is_copy]), "other rows have the very same samples"
    )
