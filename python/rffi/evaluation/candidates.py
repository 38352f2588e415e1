"""The frames of a dataset that may train and test, whatever the split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.copies import original_rows

POSITION = "position in the dataset"
"""The column by which a candidate is traced back."""
ORIGINAL = "position of the original"
"""The column that a frame shares with its copies."""
MIN_DEVICE_ROWS = 5


def candidates(dataset: Dataset, keep_flawed: bool = False) -> Dataset:
    """Device by device in the order of time, and without the bulky preambles."""
    table = dataset.table.assign(**{POSITION: np.arange(len(dataset))})
    dataset = replace(dataset, table=table, preambles=dataset.preambles[:, :0])
    if not keep_flawed:
        dataset = dataset.without_flaws()
    if not len(dataset):
        raise RffiError("every frame has flaws, so none may train or test")
    table = dataset.table.assign(**{ORIGINAL: original_rows(dataset)})
    return replace(dataset, table=table).in_time_order()


def originals(table: pd.DataFrame) -> pd.DataFrame:
    """Of a table of `candidates`, the first row of each frame."""
    return table.drop_duplicates(ORIGINAL, ignore_index=True)


def trainable(dataset: Dataset) -> Dataset:
    """Without the devices that were heard only in passing."""
    labels = dataset.table["label"]
    rows = labels[~dataset.table[ORIGINAL].duplicated()].value_counts()
    if len(rows) == 1:
        raise RffiError(
            f"the data holds only one device, {rows.index[0]}; "
            "telling devices apart takes at least two"
        )
    if (rows >= MIN_DEVICE_ROWS).sum() < 2:
        raise RffiError(
            f"too few rows to split: it takes two devices with at least {MIN_DEVICE_ROWS} "
            f"different frames each, and the largest two have {rows.iloc[0]} and {rows.iloc[1]}"
        )
    return dataset.without(
        labels.isin(rows.index[rows < MIN_DEVICE_ROWS]).to_numpy(),
        f"a device needs {MIN_DEVICE_ROWS} frames to be trained and tested",
    )
