"""Classifiers by name, and one way to fit any of them and to score decisions with it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, PUBLISHED_SETS, feature_set
from rffi.identification.gaussian import GaussianClassifier

_LEAST_PROBABILITY = 1e-4  # so that one frame's zero does not veto the other frames

_STEPS: dict[str, Callable[[int, int], list[BaseEstimator]]] = {
    "forest": lambda seed, jobs: [RandomForestClassifier(128, random_state=seed, n_jobs=jobs)],
    "lda": lambda seed, jobs: [StandardScaler(), LinearDiscriminantAnalysis()],
    "naive-bayes": lambda seed, jobs: [StandardScaler(), GaussianNB()],
    "neighbours": lambda seed, jobs: [StandardScaler(), KNeighborsClassifier(n_jobs=jobs)],
}
CLASSIFIER_NAMES = ("gaussian", *_STEPS)


def default_classifier(feature_set_name: str) -> str:
    return "forest" if feature_set_name in PUBLISHED_SETS else "gaussian"


def make_classifier(name: str, *, seed: int = 0, jobs: int = 1) -> BaseEstimator:
    """An unfitted classifier for a DataFrame of features. `forest` is the paper's."""
    if name == "gaussian":
        return GaussianClassifier()
    if name not in _STEPS:
        raise RffiError(
            f"no classifier is called {name!r}; choose from {', '.join(CLASSIFIER_NAMES)}"
        )
    return make_pipeline(FunctionTransformer(_without_noise), *_STEPS[name](seed, jobs))


def fit_classifier(
    classifier: BaseEstimator, features: pd.DataFrame, table: pd.DataFrame
) -> BaseEstimator:
    """Fit on frames in the order of time; `table` has their `label` and `capture_id`."""
    labels = table["label"].to_numpy(str)
    if isinstance(classifier, GaussianClassifier):
        return classifier.fit(features, labels, table["capture_id"])
    return classifier.fit(features, labels)


def score_groups(classifier: BaseEstimator, features: pd.DataFrame, groups: NDArray) -> NDArray:
    """(decisions, classes) for the rows that `group_frames` gave. Higher is likelier."""
    if isinstance(classifier, GaussianClassifier):
        return classifier.score_groups(features, groups)
    return pool_probabilities(classifier.predict_proba(features), groups)


def pool_probabilities(probabilities: NDArray, groups: NDArray) -> NDArray[np.float32]:
    """The mean log-probability of each class over the frames of each decision."""
    logs = np.log(probabilities + _LEAST_PROBABILITY, dtype=np.float32)
    return logs[groups].mean(axis=1)


def _without_noise(features: pd.DataFrame) -> pd.DataFrame:
    """A frame's noise would tell a classifier where the radio stood."""
    noise = {column for name in FEATURE_SETS for column in feature_set(name).noise_columns}
    return features.drop(columns=list(noise), errors="ignore")
