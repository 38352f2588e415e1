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
_SNR_STEP_DB, _SCORE_BINS = 3, 10


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    method: Method
    trial: Trial
    decisions: pd.DataFrame
    """For each decision on an enrolled device: `label`, `mac_address`, `best_match`, a model's
    `verdict`, `score`, `fold`, the `row` of its first frame, and its frames' mean `snr_db`."""
    rows: NDArray[np.intp]
    """(decisions, frames): positions in the dataset, or in `test`, as it was given."""
    strangers: pd.DataFrame
    """As `decisions`, on the devices that were not in their fold's training data."""
    impostors: pd.DataFrame | None
    """A model's `verdict` on a sample of decisions, each made with its sender (`label`) taken out
    of the model and under the name of an enrolled device (`claimed`)."""
    alerts: list[Alert]
    """Those that a model raised. They are false, if every frame's label is true."""
    importances: pd.Series | None
    open_set: OpenSetFigures | None
    notes: list[str]
    provenance: Provenance
    matrix: pd.DataFrame | None = None
    """The `transfer_matrix`, which the command adds."""
    by_enrolment: pd.Series | None = None
    """The first fold's accuracy, by the most frames of a device that trained."""

    def __repr__(self) -> str:
        low, high = self.interval
        owners, impostors, matches = self.verdicts, verdict_shares(self.impostors), ""
        if owners is not None and impostors is not None:
            matches = f", match for {owners['match']:.2%} of owners"
            matches += f" and {impostors['match']:.2%} of strangers in their name"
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

    @property
    def by_snr(self) -> pd.DataFrame:
        """`accuracy` and `decisions`, by the middle of each 3 dB of the test frames' own SNR."""
        snr_db = self.decisions["snr_db"].replace([np.inf, -np.inf], np.nan)
        by_step = self._correct.groupby((snr_db / _SNR_STEP_DB).round() * _SNR_STEP_DB)
        return by_step.agg(accuracy="mean", decisions="size")

    @property
    def reliability(self) -> pd.DataFrame:
        """The mean `score`, `accuracy` and `decisions` in each tenth of the scores' range."""
        table = self.decisions[["score"]].assign(right=self._correct)
        tenths = table.groupby(np.floor(table["score"] * _SCORE_BINS).clip(upper=_SCORE_BINS - 1))
        return tenths.agg(
            score=("score", "mean"), accuracy=("right", "mean"), decisions=("right", "size")
        ).reset_index(drop=True)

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


def verdict_shares(decisions: pd.DataFrame | None) -> pd.Series | None:
    if decisions is None or "verdict" not in decisions or decisions.empty:
        return None
    return decisions["verdict"].value_counts(normalize=True).reindex(VERDICTS, fill_value=0.0)
