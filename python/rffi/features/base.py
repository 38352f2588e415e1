"""What every feature set has in common."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from rffi.preamble import WINDOW_SAMPLES

_BATCH_FRAMES = 256  # small enough for the intermediate arrays to stay in the cache


class FeatureSet(TransformerMixin, BaseEstimator):
    """A stateless transformer from complex preambles (frames, 288) to a table of features."""

    name: ClassVar[str]
    version: ClassVar[int]
    """Rises whenever the same preamble would give other values."""
    columns: ClassVar[tuple[str, ...]]
    noise_columns: ClassVar[tuple[str, ...]] = ()
    """Those of `columns` that describe a frame's noise rather than its sender."""

    def compute(self, preambles: NDArray[np.complex64]) -> dict[str, NDArray]:
        """At least `columns`, for one batch of preambles, which may be empty."""
        raise NotImplementedError

    def fingerprint_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.noise_columns]

    def label(self) -> str:
        """What a feature file's `feature_set` column holds."""
        return f"{self.name}/{self.version}"

    def served_by(self) -> set[str]:
        """Labels of the feature files whose columns are this set's."""
        return {self.label()}

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> "FeatureSet":
        return self

    def transform(self, X: ArrayLike) -> pd.DataFrame:
        preambles = np.asarray(X)
        if preambles.shape[1:] != (WINDOW_SAMPLES,) or preambles.dtype.kind != "c":
            raise ValueError(
                f"expected complex preambles of shape (frames, {WINDOW_SAMPLES}), "
                f"not {preambles.dtype} of shape {preambles.shape}"
            )
        values = np.empty((len(self.columns), len(preambles)))
        for start in range(0, len(preambles), _BATCH_FRAMES):
            batch = slice(start, start + _BATCH_FRAMES)
            computed = self.compute(np.ascontiguousarray(preambles[batch], np.complex64))
            values[:, batch] = [computed[column] for column in self.columns]
        return pd.DataFrame(values.T, columns=list(self.columns))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self.columns, object)

    def __sklearn_is_fitted__(self) -> bool:
        return True
