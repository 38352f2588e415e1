"""The `whole-frame` feature set: `hardware`, and the measurements of the decoded frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.signal import lfilter

from rffi.dataset.columns import DSSS_GAINS, MEASUREMENTS, NO_PREAMBLE_FORMAT
from rffi.features import priors
from rffi.features.base import Rows
from rffi.features.hardware import (
    NOISE_COLUMNS,
    RADIO_COLUMNS,
    TRANSIENT_COLUMNS,
    HardwareFeatures,
    excess_phase_noise,
    noise_covariance,
    numbers_of,
    preamble_readings,
    readings_in_order,
    transient_trait,
)
from rffi.features.hardware_model import FREQUENCIES
from rffi.features.traits import Trait, spoilt

_MEASURED = tuple(column.name for column in MEASUREMENTS if column.name not in DSSS_GAINS)
_TURN_ON = tuple(f"frame_{name}" for name in TRANSIENT_COLUMNS)
_PAIRS = {
    name: (f"frame_{name}_re", f"frame_{name}_im")
    for name in ("image", "image_slope", "compression", "leak")
}
_OF_THE_SENDER = (
    "frame_cfo_hz",
    "clock_ppm",
    *(column for pair in _PAIRS.values() for column in pair),
    "frame_droop_db",
    "frame_ramp_db",
    "phase_noise_deg",
    *_TURN_ON,
    "frame_early_droop_db",
)

# Each trait's columns, those of their standard errors, and the flaws that leave them sound.
_IN_THE_PREAMBLE = ("cut_start", "gain_step")
_AND_CLIPPING = (*_IN_THE_PREAMBLE, "clipped")
_FROM_THE_FRAME = {
    "crystal": (("frame_cfo_hz",), ("frame_cfo_error_hz",), _AND_CLIPPING),
    "transient": (_TURN_ON, tuple(name.replace("_hz", "_error_hz") for name in _TURN_ON), ()),
    "droop": (("frame_early_droop_db",), ("frame_early_droop_error_db",), ()),
    "image": (_PAIRS["image"], ("frame_image_error",), _AND_CLIPPING),
    "image_slope": (_PAIRS["image_slope"], ("frame_image_slope_error",), _IN_THE_PREAMBLE),
    "compression": (_PAIRS["compression"], ("frame_compression_error",), _IN_THE_PREAMBLE),
    "leak": (_PAIRS["leak"], ("frame_leak_error",), _AND_CLIPPING),
    "phase_noise": (("phase_noise_deg",), ("phase_noise_error_deg",), _IN_THE_PREAMBLE),
    "clock": (("clock_ppm",), ("clock_error_ppm",), _AND_CLIPPING),
    "ramp": (("frame_ramp_db",), ("frame_ramp_error_db",), ()),
    "late_droop": (("frame_droop_db",), ("frame_droop_error_db",), ("cut_start",)),
    "symbol_delay": (("symbol_delay_samples",), ("symbol_delay_error_samples",), _IN_THE_PREAMBLE),
}
_EARLIEST_SAMPLES = 0.2

_RECEIVER_IMAGE_FRAMES = 200
_RECEIVER_IMAGE_VARIANCE = 0.0005**2  # between recordings of one USRP N210


class WholeFrameFeatures(HardwareFeatures):
    """What a frame does not show is NaN: the measurements of an old row, or 802.11b's preamble."""

    name = "whole-frame"
    version = 1
    columns = (*RADIO_COLUMNS, *_MEASURED, *NOISE_COLUMNS)
    noise_columns = (*(name for name in _MEASURED if name not in _OF_THE_SENDER), *NOISE_COLUMNS)
    row_columns = _MEASURED

    def served_by(self) -> set[str]:
        return {self.label(), *HardwareFeatures().served_by()}

    def usable(self, features: pd.DataFrame) -> NDArray[np.bool_]:
        return np.isfinite(features[["cfo_hz", "frame_cfo_hz"]].to_numpy()).any(axis=1)

    def traits(self) -> tuple[Trait, ...]:
        return (
            *(priors.FRAME_CRYSTAL, priors.CLOCK, _settled_transient(), priors.PHASE_NOISE),
            *(priors.RAMP, priors.DROOP, priors.LATE_DROOP, priors.SYMBOL_DELAY),
            *(priors.FRAME_IMAGE, priors.IMAGE_SLOPE, priors.FRAME_COMPRESSION, priors.FRAME_LEAK),
            *priors.DSSS_CHAIN,
        )

    def readings(self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> NDArray:
        """Where the whole frame does not show a trait, the preamble stands in."""
        column = numbers_of(features)
        found = preamble_readings(features, frequency_hz, rows)
        transient_hz, noise = found["transient"]
        cfo_error_hz = np.nan_to_num(column("cfo_hz") - column("frame_cfo_hz"))
        found["transient"] = transient_hz + cfo_error_hz, noise

        spoilt_but_for = cache(partial(spoilt, rows["flaws"]))
        for name, (names, error_names, harmless) in _FROM_THE_FRAME.items():
            values, noise = column(*names), np.mean(column(*error_names) ** 2, axis=1)
            if name == "crystal":
                ppm_per_hz = 1e6 / np.asarray(frequency_hz)
                values, noise = values * ppm_per_hz[..., None], noise * ppm_per_hz**2
            is_sound = np.isfinite(values.sum(axis=1) + noise) & ~spoilt_but_for(harmless)
            stand_in, its_noise = found.get(name, (np.nan, np.inf))
            its_noise = its_noise + priors.PREAMBLE_ERRORS.get(name, 0) ** 2
            found[name] = (
                np.where(is_sound[:, None], values, stand_in),
                np.where(is_sound, noise, its_noise),
            )

        (clock_ppm, clock_noise), (carrier_ppm, carrier_noise) = found["clock"], found["crystal"]
        found["clock"] = (
            clock_ppm - carrier_ppm,
            priors.CLOCK_ERRORS**2 * clock_noise + carrier_noise,
        )
        degrees, noise = found["phase_noise"]
        found["phase_noise"] = degrees, noise + excess_phase_noise(features)
        # Whole samples are a chain's cyclic shift. The rest is the make's window, from 0 up.
        delay_samples, noise = found["symbol_delay"]
        found["symbol_delay"] = delay_samples - np.floor(delay_samples + _EARLIEST_SAMPLES), noise

        is_dsss = np.asarray(rows.get("format", ""), object) == NO_PREAMBLE_FORMAT
        for trait in priors.DSSS_CHAIN:
            name = trait.name.removeprefix("dsss_")
            values, noise = found[name]
            found[trait.name] = values, np.where(is_dsss, noise, np.inf)
            found[name] = values, np.where(is_dsss, np.inf, noise)
        return readings_in_order(found, self.traits())

    def receiver_remover(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return _ReceiverImageRemover()


@cache
def _settled_transient() -> Trait:
    """Counted from the whole frame's CFO, it is free of the error in the preamble's."""
    sums = np.column_stack([np.ones(len(TRANSIENT_COLUMNS)), np.eye(len(TRANSIENT_COLUMNS))])
    bound = noise_covariance().to_numpy()[FREQUENCIES, FREQUENCIES]
    shape = sums @ bound @ sums.T / np.diag(bound)[1:].mean()
    return replace(transient_trait(), noise_shape=shape, crystal_correlation=0.0)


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
