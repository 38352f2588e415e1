"""The decisions of one method on one trial, and the figures that follow from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from rffi.errors import RffiError
from rffi.evaluation.method import Method
from rffi.evaluation.open_set import OpenSetFigures
from rffi.evaluation.provenance import Provenance
from rffi.evaluation.splits import Fold
from rffi.evaluation.trial import Trial
from rffi.identification.verdicts import VERDICTS
from rffi.monitoring.messages import Alert
from rffi.words import counted

_TAIL = 0.025


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    method: Method
    trial: Trial
    decisions: pd.DataFrame
    """For each decision on an enrolled device: `label`, `mac_address`, `best_match`, a model's
    `verdict`, `fold`, and the `row` of its first frame."""
    rows: NDArray[np.intp]
    """(decisions, frames): positions in the dataset, or in `test`, as it was given."""
    strangers: pd.DataFrame
    """As `decisions`, on the devices that were not in their fold's training data."""
    alerts: list[Alert]
    """Those that a model raised. They are false, if every frame's label is true."""
    importances: pd.Series | None
    open_set: OpenSetFigures | None
    notes: list[str]
    provenance: Provenance
    matrix: pd.DataFrame | None = None
    """The `transfer_matrix`, which the command adds."""

    def __repr__(self) -> str:
        low, high = self.interval
        matches = "" if self.verdicts is None else f", {self.verdicts['match']:.2%} match"
        return (
            f"<Result: {self.accuracy:.2%} ({low:.2%} to {high:.2%}) of "
            f"{len(self.decisions):,} decisions of {counted(self.method.frames, 'frame')}"
            f"{matches}; {self.method.name}, {self.split} split>"
        )

    @property
    def split(self) -> str:
        return self.trial.split.name

    @property
    def folds(self) -> list[Fold]:
        """Training and test positions in the datasets as they were given."""
        positions = self.trial.positions
        return [Fold(positions[train], positions[test]) for train, test in self.trial.folds]

    @property
    def verdicts(self) -> pd.Series | None:
        """Each verdict's share of the decisions, if the method gives verdicts."""
        return verdict_shares(self.decisions)

    @property
    def fingerprints(self) -> pd.DataFrame:
        """The unfiltered features of the trial's rows that have them."""
        if not (wanted := self.method.feature_set):
            raise RffiError("this takes a result on a feature set that has a name")
        features = self.trial.dataset.features[wanted.name]
        features = features.loc[wanted.usable(features), wanted.fingerprint_columns()]
        return features.dropna(axis=1, how="all")

    @property
    def accuracy(self) -> float:
        """The share of decisions whose best match is right, whatever their verdict."""
        return float(self._correct.mean())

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
        return self.accuracy_by_fold.tolist()

    @property
    def accuracy_by_fold(self) -> pd.Series:
        """By the numbers of the folds that have decisions."""
        return self._correct.groupby(self.decisions["fold"]).mean()

    @property
    def per_device(self) -> pd.DataFrame:
        """`accuracy` and `decisions`, by label."""
        by_device = self._correct.groupby(self.decisions["label"])
        return by_device.agg(accuracy="mean", decisions="size")

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """`label`, `best_match`, `decisions` and their `share` of the device's, falling."""
        pairs = self.decisions.groupby(["label", "best_match"]).size().rename("decisions")
        share = pairs / pairs.groupby(level=0).transform("sum")
        table = pairs.to_frame().assign(share=share).reset_index()
        return table.iloc[np.lexsort((-table["decisions"], -table["share"]))]

    @property
    def confused_pairs(self) -> pd.DataFrame:
        """The mistakes among `confusions`."""
        return self.confusions.query("label != best_match")

    @cached_property
    def _correct(self) -> pd.Series:
        return self.decisions["label"] == self.decisions["best_match"]


def verdict_shares(decisions: pd.DataFrame) -> pd.Series | None:
    if "verdict" not in decisions or decisions.empty:
        return None
    return decisions["verdict"].value_counts(normalize=True).reindex(VERDICTS, fill_value=0.0)
