"""The decisions of one method on one trial, and the figures that follow from them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import betaincinv

if TYPE_CHECKING:
    from rffi.identification import OpenSetFigures

_TAIL = 0.025


@dataclass(frozen=True)
class Method:
    features: str
    classifier: str
    kalman: str | None = None
    frames: int = 1
    """Frames a decision."""


@dataclass(frozen=True, repr=False)
class Result:
    method: Method
    split: str
    decisions: pd.DataFrame
    """`mac_address`, `best_match` and `fold`, for each decision on an enrolled device."""
    importances: pd.Series | None
    open_set: "OpenSetFigures | None"
    notes: list[str]

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"<Result: {self.accuracy:.2%} ({low:.2%} to {high:.2%}) of "
            f"{len(self.decisions):,} decisions, {self.split} split, {self.method}>"
        )

    @property
    def accuracy(self) -> float:
        return float(self._correct().mean())

    @property
    def interval(self) -> tuple[float, float]:
        """95%, widened for errors that cluster by device (Korn and Graubard, 1998)."""
        accuracy, devices = self.accuracy, self.per_device
        count = float(len(self.decisions))
        if len(devices) > 1:
            surplus = devices["decisions"] * (devices["accuracy"] - accuracy) / count
            variance = (surplus**2).sum() * len(devices) / (len(devices) - 1)
            if variance > 0:
                count = min(count, accuracy * (1 - accuracy) / variance)
        right, wrong = accuracy * count, (1 - accuracy) * count
        low = betaincinv(right, wrong + 1, _TAIL) if right else 0
        high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong else 1
        return float(low), float(high)

    @property
    def fold_accuracies(self) -> list[float]:
        return self._correct().groupby(self.decisions["fold"]).mean().tolist()

    @property
    def per_device(self) -> pd.DataFrame:
        """`accuracy` and `decisions`, by address."""
        by_device = self._correct().groupby(self.decisions["mac_address"])
        return by_device.agg(accuracy="mean", decisions="size")

    @property
    def confusions(self) -> pd.DataFrame:
        """`mac_address`, `best_match`, `decisions` and their `share` of the device's, falling."""
        pairs = self.decisions.groupby(["mac_address", "best_match"]).size().rename("decisions")
        share = pairs / pairs.groupby(level=0).transform("sum")
        table = pairs.to_frame().assign(share=share).reset_index()
        return table.iloc[np.lexsort((-table["decisions"], -table["share"]))]

    @property
    def confused_pairs(self) -> pd.DataFrame:
        """The mistakes among `confusions`."""
        return self.confusions.query("mac_address != best_match")

    def _correct(self) -> pd.Series:
        return self.decisions["mac_address"] == self.decisions["best_match"]
