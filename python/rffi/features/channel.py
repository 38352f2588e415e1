"""The channel that a preamble went through, and the preamble without it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from rffi.errors import RffiError
from rffi.features import hardware_model as model
from rffi.parallel import run_each
from rffi.preamble import (
    FFT_SIZE,
    FIRST_LONG_SYMBOL,
    SUBCARRIERS,
    WINDOW_SAMPLES,
    WINDOW_START,
    phasors,
    training_fields,
)

_BATCH_FRAMES = 256
_FRAMES_WORTH_THREADS = 4096
# Two periods of each field. They end a little early, since a window may be a little late.
_BACK_OFF = 4
_PERIOD_STARTS = np.array([0, 64, FIRST_LONG_SYMBOL, FIRST_LONG_SYMBOL + 64]) - _BACK_OFF
_PERIOD_STARTS[0] = _BACK_OFF
_PERIODS = _PERIOD_STARTS[:, None] + np.arange(FFT_SIZE)
_IDEAL_LONG = fft.fft(training_fields()[WINDOW_START:][_PERIODS[-1]])[SUBCARRIERS]


def channel_estimates(preambles: ArrayLike) -> NDArray[np.complex64]:
    """The complex gain of subcarriers -26 to 26, less 0: (frames, 52), or (52,) for one preamble.

    It is the unsmoothed estimate from both long symbols, once the CFO, the turn-on transient and
    the receiver's DC are out. A preamble of amplitude `a` in a flat channel gives `a`, with the
    phase of the long field's middle. One that is constant or not finite gives NaN.
    """
    return for_each_batch(_channel, preambles, len(SUBCARRIERS))


def equalised_preambles(preambles: ArrayLike) -> NDArray[np.complex64]:
    """As through a flat channel of gain 1. CFO and transient stay, being the sender's own."""
    return for_each_batch(_equalised, preambles, WINDOW_SAMPLES)


def for_each_batch(
    compute: Callable[[NDArray[np.complex64]], NDArray], preambles: ArrayLike, width: int
) -> NDArray[np.complex64]:
    given = np.asarray(preambles)
    if given.shape[-1:] != (WINDOW_SAMPLES,) or given.dtype.kind != "c":
        raise RffiError(
            f"expected complex preambles of shape (frames, {WINDOW_SAMPLES}), not {given.dtype} "
            f"of shape {given.shape}; Dataset.from_arrays cuts them from other windows"
        )
    rows = given.reshape(-1, WINDOW_SAMPLES)
    results = np.empty((len(rows), width), np.complex64)

    def fill(start: int) -> None:
        batch = slice(start, start + _BATCH_FRAMES)
        with np.errstate(all="ignore"):
            results[batch] = compute(np.ascontiguousarray(rows[batch], np.complex64))

    starts = range(0, len(rows), _BATCH_FRAMES)
    list(run_each(fill, starts, -1) if len(rows) > _FRAMES_WORTH_THREADS else map(fill, starts))
    return results.reshape(*given.shape[:-1], width)


def _channel(preambles: NDArray[np.complex64]) -> NDArray[np.complex64]:
    return _gains(_steady_spectra(preambles, model.fit_preambles(preambles), _PERIODS[2:]))


def _gains(spectra: NDArray[np.complex64]) -> NDArray[np.complex64]:
    both = spectra[:, -2] + spectra[:, -1]
    return both[:, SUBCARRIERS] * (0.5 / _IDEAL_LONG).astype(np.complex64)


def _steady_spectra(preambles: NDArray[np.complex64], fits: NDArray, periods: NDArray) -> NDArray:
    """(frames, periods, 64): of the samples without DC, and without the carrier's turning."""
    dc = fits["unknowns"][:, model.RECEIVER_DC].copy().view(np.complex64)
    samples = preambles.take(periods.ravel(), axis=1) - dc * 10 ** (fits["level_db"][:, None] / 20)
    samples *= phasors(-model.carrier_phase(fits, periods.ravel()))
    return fft.fft(samples.reshape(-1, *periods.shape), overwrite_x=True)


def _equalised(preambles: NDArray[np.complex64]) -> NDArray[np.complex64]:
    """Each period is equalised as a circle, so that no echo of what lies outside it gets in."""
    fits = model.fit_preambles(preambles)
    spectra = _steady_spectra(preambles, fits, _PERIODS)
    gains = np.zeros((len(fits), FFT_SIZE), np.complex64)
    gains[:, SUBCARRIERS] = _gains(spectra)
    gains[:, 0] = (gains[:, 1] + gains[:, -1]) / 2  # for the carrier leak
    power = np.abs(gains) ** 2
    noise = fits["noise"][:, None] * power.mean(axis=1, keepdims=True)
    spectra *= (gains.conj() * (1 / (power + noise)))[:, None]
    samples = np.arange(WINDOW_SAMPLES)
    period = np.searchsorted([FFT_SIZE, 2 * FFT_SIZE, _PERIOD_STARTS[-1]], samples, "right")
    places = FFT_SIZE * period + (samples - _PERIOD_STARTS[period]) % FFT_SIZE
    circles = fft.ifft(spectra, overwrite_x=True).reshape(len(fits), -1)
    return circles.take(places, axis=1) * phasors(model.carrier_phase(fits, samples))
