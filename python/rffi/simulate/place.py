"""What the spot where a radio stands does to its frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE, LONG_SPECTRUM, SAMPLE_RATE_HZ
from rffi.simulate.emission import TAIL_SAMPLES
from rffi.simulate.tones import Samples

_SUBCARRIERS = np.flatnonzero(LONG_SPECTRUM) - FFT_SIZE // 2
_SINC_REACH_SAMPLES = 10
_PEAK_SEARCH_STEP_SAMPLES = 1 / 32
_BAND_EDGE_RAD_PER_SAMPLE = 2 * np.pi * 28 / FFT_SIZE
_WORST_ERROR = 3e-3
"""Of interpolation, on the outermost subcarrier. The mean error is 20 dB smaller."""


@dataclass(frozen=True)
class Place:
    """A multipath channel, a level and a temperature. The defaults are those of a cable."""

    path_delays_samples: tuple[float, ...] = (0.0,)
    path_gains: tuple[complex, ...] = (1.0,)
    """Relative to each other: together the paths pass unit power."""
    level_db: float = 0.0
    """Received power above the fleet's average."""
    cfo_shift_hz: float = 0.0
    other_antennas: tuple[tuple[complex, ...], ...] = ()
    """The same paths' gains from a second and a third chain; by default, the first one's."""

    def with_echo(self, delay_ns: float, level_db: float, rng: np.random.Generator) -> "Place":
        """One more path, this long after the strongest response and this strong beside the rest."""
        delay = self._peak_samples + delay_ns * 1e-9 * SAMPLE_RATE_HZ
        size = 10 ** (level_db / 20) * np.sqrt(np.mean(np.abs(self._response) ** 2))
        first, *others = (
            (*gains, size * np.exp(2j * np.pi * rng.random()))
            for gains in (self.path_gains, *self.other_antennas)
        )
        delays = (*self.path_delays_samples, delay)
        return replace(
            self, path_delays_samples=delays, path_gains=first, other_antennas=tuple(others)
        )

    @cached_property
    def lead_samples(self) -> int:
        """Samples that the channel puts before a frame, and again after it."""
        spread = int(np.ceil(np.abs(self.delays_from_peak).max()))
        return spread + _SINC_REACH_SAMPLES + 1 + TAIL_SAMPLES

    def unit_power_gains(self, chain: int) -> NDArray[np.complex128]:
        others = self.other_antennas
        gains = np.asarray(others[chain - 1] if 0 < chain <= len(others) else self.path_gains)
        return gains / np.sqrt(np.mean(np.abs(gains @ self._path_responses) ** 2))

    @cached_property
    def delays_from_peak(self) -> NDArray[np.float64]:
        """A receiver locks on the strongest response, so delays count from there."""
        return np.asarray(self.path_delays_samples) - self._peak_samples

    @cached_property
    def _path_responses(self) -> NDArray[np.complex128]:
        return _delay_responses(np.asarray(self.path_delays_samples))

    @property
    def _response(self) -> NDArray[np.complex128]:
        return np.asarray(self.path_gains) @ self._path_responses

    @cached_property
    def _peak_samples(self) -> float:
        delays = self.path_delays_samples
        trials = np.arange(min(delays) - 1, max(delays) + 1, _PEAK_SEARCH_STEP_SAMPLES)
        return trials[np.abs(_delay_responses(trials).conj() @ self._response).argmax()]


def propagate(
    emitted: Samples, gains: NDArray, delays_samples: NDArray, clock_ppm: NDArray, lead_samples: int
) -> Samples:
    """Emitted frames through their paths, (n, paths), as a receiver's clock samples them.

    The transmitter's clock is `clock_ppm` (n,) the faster. A frame begins at `lead_samples`.
    """
    length = emitted.shape[1] - TAIL_SAMPLES + 2 * lead_samples
    clock_error = (1e-6 * clock_ppm[:, None]).astype(np.float32)
    # The paths take over the mean of a small slip, which halves what is left to interpolate.
    mean_slip = np.clip(clock_error * length / 2, -0.25, 0.25)
    delays = (delays_samples - mean_slip).astype(np.float32)
    tap = np.arange(-lead_samples, lead_samples - TAIL_SAMPLES + 1, dtype=np.float32)
    taps = np.einsum(
        "np,npt->nt", gains.astype(np.complex64), _windowed_sinc(tap - delays[..., None])
    )
    size = scipy.fft.next_fast_len(length, real=True)
    spectra = scipy.fft.fft(emitted, size)
    spectra *= scipy.fft.fft(taps, size)
    slip = clock_error * (np.arange(length, dtype=np.float32) - lead_samples) - mean_slip
    return _sampled_late(spectra, slip)


def _sampled_late(spectra: Samples, slip_samples: NDArray[np.float32]) -> Samples:
    """Each sample from so much later: a Taylor series about the nearest, as long as it must be."""
    size, length = spectra.shape[1], slip_samples.shape[1]
    largest_slip = np.abs(slip_samples[:, [0, -1]]).max()
    nearest: tuple = np.s_[:, :length]
    if largest_slip > 0.5:
        whole = np.rint(slip_samples)
        largest_slip, slip_samples = 0.5, slip_samples - whole
        columns = np.clip(np.arange(length) + whole.astype(int), 0, size - 1)
        nearest = np.arange(len(spectra))[:, None], columns

    derivative = (2j * np.pi * scipy.fft.fftfreq(size)).astype(np.complex64)
    samples = scipy.fft.ifft(spectra)[nearest]
    order, weights = 1, slip_samples
    while (_BAND_EDGE_RAD_PER_SAMPLE * largest_slip) ** order / factorial(order) > _WORST_ERROR:
        spectra *= derivative / order
        samples += weights * scipy.fft.ifft(spectra)[nearest]
        order, weights = order + 1, weights * slip_samples
    return samples


def _delay_responses(delays_samples: NDArray) -> NDArray[np.complex128]:
    """On the 52 subcarriers."""
    return np.exp(-2j * np.pi / FFT_SIZE * np.outer(delays_samples, _SUBCARRIERS))


def _windowed_sinc(x: NDArray[np.float32]) -> NDArray[np.float32]:
    hann = np.cos(np.float32(np.pi / 2) * np.clip(x / _SINC_REACH_SAMPLES, -1, 1)) ** 2
    return np.sinc(x) * hann
