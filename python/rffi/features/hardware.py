"""The `hardware` and `placement` feature sets: a model fit's results, named and in units."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.features import hardware_model as model
from rffi.features import priors
from rffi.features.base import FeatureSet, Rows
from rffi.features.traits import Trait, readings_of, spoilt
from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_START, training_fields

TRANSIENT_COLUMNS = tuple(f"transient_{sample}_hz" for sample in model.TRANSIENT_KNOTS)
LEAK_COLUMNS = ("carrier_leak_re", "carrier_leak_im")
RADIO_COLUMNS = (
    "cfo_hz",
    *TRANSIENT_COLUMNS,
    "droop_db",
    "iq_image_re",
    "iq_image_im",
    "compression_re",
    "compression_im",
    *LEAK_COLUMNS,
)
"""The fingerprint, in the order of the model's unknowns."""
LEAK_ERROR_COLUMNS = ("leak_noise_re", "leak_noise_im")
NOISE_COLUMNS = ("noise_db", "leak_noise_db", *LEAK_ERROR_COLUMNS)
"""How far one frame's fingerprint can be trusted. They describe the frame, not the radio."""
_BAND_CENTRES = np.arange(-24, 25, 4)
_BANDS = len(_BAND_CENTRES)
CHANNEL_COLUMNS = (
    *(f"channel_gain_{band}" for band in range(1, _BANDS + 1)),
    *(f"channel_bend_{band}" for band in range(1, _BANDS)),
)

PLACE_TRAITS = (priors.LEVEL, replace(priors.CHANNEL, columns=CHANNEL_COLUMNS))

Found: TypeAlias = dict[str, tuple[NDArray, NDArray]]
"""Values (frames, columns) and noise variances, by the trait's name."""

_UNKNOWNS = np.r_[model.FREQUENCIES, model.DROOP, model.IMAGE, model.CUBIC, model.LEAK]
_UNITS = np.ones(len(RADIO_COLUMNS))
_UNITS[model.FREQUENCIES] = SAMPLE_RATE_HZ / (2 * np.pi)
_UNITS[model.DROOP] = -20 / np.log(10)

_FOREIGN_CHAIN_ERROR = 0.29
_CHANNEL_NOISE_GAIN = 0.025  # about 13 modes over 266 samples, in one of two parts

# Most receivers tune off or cancel their DC; of the others nothing is known.
_RECEIVER_DC_POWERS = np.array([0, 1e-4, 1e-2, 1])
_RECEIVER_DC_ODDS = np.array([0.7, 0.1, 0.1, 0.1])


