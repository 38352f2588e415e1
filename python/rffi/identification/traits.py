"""What is known of a feature table before any radio is enrolled: its noise, jitter and drift."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features import hardware
from rffi.features.hardware_model import TRANSIENT_KNOTS

Floats = NDArray[np.float64]

# Standard deviations: from frame to frame, until enrolment has shown better, and from one capture
# to another. The first are those of real ESP32s, less their noise.
_JITTER_AND_DRIFT = {
    "cfo_hz": (1000, 0),
    **dict.fromkeys(hardware.TRANSIENT_COLUMNS, (2500, 200)),
    "droop_db": (0.03, 0.04),
    **dict.fromkeys(("iq_image_re", "iq_image_im"), (0.001, 0.001)),
    **dict.fromkeys(("compression_re", "compression_im"), (0.005, 0.005)),
    **dict.fromkeys(hardware.LEAK_COLUMNS, (0.001, 0.001)),
    "level_db": (3, 2),
    **dict.fromkeys(hardware.CHANNEL_COLUMNS, (0.1, 0.03)),
}
_TRANSIENT_DRIFT_SHARE = 0.01
_TRANSIENT_DRIFT_SAMPLES = 0.8
_BAND_NOISE_GAIN = 0.025  # a thirteenth of the band, over 266 samples, in one of two parts

# Noise that matters as much as jitter does; a frame gains little weight by having less.
_TOLERABLE_NOISE = 1e-3
_TOLERABLE_LEAK_NOISE = 2e-6


class Traits:
    """Of a table with these columns. One without the noise columns has all of it to learn."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.knows_noise = set(hardware.NOISE_COLUMNS) <= set(columns)
        self.columns = [name for name in columns if name not in hardware.NOISE_COLUMNS]
        self.is_leak = np.isin(self.columns, hardware.LEAK_COLUMNS) & self.knows_noise
        self.tolerable_noise = np.where(self.is_leak, _TOLERABLE_LEAK_NOISE, _TOLERABLE_NOISE)
        self.same_source = self.is_leak[:, None] == self.is_leak
        """Which pairs of columns share a noise figure. The others are taken to be independent."""

        bound = hardware.noise_covariance().reindex(self.columns, fill_value=0)
        bound = bound.reindex(columns=self.columns, fill_value=0).to_numpy(float)
        gains = (
            np.isin(self.columns, hardware.CHANNEL_COLUMNS) * _BAND_NOISE_GAIN + self.is_leak / 2
        )
        others = np.outer(~self.is_leak, ~self.is_leak)
        self.noise_covariance = (bound * others + np.diag(gains)) * self.knows_noise
        """A frame's is this times its noise, as `split` gives it."""

        sizes = np.array([_JITTER_AND_DRIFT.get(name, (0, 0)) for name in self.columns], float)
        self.jitter_variance, self._drift_variance = sizes.T**2

    def split(self, features: pd.DataFrame) -> tuple[Floats, Floats]:
        """Each frame's values, and the noise power that each of them has."""
        values = features[self.columns].to_numpy(float, copy=True)
        if not self.knows_noise:
            return values, np.zeros_like(values)
        noise = features[list(hardware.NOISE_COLUMNS)].to_numpy(float)
        values[:, self.is_leak] -= noise[:, 2:]
        return values, (10 ** (noise[:, :2] / 10))[:, self.is_leak.astype(int)]

    def drift_covariance(self, typical: Floats, cfo_drift_hz: float) -> Floats:
        """The allowance between two captures of a radio whose values are near `typical`."""
        drift = np.diag(self._drift_variance + np.equal(self.columns, "cfo_hz") * cfo_drift_hz**2)
        in_transient = np.isin(self.columns, hardware.TRANSIENT_COLUMNS)
        if in_transient.sum() == len(TRANSIENT_KNOTS):
            transient = typical[in_transient]
            scaled = _TRANSIENT_DRIFT_SHARE * transient
            delayed = _TRANSIENT_DRIFT_SAMPLES * np.gradient(
                transient, TRANSIENT_KNOTS, edge_order=2
            )
            drift[np.ix_(in_transient, in_transient)] += np.outer(scaled, scaled)
            drift[np.ix_(in_transient, in_transient)] += np.outer(delayed, delayed)
        return drift
