"""The `short-field` feature set: what the short training field alone shows of a radio.

    received = period (1 + droop) exp(j phase) + dc

The period of 16 samples is free, and so takes in the channel. The phase is a polynomial. An I/Q
image multiplies the period's twelve tones by 1 + r and 1 - r in turn, which no short echo does.
The period's mean is the carrier's leak.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.features import priors
from rffi.features.base import FeatureSet, Rows
from rffi.features.hardware import numbers_of, receiver_dc_odds
from rffi.features.traits import Size, Trait, readings_of, spoilt
from rffi.preamble import (
    FFT_SIZE,
    SAMPLE_RATE_HZ,
    SHORT_SPECTRUM,
    SHORT_WINDOW_SAMPLES,
    WINDOW_SAMPLES,
    phasors,
)

_PERIOD = 16
_SAMPLES = np.arange(SHORT_WINDOW_SAMPLES - 4)  # the long field reaches into the last few
_FOLD = np.eye(_PERIOD, dtype=np.float32)[_SAMPLES % _PERIOD]
_MEAN_PERIOD = (_FOLD / _FOLD.sum(axis=0)).astype(np.complex64)
_TONES = np.r_[-6:0, 1:7]
_IDEAL = SHORT_SPECTRUM[FFT_SIZE // 2 + _TONES * FFT_SIZE // _PERIOD]
_STEPS = 3
_HZ = SAMPLE_RATE_HZ / (2 * np.pi)
_DB = 20 / np.log(10)
_UNMODELLED_POWER = 1e-3  # of a channel, beyond its short echoes

_TRANSIENT_COLUMNS = ("short_slope_hz", "short_bend_hz")
_IMAGE_COLUMNS = ("short_image_re", "short_image_im")
_LEAK_COLUMNS = ("short_leak_re", "short_leak_im")


class ShortFieldFeatures(FeatureSet):
    """From short windows, or from the same samples of whole preambles."""

    name = "short-field"
    version = 1
    widths = (WINDOW_SAMPLES, SHORT_WINDOW_SAMPLES)
    noise_columns = ("noise_db", "image_noise_db", "leak_noise_db")
    columns = (
        *("short_cfo_hz", *_TRANSIENT_COLUMNS, "short_droop_db"),
        *(*_IMAGE_COLUMNS, *_LEAK_COLUMNS, *noise_columns),
    )

    def compute(self, preambles: NDArray[np.complex64]) -> dict[str, NDArray]:
        with np.errstate(all="ignore"):
            samples = preambles[:, : len(_SAMPLES)]
            samples = samples * (1 / abs(samples).max(axis=1, keepdims=True))
            terms_hz, droop_db, undoing = _fit(samples)
            period, noise, dc_doubt = _without_dc(samples * undoing, undoing)
            gains, delay_samples = _tone_gains(period)
            image, image_gain = _image(gains)
            centre = gains @ _centre_weights() * np.sqrt(len(_TONES))
            leak = period.mean(axis=1) / centre
            leak_variance = (noise / len(_SAMPLES) + dc_doubt) / abs(centre) ** 2
            noises_db = 10 * np.log10([noise, noise * image_gain, leak_variance])
        values = (
            *(*_as_reported(terms_hz, delay_samples).T, droop_db),
            *(image.real, image.imag, leak.real, leak.imag, *noises_db),
        )
        return dict(zip(self.columns, values, strict=True))

    def traits(self) -> tuple[Trait, ...]:
        """The frequency still holds some of the transient, and the image some of the channel."""
        bound = _frequency_covariance()
        errors_hz = np.sqrt(np.diag(bound))
        return (
            replace(priors.CRYSTAL, jitter=Size(0.5)),
            replace(
                priors.TRANSIENT,
                columns=_TRANSIENT_COLUMNS,
                noise_shape=bound[1:, 1:] / np.mean(errors_hz[1:] ** 2),
                crystal_correlation=bound[0, 1:] / (errors_hz[0] * errors_hz[1:]),
            ),
            replace(priors.DROOP, columns=("short_droop_db",)),
            replace(priors.IMAGE, columns=_IMAGE_COLUMNS, jitter=Size(0.005), drift=Size(0.007)),
            replace(priors.LEAK, columns=_LEAK_COLUMNS),
        )

    def readings(self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> NDArray:
        values, ppm_per_hz = numbers_of(features), 1e6 / np.asarray(frequency_hz)
        power, image_variance, leak_variance = 10 ** (values(*self.noise_columns).T / 10)
        # Towards 0 dB the fit falls short of its bound.
        shortfall = np.where(spoilt(rows["flaws"]), np.inf, (1 + power) ** 2)
        gains = np.diag(_frequency_covariance())
        return readings_of(
            [
                values("short_cfo_hz") * ppm_per_hz[..., None],
                values(*_TRANSIENT_COLUMNS),
                values("short_droop_db"),
                values(*_IMAGE_COLUMNS),
                values(*_LEAK_COLUMNS),
            ],
            [
                gains[0] * ppm_per_hz**2 * power * shortfall,
                gains[1:].mean() * power * shortfall,
                np.sum(_estimator(_droop_term()) ** 2) / 2 * power * shortfall,
                image_variance / 2 * shortfall,
                leak_variance / 2 * shortfall,
            ],
        )


@cache
def _phase_terms() -> NDArray[np.float32]:
    """(3, samples), in radians for each hertz of a frequency that is level, slopes or bends.

    They are Legendre's polynomials, so that their errors are uncorrelated.
    """
    terms = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(_SAMPLES)), 3).T[1:]
    return (terms / np.diff(terms)[:, -1:] / _HZ).astype(np.float32)


def _droop_term() -> NDArray[np.float32]:
    """(1, samples), in nepers for each decibel that the level falls from end to end."""
    return np.linspace([0.5 / _DB], [-0.5 / _DB], len(_SAMPLES), axis=1, dtype=np.float32)


def _estimator(terms: NDArray[np.float32]) -> NDArray[np.float32]:
    """(samples, terms): least squares, given that whatever repeats belongs to the period."""
    return np.linalg.pinv(terms - terms @ _MEAN_PERIOD.real @ _FOLD.T)


def _as_reported(terms_hz: NDArray, delay_samples: NDArray | float) -> NDArray:
    """The mean frequency of the later half, where a transient has fallen; the slope; the bend.

    They are moved to where the channel's mean delay puts the field.
    """
    level, slope, bend = terms_hz.T
    shift = 2 * delay_samples / len(_SAMPLES)
    level, slope = level + slope * shift, slope + 2.5 * bend * shift
    return np.column_stack([level + slope / 2, slope, bend])


@cache
def _frequency_covariance() -> NDArray[np.float64]:
    """Of the reported frequencies, at a `noise_db` of 0."""
    weights = _as_reported(_estimator(_phase_terms()).astype(float), 0.0)
    return weights.T @ weights / 2


def _fit(samples: NDArray[np.complex64]) -> tuple[NDArray, NDArray, NDArray]:
    """The phase's terms, the droop, and the factor for each sample that undoes both."""
    samples = samples - (samples @ _MEAN_PERIOD).mean(axis=1, keepdims=True)
    repeats = np.sum(samples[:, _PERIOD:] * samples[:, :-_PERIOD].conj(), axis=1)
    terms_hz = np.zeros((len(samples), len(_phase_terms())), np.float32)
    terms_hz[:, 0] = np.angle(repeats) / _PERIOD * _HZ
    droop_db = np.zeros((len(samples), 1), np.float32)
    of_phase, of_droop = _estimator(_phase_terms()), _estimator(_droop_term())

    def undoing() -> NDArray[np.complex64]:
        return phasors(-terms_hz @ _phase_terms()) * np.exp(-droop_db * _droop_term())

    for _ in range(_STEPS):
        steady = samples * undoing()
        period, rest = _split(steady)
        errors = rest * (period.conj() / _power(period)[:, None])[:, _SAMPLES % _PERIOD]
        terms_hz += errors.imag @ of_phase
        droop_db += errors.real @ of_droop
    return terms_hz, droop_db[:, 0], undoing()


