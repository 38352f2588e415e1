"""The model of a transmitter and its channel that the `hardware` features come from.

    received = channel * [(x + image conj(x) + cubic x |x|^2 + leak) (1 + droop) exp(j phase)] + dc

x is the ideal preamble. The phase is that of a settled frequency plus a turn-on transient, a cubic
spline that ends at zero. The channel is a sum of modes, smoothest first, of which each frame uses
as many as it needs. The cubic term's skirts may alias into the band, by an amount that is fitted.
The window is first shifted by the channel's mean delay, so that our files agree with SMoRFFI's,
which start a sample late. A frame that fits badly is tried again with its short field slipped
against its long one, as happens in real ESP32 frames.

This module tabulates those terms; `rffi.kernels.preamble_fit` fits them.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

import rffi.kernels.preamble_fit as kernel
from rffi.preamble import (
    FFT_SIZE,
    FIELD_SAMPLES,
    FIRST_LONG_SYMBOL,
    WINDOW_SAMPLES,
    WINDOW_START,
    training_fields,
)

TRANSIENT_KNOTS = (16, 48, 80, 120, 160)
"""The samples of the window at which the transient's frequency is estimated."""
_SETTLED_SAMPLE = 200

# Where each term stands among a fit's unknowns. Frequencies are in radians a sample.
FREQUENCIES = slice(0, 6)
DROOP = 6
IMAGE, CUBIC, ALIASED_CUBIC, LEAK, RECEIVER_DC = (slice(i, i + 2) for i in range(7, 17, 2))

FIT_DTYPE = np.dtype(
    [
        ("unknowns", np.float32, RECEIVER_DC.stop),
        ("covariance", np.float32, (RECEIVER_DC.stop, RECEIVER_DC.stop)),
        ("noise", np.float32),
        ("repeating_share", np.float32),
        ("level_db", np.float32),
        ("channel", np.complex64, kernel.MAX_MODES),
    ]
)

_SHORT_PERIOD = 16
_LONG_FIELD_START = FIELD_SAMPLES - WINDOW_START
_SAMPLES = np.arange(WINDOW_SAMPLES)
_SUBCARRIERS = np.arange(FFT_SIZE) - FFT_SIZE // 2
# Makers shape the joint of the two fields each in their own way, and echoes blur it.
_JOINT = range(_LONG_FIELD_START - 4, _LONG_FIELD_START + 10)
_USED = (
    (-kernel.MIN_SHIFT <= _SAMPLES)
    & (WINDOW_SAMPLES - kernel.MAX_SHIFT > _SAMPLES)
    & ~np.isin(_SAMPLES, _JOINT)
)
_PLACES = np.where(
    _SAMPLES < _LONG_FIELD_START, _SAMPLES % _SHORT_PERIOD, _SHORT_PERIOD + _SAMPLES % FFT_SIZE
)
"""Where each sample lies in one short symbol followed by one long symbol."""
_MORE_THAN_NOISE_REPEATS = 0.42
"""Of a residual's power. Noise gives 0.26, and a slip that is worth undoing over 0.5."""


def fit_preambles(preambles: NDArray[np.complex64], first_covariant: int = LEAK.start) -> NDArray:
    """One `FIT_DTYPE` record for each preamble; all NaN where that is constant or not finite.

    The covariance is NaN for the unknowns before `first_covariant`, which saves time.
    """
    fits = _fit(preambles, first_covariant)
    # An ESP32 now and then slips by half a sample between its two fields, which leaves a residual
    # near -13 dB that repeats. Such a frame is as good as any once the slip is undone.
    for slip_samples in (0.5, -0.5):
        is_poor = (fits["noise"] > 0.01) & (fits["noise"] < 0.25)
        suspects = np.flatnonzero(is_poor & (fits["repeating_share"] > _MORE_THAN_NOISE_REPEATS))
        if not len(suspects):
            break
        refits = _fit(_delay_short_field(preambles[suspects], slip_samples), first_covariant)
        mended = refits["noise"] < fits["noise"][suspects] / 2
        fits[suspects[mended]] = refits[mended]
    return fits


