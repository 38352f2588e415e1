"""The default classifier: a Gaussian for each radio, widened by each frame's own noise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from rffi.identification.enrolment import Enrolment, enrol
from rffi.identification.matcher import Comparison, Matcher
from rffi.identification.traits import Floats, Traits
from rffi.identification.variation import estimate_variation
from rffi.model_settings import Settings

_PAIRS_AT_ONCE = 2**13  # of a decision and a device; the arrays then stay in the cache


class GaussianClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier for a DataFrame of features, whose column names it reads.

    `cfo_drift_hz` is the standard deviation allowed for a radio's CFO between two captures.
    """

    def __init__(self, cfo_drift_hz: float = Settings.cfo_drift_hz) -> None:
        self.cfo_drift_hz = cfo_drift_hz

    def fit(
        self, X: ArrayLike, y: ArrayLike, capture_ids: ArrayLike | None = None
    ) -> "GaussianClassifier":
        """Rows are in the order of time. Without `capture_ids` each device has one capture."""
        features = _as_table(X)
        captures = np.zeros(len(features), int) if capture_ids is None else capture_ids
        return self.fit_enrolment(enrol(features, y, captures), list(features.columns))

    def fit_enrolment(self, enrolment: Enrolment, columns: list[str]) -> "GaussianClassifier":
        self.enrolment_ = enrolment
        self.traits_ = Traits(columns)
        self.variation_ = estimate_variation(enrolment, self.traits_, self.cfo_drift_hz)
        self.classes_ = np.unique(enrolment.addresses)
        self._matchers: dict[int, Matcher] = {}
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self.classes_[self.score_groups(X).argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return softmax(self.score_groups(X).astype(float), axis=1)

    def score_groups(self, X: ArrayLike, groups: NDArray | None = None) -> NDArray[np.float32]:
        """Log-likelihoods (decisions, classes) of the rows in `groups`, or of each row."""
        none = np.empty((0, len(self.classes_)), np.float32)
        return np.concatenate([none, *(part.scores for part in self.compare(X, groups))])

    def compare(self, X: ArrayLike, groups: NDArray | None = None) -> Iterator[Comparison]:
        """The same with distances, a batch of decisions at a time."""
        values, noise = self.traits_.split(_as_table(X))
        groups = np.arange(len(values))[:, None] if groups is None else groups
        matcher = self._matcher(groups.shape[1])
        step = max(_PAIRS_AT_ONCE // max(len(self.classes_), groups.shape[1]), 1)
        for start in range(0, len(groups), step):
            rows = groups[start : start + step]
            yield matcher.compare(values[rows], noise[rows])

    def held_out_distances(self) -> Floats:
        return self._matcher(1).held_out_distances(*self.enrolment_.held_out)

    def _matcher(self, frames: int) -> Matcher:
        if frames not in self._matchers:
            self._matchers[frames] = Matcher(self.enrolment_, self.traits_, self.variation_, frames)
        return self._matchers[frames]


def _as_table(X: ArrayLike) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).rename(columns=str)
