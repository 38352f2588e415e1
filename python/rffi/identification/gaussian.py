"""The model's own classifier, as a scikit-learn estimator."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rffi.features import FEATURE_SETS, feature_set
from rffi.features.traits import USUAL_FREQUENCY_HZ, readings_of, unknown_trait
from rffi.identification.enrolment import enrol
from rffi.identification.gallery import Gallery


class GaussianClassifier(ClassifierMixin, BaseEstimator):
    """A long-tailed Gaussian for each mode of each radio. Unlike a `Model`, it trusts the receiver.

    `features` names the set whose columns, noise columns included, X holds; each frame is then
    weighed by its noise. With None, all about the columns is learnt. `"auto"` goes by their names.
    """

    def __init__(self, features: str | None = "auto") -> None:
        self.features = features

    def fit(
        self, X: ArrayLike, y: ArrayLike, capture_ids: ArrayLike | None = None
    ) -> "GaussianClassifier":
        """Rows are in the order of time. Without `capture_ids` each device has one capture."""
        name = _set_of(X) if self.features == "auto" else self.features
        self.feature_set_ = feature_set(name) if name else None
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite=not name)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        unknown = (unknown_trait([""] * X.shape[1]),)
        traits = self.feature_set_.traits() if self.feature_set_ else unknown
        captures = 0 if capture_ids is None else np.asarray(capture_ids)
        rows = pd.DataFrame({"label": codes, "mac_address": "", "capture_id": captures})
        enrolment = enrol(self._readings(X), traits, rows.assign(frequency_hz=0), least=1)
        self.gallery_ = Gallery(enrolment.profiles, traits)
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        best = [scores.argmax(axis=1) for scores in self._batches(X, None)]
        return self.classes_[np.concatenate(best)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return softmax(self.score_groups(X).astype(float), axis=1)

    def score_groups(self, X: ArrayLike, groups: NDArray | None = None) -> NDArray[np.float32]:
        """Log-likelihoods (decisions, classes) of the rows in `groups`, or of each row."""
        scores = list(self._batches(X, groups))
        return np.concatenate([np.empty((0, len(self.classes_)), np.float32), *scores])

    def _batches(self, X: ArrayLike, groups: NDArray | None) -> Iterator[NDArray[np.float32]]:
        check_is_fitted(self)
        X = validate_data(
            self, X, reset=False, dtype=float, ensure_all_finite=not self.feature_set_
        )
        readings, gallery = self._readings(X), self.gallery_
        groups = np.arange(len(X))[:, None] if groups is None else groups
        for batch in gallery.batches(len(groups), len(gallery)):
            heard = gallery.comparer.pool(readings[groups[batch]])
            yield gallery.compare_all(heard, gallery.known).likelihood

    def _readings(self, X: NDArray) -> NDArray:
        if not self.feature_set_:
            return readings_of([X], [0.0])
        features = pd.DataFrame(X, columns=list(self.feature_set_.columns))
        return self.feature_set_.readings(features, USUAL_FREQUENCY_HZ, {"flaws": [""] * len(X)})


def _set_of(X: ArrayLike) -> str | None:
    """Noise columns taken for a fingerprint would teach where each radio stood."""
    for wanted in (found for found in map(feature_set, FEATURE_SETS) if found.noise_columns):
        if isinstance(X, pd.DataFrame) and tuple(X.columns) == wanted.columns:
            return wanted.name
        if isinstance(X, np.ndarray) and X.shape[1:] == (len(wanted.columns),):
            raise ValueError(
                f"{X.shape[1]} columns without names may be the `{wanted.name}` features with "
                f"their noise; say features={wanted.name!r} if they are, and features=None if not"
            )
    return None