def frequency_response(fits: NDArray, subcarriers: NDArray) -> NDArray[np.complex128]:
    """The fitted channel (frames, subcarriers), at about unit mean power."""
    return fits["channel"] @ _channel_modes()[0][subcarriers + FFT_SIZE // 2].T


def carrier_phase(fits: NDArray, samples: NDArray) -> NDArray[np.float32]:
    """(frames, samples): what CFO and transient add, from 0 between the two long symbols."""
    phases = _trajectories()[0]
    terms = phases[:, samples] - phases[:, [FIRST_LONG_SYMBOL + FFT_SIZE]]
    return fits["unknowns"][:, FREQUENCIES] @ terms.astype(np.float32)


def _fit(preambles: NDArray[np.complex64], first_covariant: int) -> NDArray:
    fits = np.empty(len(preambles), FIT_DTYPE)
    samples = np.ascontiguousarray(preambles, np.complex64).reshape(-1)
    _fitter().fit(samples.view(np.uint8), first_covariant, fits.view(np.uint8))
    return fits


def _delay_short_field(preambles: NDArray[np.complex64], delay_samples: float) -> NDArray:
    mean = preambles.mean(axis=1, keepdims=True)
    delayed = preambles.copy()
    delayed[:, :_LONG_FIELD_START] = mean + (preambles - mean) @ _interpolator(delay_samples)
    return delayed


@cache
def _interpolator(delay_samples: float) -> NDArray[np.complex64]:
    """Wiener's, for a signal on the used subcarriers: unlike a sinc it holds up to the edge."""
    band, lags = 50 / FFT_SIZE, _SAMPLES - _SAMPLES[:, None]
    covariance = np.sinc(band * lags) + 1e-3 * np.eye(WINDOW_SAMPLES)
    wanted = np.sinc(band * (lags[:, :_LONG_FIELD_START] - delay_samples))
    return np.linalg.solve(covariance, wanted).astype(np.complex64)


def _spectra(symbols: NDArray) -> NDArray[np.complex128]:
    return np.fft.fftshift(np.fft.fft(symbols, norm="forward"), axes=-1)


def _ideal_symbols() -> NDArray[np.complex128]:
    """64 samples of each field, from where the window's index is a multiple of 64."""
    window = training_fields()[WINDOW_START:]
    return np.stack([window[:FFT_SIZE], window[_LONG_FIELD_START:][:FFT_SIZE]])


def _cubic_spectra(oversampling: int) -> NDArray[np.complex128]:
    """What x |x|^2 adds within the band, less its part that is only a change of gain."""
    ideal = _spectra(_ideal_symbols())
    padding = FFT_SIZE * (oversampling - 1) // 2
    padded = np.pad(ideal, [(0, 0), (padding, padding)])
    fine = np.fft.ifft(np.fft.ifftshift(padded, axes=-1), norm="forward")
    cubic = _spectra(fine * abs(fine) ** 2)[:, padding : padding + FFT_SIZE] * (
        abs(_SUBCARRIERS) <= 26
    )
    return cubic - ideal * np.vdot(ideal, cubic) / np.vdot(ideal, ideal)


def _filtered(spectra: NDArray, responses: NDArray) -> NDArray[np.complex128]:
    """For each column of `responses`, one short symbol and then one long symbol through it."""
    shaped = np.fft.ifftshift(spectra[:, None, :] * responses.T, axes=-1)
    short, long = np.fft.ifft(shaped, norm="forward")
    return np.hstack([short[:, :_SHORT_PERIOD], long])


@cache
def _channel_modes() -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Frequency responses (64, modes): plain, and with each path multiplied by its delay.

    They are the principal components of paths that fade exponentially on both sides of the mean
    delay, scaled so that the ideal preamble through them is orthonormal on the used samples.
    """
    delays = np.arange(-12, 20, 0.125)
    power = np.exp(np.where(delays < 0, delays / 0.7, -delays))
    paths = np.exp(-2j * np.pi * np.outer(_SUBCARRIERS, delays) / FFT_SIZE) * np.sqrt(power)
    received = _filtered(_spectra(_ideal_symbols()), paths)[:, _PLACES[_USED]]
    _, strengths, mixtures = np.linalg.svd(received.T, full_matrices=False)
    mixtures = mixtures[: kernel.MAX_MODES].conj().T / strengths[: kernel.MAX_MODES]
    return paths @ mixtures, (paths * delays) @ mixtures


@cache
def _trajectories() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(terms, 288): the phase of each frequency term, and the frequency of the transient's."""
    from scipy.interpolate import CubicSpline

    count = len(TRANSIENT_KNOTS)
    spline = CubicSpline(
        [*TRANSIENT_KNOTS, _SETTLED_SAMPLE],
        np.eye(count + 1, count),
        bc_type=("not-a-knot", (1, np.zeros(count))),
    )
    until_settled = np.minimum(_SAMPLES, _SETTLED_SAMPLE)
    phases = np.vstack([_SAMPLES, spline.antiderivative()(until_settled).T])
    transients = np.vstack([np.zeros(WINDOW_SAMPLES), spline(until_settled).T])
    return phases - phases[:, _USED].mean(axis=1, keepdims=True), transients


def _first_guess(phases: NDArray[np.float64]) -> NDArray[np.float64]:
    """The terms from the phase that each short block gains in a period, beyond the long field's."""
    short = phases[:, : _SHORT_PERIOD * (kernel.SHORT_BLOCKS + 1)]
    short_gains = np.diff(short.reshape(len(phases), -1, _SHORT_PERIOD).mean(axis=2))
    long = phases[:, FIRST_LONG_SYMBOL - 16 :][:, : 2 * FFT_SIZE]
    long_gain = np.diff(long.reshape(len(phases), 2, FFT_SIZE).mean(axis=2))
    gains = np.hstack([short_gains, 2 * long_gain])  # the long field has four times the samples
    ridge = np.diag([0.0] + [3.0] * len(TRANSIENT_KNOTS))
    return np.linalg.solve(gains @ gains.T + ridge, short_gains)


@cache
def _fitter() -> "kernel.Fitter":
    return kernel.Fitter(np.concatenate(_tables(), axis=None, dtype=np.float32).view(np.uint8))


def _tables() -> list[NDArray[np.float64]]:
    """The members of the kernel's `tables`."""
    responses, delay_weighted = _channel_modes()
    phases, transients = _trajectories()
    envelopes = _USED * np.vstack([phases, _SAMPLES / WINDOW_SAMPLES - 0.5, _USED])
    fold = np.eye(_SHORT_PERIOD + FFT_SIZE)[_PLACES]

    symbols = _ideal_symbols()
    cubic = _cubic_spectra(oversampling=3)
    aliased_cubic = _cubic_spectra(oversampling=1) - cubic
    carrier = np.tile(_SUBCARRIERS == 0, (2, 1))
    spectra = _spectra(symbols), _spectra(symbols.conj()), cubic, aliased_cubic, carrier
    ideal, *impairments = shapes = np.array([_filtered(shape, responses) for shape in spectra])

    *varying, flat = envelopes @ fold
    terms = np.concatenate([ideal * np.array(varying)[:, None], np.array(impairments) * flat])
    padded_modes = np.pad(ideal, [(0, kernel.PADDED_MODES - kernel.MAX_MODES), (0, 0)])
    delays = kernel.MIN_DELAY + np.arange(kernel.DELAY_COUNT)
    signals = [
        shapes,
        _filtered(spectra[0], delay_weighted),
        terms @ padded_modes.conj().T,
        np.array([np.roll(symbols[1], delay) for delay in delays]),
    ]
    return [
        envelopes,
        _USED * transients,
        (envelopes[:, None] * envelopes) @ fold,
        *(np.stack([signal.real, signal.imag], axis=-2) for signal in signals),
        _first_guess(phases),
    ]