def _split(samples: NDArray[np.complex64]) -> tuple[NDArray, NDArray]:
    """The mean period, and what does not repeat."""
    period = samples @ _MEAN_PERIOD
    return period, samples - period[:, _SAMPLES % _PERIOD]


def _power(samples: NDArray) -> NDArray:
    return np.mean(samples.real**2 + samples.imag**2, axis=1)


def _without_dc(steady: NDArray, dc_shape: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The period at unit power, the noise, and the variance that the DC leaves in the leak.

    Only the frequency offset tells the receiver's DC from the leak.
    """
    (period, rest), (dc_period, dc_rest) = _split(steady), _split(dc_shape)
    scale = 1 / period.std(axis=1, keepdims=True)
    period, rest = period * scale, rest * scale
    seen = _power(dc_rest) + 1e-9
    dc = np.mean(rest * dc_rest.conj(), axis=1) / seen
    noise = _power(rest - dc[:, None] * dc_rest) * len(_SAMPLES) / (len(_SAMPLES) - _PERIOD) + 1e-10
    dc_variance = noise / seen / len(_SAMPLES)
    odds, noise_shares = receiver_dc_odds(dc, dc_variance)
    noise_share = np.sum(odds * noise_shares, axis=0)
    doubt = dc_variance * (1 - noise_share)
    doubt += abs(dc) ** 2 * np.sum(odds * (noise_shares - noise_share) ** 2, axis=0)
    period -= (dc * (1 - noise_share))[:, None] * dc_period
    return period, noise, doubt * abs(dc_period.mean(axis=1)) ** 2


def _tone_gains(period: NDArray[np.complex64]) -> tuple[NDArray, NDArray]:
    """The channel at the twelve tones without its mean delay, and that delay in samples."""
    gains = np.fft.fft(period, norm="forward")[:, _TONES] * (abs(_IDEAL) / _IDEAL)
    turn_rad = np.angle((gains[:, 1:] * gains[:, :-1].conj()) @ (np.diff(_TONES) == 1))
    return gains * np.exp(-1j * np.outer(turn_rad, _TONES)), -turn_rad * _PERIOD / (2 * np.pi)


def _image(gains: NDArray) -> tuple[NDArray, NDArray]:
    """The image that leaves the smoothest channel, and its variance at a `noise_db` of 0."""
    mirrored = gains * (_IDEAL[::-1].conj() / _IDEAL)
    weights = (mirrored @ _roughness().T).conj()
    scale = np.sum(weights * mirrored, axis=1).real
    variance = np.sum(abs(weights) ** 2, axis=1) / scale**2 / len(_SAMPLES)
    return np.sum(weights * gains, axis=1) / scale, variance


def _paths(tones: NDArray) -> NDArray[np.complex128]:
    """(tones, paths) of a usual channel, whose paths fade on both sides of the mean delay."""
    delays = np.arange(-4, 8, 0.125)
    power = np.exp(np.where(delays < 0, delays / 0.7, -delays))
    return np.exp(-2j * np.pi * np.outer(tones, delays) / _PERIOD) * np.sqrt(power / power.sum())


@cache
def _roughness() -> NDArray[np.complex128]:
    """The inverse covariance of the tones' gains."""
    paths = _paths(_TONES)
    return np.linalg.inv(paths @ paths.conj().T + _UNMODELLED_POWER * np.eye(len(_TONES)))


@cache
def _centre_weights() -> NDArray[np.complex128]:
    """Wiener's, from the tones' gains to the gain at the carrier."""
    return (_paths(np.zeros(1)) @ _paths(_TONES).conj().T @ _roughness())[0]
