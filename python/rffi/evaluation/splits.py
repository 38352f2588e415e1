"""Dividing frames into training and test sets. Tables are in time order, device by device."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FOLDS = 5
_SUBSTANTIAL_SHARE = 0.1  # of a device's largest capture

DESCRIPTIONS = {
    "capture": "whole captures held out in turn",
    "time": "each device's last fifth held out",
    "random": f"{FOLDS} folds of shuffled frames, as in the paper",
    "test": "trained on one dataset and tested on another",
}


@dataclass(frozen=True)
class Fold:
    """Positions of rows, ascending."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]

    @classmethod
    def holding_out(cls, is_test: NDArray[np.bool_]) -> "Fold":
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def captures_per_device(table: pd.DataFrame) -> pd.Series:
    return table.groupby("mac_address")["capture_id"].nunique()


def default_split(table: pd.DataFrame) -> str:
    """The few frames that a resumed run adds are no second capture: nothing could train on them."""
    sizes = table.groupby(["mac_address", "capture_id"]).size()
    substantial = sizes >= _SUBSTANTIAL_SHARE * sizes.groupby(level=0).transform("max")
    return "capture" if (substantial.groupby(level=0).sum() > 1).mean() > 0.5 else "time"


def is_in_last_fifth(table: pd.DataFrame) -> NDArray[np.bool_]:
    devices = table.groupby("mac_address")["mac_address"]
    return (devices.cumcount(ascending=False) * FOLDS < devices.transform("size")).to_numpy()


def make_folds(table: pd.DataFrame, split: str, seed: int) -> list[Fold]:
    if split == "time":
        return [Fold.holding_out(is_in_last_fifth(table))]
    fold_of_row = _deal_captures(table) if split == "capture" else _deal_frames(table, seed)
    return [Fold.holding_out(fold_of_row == fold) for fold in range(fold_of_row.max() + 1)]


def _deal_captures(table: pd.DataFrame) -> NDArray[np.int64]:
    """A device's only capture is in no fold, so it is always training data."""
    begins_capture = ~table.duplicated(["mac_address", "capture_id"])
    by_device = begins_capture.groupby(table["mac_address"])
    return np.where(by_device.transform("sum") > 1, (by_device.cumsum() - 1) % FOLDS, -1)


def _deal_frames(table: pd.DataFrame, seed: int) -> NDArray[np.int64]:
    """Stratified: every fold gets a fifth of every device."""
    shuffled = table["mac_address"].sample(frac=1, random_state=seed)
    return shuffled.groupby(shuffled).cumcount().sort_index().to_numpy() % FOLDS