class HardwareFeatures(FeatureSet):
    """What belongs to the radio alone. An unusable preamble gives a row of NaN."""

    name = "hardware"
    version = 1
    columns: tuple[str, ...] = RADIO_COLUMNS + NOISE_COLUMNS
    noise_columns: tuple[str, ...] = NOISE_COLUMNS

    def compute(self, preambles: NDArray[np.complex64]) -> dict[str, NDArray]:
        return _radio_features(model.fit_preambles(preambles))

    def served_by(self) -> set[str]:
        return {self.label(), PlacementFeatures().label()}

    def traits(self) -> tuple[Trait, ...]:
        chain = priors.IMAGE, priors.COMPRESSION, priors.LEAK
        return priors.CRYSTAL, transient_trait(), priors.DROOP, *chain

    def readings(self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> NDArray:
        return readings_in_order(preamble_readings(features, frequency_hz, rows), self.traits())


class PlacementFeatures(HardwareFeatures):
    """`hardware`, plus the level and the channel's shape: for radios that never move."""

    name = "placement"
    version = 1
    columns = (*RADIO_COLUMNS, "level_db", *CHANNEL_COLUMNS, *NOISE_COLUMNS)

    def compute(self, preambles: NDArray[np.complex64]) -> dict[str, NDArray]:
        fits = model.fit_preambles(preambles)
        shape = _channel_shape(model.frequency_response(fits, _BAND_CENTRES))
        channel = dict(zip(CHANNEL_COLUMNS, shape.T, strict=True))
        return _radio_features(fits) | channel | {"level_db": fits["level_db"]}

    def traits(self) -> tuple[Trait, ...]:
        return *super().traits(), *PLACE_TRAITS


@cache
def transient_trait() -> Trait:
    bound = noise_covariance().to_numpy()[model.FREQUENCIES, model.FREQUENCIES]
    errors_hz = np.sqrt(np.diag(bound))
    return replace(
        priors.TRANSIENT,
        columns=TRANSIENT_COLUMNS,
        noise_shape=bound[1:, 1:] / np.mean(errors_hz[1:] ** 2),
        crystal_correlation=bound[0, 1:] / (errors_hz[0] * errors_hz[1:]),
    )


def numbers_of(features: pd.DataFrame) -> Callable[..., NDArray]:
    """Gives (frames, columns) for some columns' names, far faster than pandas does."""
    table, position = features.to_numpy(), features.columns.get_loc
    return lambda *names: table[:, list(map(position, names))].astype(float)


def readings_in_order(found: Found, traits: Sequence[Trait]) -> NDArray:
    return readings_of(*zip(*(found[trait.name] for trait in traits), strict=True))


def excess_phase_noise(rows: Rows) -> NDArray:
    """In degrees squared. It may well be the receiver's."""
    degrees = np.asarray(rows.get("phase_noise_deg", 0.0), float)
    return np.fmax(degrees**2 - priors.OWN_PHASE_NOISE_DEG**2, 0)


def foreign_chain_variance(rows: Rows) -> NDArray:
    """Of a wide, beamformed or STBC frame, which the receiver marks by a vast error of its image.

    Its preamble then shows another modulator and amplifier than the radio's other frames do.
    """
    error = np.asarray(rows.get("frame_image_error", 0.0), float)
    return np.where(error >= _FOREIGN_CHAIN_ERROR, error**2, 0)


def preamble_readings(features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> Found:
    """Any flaw spoils all of a preamble."""
    values, bound = numbers_of(features), np.diag(noise_covariance())
    power, leak_variance = (10 ** (values("noise_db", "leak_noise_db") / 10)).T
    # Towards 0 dB the fit falls short of its bound.
    shortfall = np.where(spoilt(rows["flaws"]), np.inf, (1 + power) ** 2)

    def fitted(*names: str) -> tuple[NDArray, NDArray]:
        gain = np.mean([bound[RADIO_COLUMNS.index(name)] for name in names])
        return values(*names), gain * power * shortfall

    cfo_hz, cfo_variance = fitted("cfo_hz")
    transient_hz, transient_variance = fitted(*TRANSIENT_COLUMNS)
    phase_noise = priors.LEAST_PHASE_NOISE_DEG**2 + excess_phase_noise(rows)
    cfo_variance += phase_noise * priors.CFO_ERROR_HZ_PER_DEGREE**2
    transient_variance += phase_noise * priors.TRANSIENT_ERROR_HZ_PER_DEGREE**2
    ppm_per_hz = 1e6 / np.asarray(frequency_hz)
    leak = values(*LEAK_COLUMNS) - values(*LEAK_ERROR_COLUMNS)
    found = {
        "crystal": (cfo_hz * ppm_per_hz[..., None], cfo_variance * ppm_per_hz**2),
        "transient": (transient_hz, transient_variance),
        "droop": fitted("droop_db"),
        "image": fitted("iq_image_re", "iq_image_im"),
        "compression": fitted("compression_re", "compression_im"),
        "leak": (leak, leak_variance / 2 * shortfall),
    }
    foreign_variance = foreign_chain_variance(rows)
    for name in ("image", "compression", "leak"):
        found[name] = found[name][0], found[name][1] + foreign_variance
    if "level_db" in features:
        found["level"] = values("level_db"), power * shortfall
        found["channel"] = values(*CHANNEL_COLUMNS), _CHANNEL_NOISE_GAIN * power * shortfall
    return found


@cache
def noise_covariance() -> pd.DataFrame:
    """The Cramér-Rao bound on the `RADIO_COLUMNS` in a flat channel, at a `noise_db` of 0."""
    ideal = training_fields()[WINDOW_START:]
    typical_noise = 0.04 * (-1) ** np.arange(len(ideal))  # out of band, so that it misleads nothing
    fit = model.fit_preambles(np.array([ideal + typical_noise], np.complex64), 0)[0]
    covariance = fit["covariance"][np.ix_(_UNKNOWNS, _UNKNOWNS)] / fit["noise"]
    return pd.DataFrame(covariance * np.outer(_UNITS, _UNITS), RADIO_COLUMNS, RADIO_COLUMNS)


def _radio_features(fits: NDArray) -> dict[str, NDArray]:
    values = fits["unknowns"][:, _UNKNOWNS] * _UNITS
    leak_error, leak_variance = _leak_error(fits)
    return dict(zip(RADIO_COLUMNS, values.T, strict=True)) | {
        "noise_db": 10 * np.log10(fits["noise"]),
        "leak_noise_db": 10 * np.log10(leak_variance),
        "leak_noise_re": leak_error.real,
        "leak_noise_im": leak_error.imag,
    }


def _channel_shape(response: NDArray) -> NDArray:
    """Gains, then bends of the phase: all of a response but its level, phase and mean delay."""
    response = response * (1 / np.sqrt(np.mean(abs(response) ** 2, axis=1, keepdims=True) + 1e-30))
    turns = response[:, 1:] * response[:, :-1].conj()
    turns *= np.exp(-1j * np.angle(turns.sum(axis=1, keepdims=True)))
    return np.hstack([abs(response), turns.imag])


def receiver_dc_odds(fitted_dc: NDArray, dc_variance: NDArray) -> tuple[NDArray, NDArray]:
    """(kinds of receiver, frames): each one's chance, and the share of noise in its fitted DC."""
    spreads = dc_variance + _RECEIVER_DC_POWERS[:, None]
    surprise = abs(fitted_dc) ** 2 / spreads
    odds = _RECEIVER_DC_ODDS[:, None] / spreads * np.exp(surprise[-1] - surprise)
    return odds / odds.sum(axis=0), dc_variance / spreads


def _leak_error(fits: NDArray) -> tuple[NDArray, NDArray]:
    """The expected error of the fitted leak, and the variance that remains once it is taken off.

    Only the frequency offset tells leak from receiver DC, so the fit trades one against the other.
    A fitted DC that may well be noise therefore says which way the leak is off.
    """
    leak, dc = model.LEAK.start, model.RECEIVER_DC.start

    def covariance(a: int, b: int) -> NDArray[np.complex128]:
        block = fits["covariance"][:, a : a + 2, b : b + 2].astype(float)
        return block[:, 0, 0] + block[:, 1, 1] + 1j * (block[:, 1, 0] - block[:, 0, 1])

    fitted_dc = fits["unknowns"][:, dc] + 1j * fits["unknowns"][:, dc + 1].astype(float)
    dc_variance = covariance(dc, dc).real
    odds, noise_shares = receiver_dc_odds(fitted_dc, dc_variance)
    noise_share = (odds * noise_shares).sum(axis=0)

    leak_per_dc = covariance(leak, dc) * (1 / dc_variance)
    explained = dc_variance * noise_share
    doubt = abs(fitted_dc) ** 2 * (odds * (noise_shares - noise_share) ** 2).sum(axis=0)
    variance = covariance(leak, leak).real - abs(leak_per_dc) ** 2 * (explained - doubt)
    return leak_per_dc * fitted_dc * noise_share, variance
