"""Feature sets that are samples rather than measurements, for a user's own classifier."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.features.base import FeatureSet, Rows
from rffi.features.channel import channel_estimates, equalised_preambles, for_each_batch
from rffi.preamble import SUBCARRIERS, WINDOW_SAMPLES


def _parts(name: str, places: Iterable[object]) -> tuple[str, ...]:
    return tuple(f"{name}_{place}_{part}" for place in places for part in ("re", "im"))


class _ComplexSet(FeatureSet):
    """Its float32 columns are each complex value's two parts in turn."""

    version = 1

    def values(self, preambles: ArrayLike) -> NDArray[np.complex64]:
        raise NotImplementedError

    def measure(self, preambles: ArrayLike, rows: Rows | None = None) -> pd.DataFrame:
        parts = self.values(preambles).view(np.float32).reshape(-1, len(self.columns))
        return pd.DataFrame(parts, columns=list(self.columns), copy=False)

    def transform(self, X: ArrayLike) -> pd.DataFrame:
        return self.measure(X)


class RawFeatures(_ComplexSet):
    """The preamble at a mean power of 1, since its level says only how far away the radio is."""

    name = "raw"
    columns = _parts(name, range(WINDOW_SAMPLES))

    def values(self, preambles: ArrayLike) -> NDArray[np.complex64]:
        return for_each_batch(_at_unit_power, preambles, WINDOW_SAMPLES)


class EqualisedFeatures(_ComplexSet):
    name = "equalised"
    columns = _parts(name, range(WINDOW_SAMPLES))

    def values(self, preambles: ArrayLike) -> NDArray[np.complex64]:
        return equalised_preambles(preambles)


class CsiFeatures(_ComplexSet):
    """`channel_estimates`, from `csi_m26_re` for subcarrier -26 to `csi_p26_im`."""

    name = "csi"
    columns = _parts(name, (f"{'m' if k < 0 else 'p'}{abs(k)}" for k in SUBCARRIERS))

    def values(self, preambles: ArrayLike) -> NDArray[np.complex64]:
        return channel_estimates(preambles)


def _at_unit_power(preambles: NDArray[np.complex64]) -> NDArray[np.complex64]:
    parts = preambles.view(np.float32)
    power = np.einsum("ij,ij->i", parts, parts, dtype=float) / WINDOW_SAMPLES
    return preambles * (power[:, None] ** -0.5).astype(np.float32)
