"""What is known of a feature table before any radio is enrolled: its noise, jitter and drift."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features import hardware
from rffi.features.hardware_model import TRANSIENT_KNOTS

Floats: TypeAlias = NDArray[np.float64]

# Standard deviations from frame to frame, until enrolment has shown better, and from one capture
# to another. The first are about those of real ESP32s. The CFO's drift is a setting.
_JITTER_AND_DRIFT = {
    "cfo_hz": (1200, 0),
    **dict.fromkeys(hardware.TRANSIENT_COLUMNS, (3500, 200)),
    "droop_db": (0.03, 0.03),
    **dict.fromkeys(("iq_image_re", "iq_image_im"), (0.002, 0.0007)),
    **dict.fromkeys(("compression_re", "compression_im"), (0.008, 0.003)),
    **dict.fromkeys(hardware.LEAK_COLUMNS, (0.001, 0.0007)),
    "level_db": (3, 2),
    **dict.fromkeys(hardware.CHANNEL_COLUMNS, (0.1, 0.04)),
}
# The whole transient may also grow or shrink by this share, and come this much earlier or later.
_TRANSIENT_DRIFT_SHARE = 0.007
_TRANSIENT_DRIFT_SAMPLES = 0.8

_CHANNEL_NOISE_GAIN = 0.025  # about 13 modes over 266 samples, in one of two parts

# Noise that matters as much as jitter does; a frame gains little weight by having less.
_TOLERABLE_NOISE = 1e-3
_TOLERABLE_LEAK_NOISE = 2e-6


class Part(IntEnum):
    """Groups of columns that are taken to vary independently of each other."""

    MAIN = 0
    LEAK = 1
    CHANNEL = 2


class Traits:
    """Of a table with these columns. One without the noise columns has all of it to learn."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = [name for name in columns if name not in hardware.NOISE_COLUMNS]
        self._knows_noise = set(hardware.NOISE_COLUMNS) <= set(columns)
        self._is_leak = np.isin(self.columns, hardware.LEAK_COLUMNS)
        is_channel = np.isin(self.columns, hardware.CHANNEL_COLUMNS)
        self.parts = np.select([self._is_leak, is_channel], [Part.LEAK, Part.CHANNEL], Part.MAIN)
        self.tolerable_noise = np.where(self._is_leak, _TOLERABLE_LEAK_NOISE, _TOLERABLE_NOISE)

        bound = hardware.noise_covariance().reindex(
            self.columns, columns=self.columns, fill_value=0
        )
        covariance = bound.to_numpy(float) * np.outer(~self._is_leak, ~self._is_leak)
        covariance += np.diag(self._is_leak / 2 + is_channel * _CHANNEL_NOISE_GAIN)
        self.noise_covariance = covariance * self._knows_noise
        """A frame's is this times its noise, as `split` gives it."""

        sizes = np.array([_JITTER_AND_DRIFT.get(name, (0, 0)) for name in self.columns], float)
        self.jitter_variance, self._drift_variance = sizes.T**2

    def split(self, features: pd.DataFrame) -> tuple[Floats, Floats]:
        """Each frame's values, and the noise power that each of them has."""
        table, position = features.to_numpy(float), features.columns.get_loc
        if not np.isfinite(table).all():
            raise ValueError("the features hold NaN or infinity; leave out those frames")
        values = table[:, [position(name) for name in self.columns]]
        if not self._knows_noise:
            return values, np.zeros_like(values)
        noise, leak_noise, *leak_error = (table[:, position(n)] for n in hardware.NOISE_COLUMNS)
        for name, error in zip(hardware.LEAK_COLUMNS, leak_error, strict=True):
            if name in self.columns:
                values[:, self.columns.index(name)] -= error
        powers = 10 ** (np.column_stack([noise, leak_noise]) / 10)
        powers *= (1 + powers[:, :1]) ** 2  # towards 0 dB the fit falls short of its bound
        return values, powers[:, self._is_leak.astype(int)]

    def drift_covariance(self, typical: Floats, cfo_drift_hz: float) -> Floats:
        """The allowance between two captures of a radio whose values are near `typical`."""
        drift = np.diag(self._drift_variance + np.isin(self.columns, "cfo_hz") * cfo_drift_hz**2)
        in_transient = np.isin(self.columns, hardware.TRANSIENT_COLUMNS)
        if in_transient.sum() == len(TRANSIENT_KNOTS):
            transient = typical[in_transient]
            slope = np.gradient(transient, TRANSIENT_KNOTS, edge_order=2)
            changes = np.array(
                [_TRANSIENT_DRIFT_SHARE * transient, _TRANSIENT_DRIFT_SAMPLES * slope]
            )
            drift[np.ix_(in_transient, in_transient)] += changes.T @ changes
        return drift
