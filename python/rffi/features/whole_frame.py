"""The `whole-frame` feature set: `hardware`, and the measurements of the decoded frame."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.signal import lfilter

from rffi.dataset.columns import MEASUREMENTS
from rffi.features import priors
from rffi.features.hardware import (
    NOISE_COLUMNS,
    RADIO_COLUMNS,
    HardwareFeatures,
    preamble_readings,
    transient_trait,
)
from rffi.features.traits import Trait, readings_of, spoilt

_MEASURED = tuple(column.name for column in MEASUREMENTS)
_OF_THE_FRAME = ("error", "receiver_", "coupling", "misfit")
_MEASURED_NOISE = tuple(name for name in _MEASURED if any(word in name for word in _OF_THE_FRAME))

_PREAMBLE_FLAWS = ("cut_start", "gain_step")
"""These leave the data symbols sound. Clipping leaves only the crystal."""
_RECEIVER_IMAGE_FRAMES = 200
_RECEIVER_IMAGE_VARIANCE = 0.0005**2  # between recordings of one USRP N210


class WholeFrameFeatures(HardwareFeatures):
    """What a frame does not show is NaN: the measurements of an old row, or 802.11b's preamble."""

    name = "whole-frame"
    version = 1
    columns = (*RADIO_COLUMNS, *_MEASURED, *NOISE_COLUMNS)
    noise_columns = (*_MEASURED_NOISE, *NOISE_COLUMNS)
    row_columns = _MEASURED

    def served_by(self) -> set[str]:
        return {self.label(), *HardwareFeatures().served_by()}

    def usable(self, features: pd.DataFrame) -> NDArray[np.bool_]:
        return np.isfinite(features[["cfo_hz", "frame_cfo_hz"]].to_numpy()).any(axis=1)

    def traits(self) -> tuple[Trait, ...]:
        return priors.FRAME_CRYSTAL, transient_trait(), *priors.FRAME_CHAIN

    def readings(
        self, features: pd.DataFrame, frequency_hz: ArrayLike, flaws: ArrayLike
    ) -> NDArray:
        """Where the whole frame does not show a trait, the preamble stands in."""
        found = preamble_readings(features, frequency_hz, flaws)
        table, is_spoilt = features.to_numpy(float), spoilt(flaws, _PREAMBLE_FLAWS)
        ppm_per_hz = 1e6 / np.asarray(frequency_hz)[..., None]
        blocks = []
        for trait in self.traits():
            values, noise = found.get(trait.name, (np.nan, np.inf))
            if trait.name in _FROM_THE_FRAME:
                own = table[:, list(map(features.columns.get_loc, _FROM_THE_FRAME[trait.name]))]
                is_sound = ~is_spoilt
                if trait is priors.FRAME_CRYSTAL:
                    own, is_sound = own * ppm_per_hz, ~spoilt(flaws, (*_PREAMBLE_FLAWS, "clipped"))
                is_sound &= np.isfinite(own).all(axis=1)
                noise = noise + priors.PREAMBLE_ERRORS.get(trait.name, 0) ** 2
                noise = np.where(is_sound, own[:, -1] ** 2, noise)
                values = np.where(is_sound[:, None], own[:, :-1], values)
            blocks.append((values, noise))
        return readings_of(*zip(*blocks, strict=True))

    def receiver_remover(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return _ReceiverImageRemover()


_FROM_THE_FRAME = {
    "crystal": ("frame_cfo_hz", "frame_cfo_error_hz"),
    **{
        name: tuple(f"frame_{name}_{part}" for part in ("re", "im", "error"))
        for name in ("image", "image_slope", "compression", "leak")
    },
}
"""Each trait's columns, and last their standard error."""


class _ReceiverImageRemover:
    """Near zero CFO a frame confounds the two images. Earlier frames show the receiver's."""

    def __init__(self) -> None:
        self._state = np.zeros((4, 1))

    def __call__(self, features: pd.DataFrame) -> pd.DataFrame:
        def complex_of(name: str) -> NDArray[np.complex128]:
            return features[f"{name}_re"].to_numpy() + 1j * features[f"{name}_im"].to_numpy()

        seen = np.nan_to_num(complex_of("receiver_image"))
        variance = features["receiver_image_error"].to_numpy() ** 2
        weight = np.nan_to_num(1 / (variance + _RECEIVER_IMAGE_VARIANCE))
        moments = weight * np.array([np.ones(len(seen)), seen.real, seen.imag, abs(seen) ** 2])
        memory = 1 - 1 / _RECEIVER_IMAGE_FRAMES
        sums, self._state = lfilter([0, 1], [1, -memory], moments, zi=self._state)
        total = sums[0] + 1e-9
        known = (sums[1] + 1j * sums[2]) / total
        scatter = (sums[3] / total - abs(known) ** 2) / 2
        gain = np.nan_to_num(variance / (variance + 1 / total + scatter + _RECEIVER_IMAGE_VARIANCE))

        coupling = np.nan_to_num(complex_of("frame_image_coupling"))
        image = complex_of("frame_image") + coupling * gain * (known - seen)
        before = features["frame_image_error"].to_numpy() ** 2
        explained = np.minimum(abs(coupling) ** 2 * gain * np.nan_to_num(variance), 0.99 * before)
        return features.assign(
            frame_image_re=image.real,
            frame_image_im=image.imag,
            frame_image_error=np.sqrt(before - explained),
        )
