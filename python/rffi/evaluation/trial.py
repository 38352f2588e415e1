"""A dataset made ready for evaluation: no frame twice, in time order, and divided into folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rffi.dataset.copies import first_occurrences, without_repeats
from rffi.dataset.dataset import Dataset, concatenate
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.splits import FOLDS, Fold, captures_per_device, default_split, make_folds

MIN_DEVICE_ROWS = FOLDS


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    split: str
    folds: list[Fold]
    notes: list[str]
    """What a reader must know to judge a result on these folds."""


def split_trial(dataset: Dataset, split: str | None = None, seed: int = 0) -> Trial:
    """Training and test frames from one dataset. `split` is `capture`, `time` or `random`."""
    dataset = _trainable(without_repeats(dataset.without_flaws())).in_time_order()
    captures = captures_per_device(dataset.table)
    best_split = default_split(dataset.table)
    split = split or best_split
    if split not in ("capture", "time", "random"):
        raise RffiError(f"no split is called {split!r}; choose from capture, time, random")
    remarks = []
    if split == "capture":
        if captures.max() == 1:
            raise RffiError(
                "every device has only one capture, so none can be held out; "
                "use --split time, or record the devices again"
            )
        remarks.append(notes.HELD_OUT_CAPTURES)
        if untested := captures.index[captures == 1].tolist():
            remarks.append(notes.only_trained_on(untested))
    elif best_split == "capture":
        remarks.append(notes.SHARED_CAPTURES)
    else:
        remarks.append(notes.ONE_CAPTURE if captures.max() == 1 else notes.MOSTLY_ONE_CAPTURE)
    return Trial(dataset, split, make_folds(dataset.table, split, seed), remarks)


def transfer_trial(training: Dataset, test: Dataset) -> Trial:
    """Train on one dataset and test on the frames of another that the first does not have."""
    training = _trainable(without_repeats(training.without_flaws())).in_time_order()
    both = concatenate([training, without_repeats(test.without_flaws()).in_time_order()])
    is_test = np.arange(len(both)) >= len(training)
    shared = is_test & (first_occurrences(both) < len(training))
    if shared.sum() == is_test.sum():
        raise RffiError(
            "every frame of --test is also training data; "
            "name training and test files that do not overlap, or use --split"
        )
    both = both.without(shared, "they are in the training data too")
    fold = Fold.holding_out(is_test[~shared])

    tested = both.table.iloc[fold.test]
    enrolled = tested["mac_address"].isin(training.table["mac_address"].unique())
    if not enrolled.any():
        raise RffiError("none of the devices in --test is in the training data")
    remarks = []
    if not enrolled.all():
        remarks.append(notes.strangers(tested["mac_address"][~enrolled].unique().tolist()))
    if _captures(tested) & _captures(training.table):
        remarks.append(notes.SHARED_CAPTURES)
    return Trial(both, "test", [fold], remarks)


def _captures(table: pd.DataFrame) -> set[tuple[str, str]]:
    return set(table.groupby(["mac_address", "capture_id"]).size().index)


def _trainable(dataset: Dataset) -> Dataset:
    """Without the addresses that were heard only in passing."""
    addresses = dataset.table["mac_address"]
    rows = addresses.value_counts()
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
        addresses.isin(rows.index[rows < MIN_DEVICE_ROWS]).to_numpy(),
        f"a device needs {MIN_DEVICE_ROWS} frames to be trained and tested",
    )
