"""What every feature set has in common."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from rffi.errors import RffiError
from rffi.features.traits import Trait, readings_of, spoilt, unknown_trait
from rffi.preamble import WINDOW_SAMPLES

_BATCH_FRAMES = 256  # small enough for the intermediate arrays to stay in the cache
_LARGEST_FEATURE = float(np.finfo(np.float32).max)  # scikit-learn's trees work in float32

READING_COLUMNS = ("flaws", "format", "phase_noise_deg", "frame_image_error")

Rows: TypeAlias = Mapping[str, ArrayLike] | pd.DataFrame


class WindowsTooShort(RffiError):
    def __init__(self, file: str, set_name: str) -> None:
        super().__init__(
            f"{file}: its windows end before the long training field does, which the "
            f"`{set_name}` features need; use the features `short-field`"
        )
        self.file = file


class FeatureSet(TransformerMixin, BaseEstimator):
    """A stateless transformer from complex preambles (frames, 288) to their fingerprints."""

    name: str
    version: ClassVar[int]
    """Rises whenever the same preamble would give other values."""
    columns: tuple[str, ...]
    noise_columns: tuple[str, ...] = ()
    """Those of `columns` that describe a frame's noise rather than its sender."""
    row_columns: tuple[str, ...] = ()
    """Those of `columns` that the receiver measured, and that are taken from the rows."""
    widths: tuple[int, ...] = (WINDOW_SAMPLES,)
    """The lengths of the preambles that it takes."""

    def check_width(self, width: int, file: str) -> None:
        if width not in self.widths:
            raise WindowsTooShort(file, self.name)

    def compute(self, preambles: NDArray[np.complex64]) -> dict[str, NDArray]:
        """At least `columns` less `row_columns`, for a batch of preambles, which may be empty."""
        raise NotImplementedError

    def parts(self) -> list["FeatureSet"]:
        """The whole sets from which it takes its columns."""
        return [self]

    def fingerprint_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.noise_columns]

    def traits(self) -> tuple[Trait, ...]:
        """How the fingerprint varies."""
        return (unknown_trait(self.fingerprint_columns()),)

    def readings(self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> NDArray:
        """Each frame's `traits` and their noise, without those that its flaws spoil.

        `rows` has the frames' `flaws`, and those of `READING_COLUMNS` that are known.
        """
        values = features[self.fingerprint_columns()].to_numpy(float)
        return readings_of([values], [np.where(spoilt(rows["flaws"]), np.inf, 0)])

    def receiver_remover(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        """Takes one receiver's features in the order of time, and mends them by what it learns."""
        return lambda features: features

    def label(self) -> str:
        """What a feature file's `feature_set` column holds."""
        return f"{self.name}/{self.version}"

    def served_by(self) -> set[str]:
        """Labels of the feature files whose columns are this set's."""
        return {self.label()}

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> "FeatureSet":
        self.n_features_in_ = _checked(X, self.widths).shape[1]
        return self

    def transform(self, X: ArrayLike) -> pd.DataFrame:
        """The fingerprint alone: from the noise columns a classifier would learn the place."""
        return self.measure(X)[self.fingerprint_columns()]

    def measure(self, preambles: ArrayLike, rows: Rows | None = None) -> pd.DataFrame:
        """All of `columns`. `rows` holds the same frames' `row_columns`, if they have them."""
        preambles = _checked(preambles, self.widths)
        if self.row_columns and rows is None:
            raise ValueError(f"`{self.name}` needs more than preambles: ask load_dataset for it")
        values = np.full((len(self.columns), len(preambles)), np.nan)
        own = [i for i, name in enumerate(self.columns) if name not in self.row_columns]
        for start in range(0, len(preambles), _BATCH_FRAMES):
            batch = slice(start, start + _BATCH_FRAMES)
            computed = self.compute(np.ascontiguousarray(preambles[batch], np.complex64))
            values[own, batch] = [computed[self.columns[i]] for i in own]
        for name in self.row_columns:
            if rows is not None and name in rows:
                values[self.columns.index(name)] = rows[name]
        return pd.DataFrame(values.T, columns=list(self.columns))

    def usable(self, features: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows of `columns` say something of their sender."""
        return (np.abs(features.to_numpy()) < _LARGEST_FEATURE).all(axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self.fingerprint_columns(), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _checked(preambles: ArrayLike, widths: tuple[int, ...]) -> NDArray:
    preambles = np.asarray(preambles)
    if preambles.ndim != 2 or preambles.shape[1] not in widths or preambles.dtype.kind != "c":
        raise ValueError(
            f"expected complex preambles of shape (frames, {WINDOW_SAMPLES}), "
            f"not {preambles.dtype} of shape {preambles.shape}"
        )
    return preambles
