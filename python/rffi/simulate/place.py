"""What the spot where a radio stands does to its frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE, LONG_SPECTRUM
from rffi.simulate.transmitter import Samples

_SUBCARRIERS = np.flatnonzero(LONG_SPECTRUM) - FFT_SIZE // 2
_SINC_REACH_SAMPLES = 10
_PEAK_SEARCH_STEP_SAMPLES = 1 / 32


@dataclass(frozen=True)
class Place:
    """A multipath channel, a level and a temperature. The defaults are those of a cable."""

    path_delays_samples: tuple[float, ...] = (0.0,)
    path_gains: tuple[complex, ...] = (1.0,)
    """Relative to each other: together the paths pass unit power."""
    level_db: float = 0.0
    """Received power above the fleet's average."""
    cfo_shift_hz: float = 0.0

    @cached_property
    def lead_samples(self) -> int:
        """Samples that `propagate` puts before a frame, and again after it."""
        return _SINC_REACH_SAMPLES + int(np.ceil(np.abs(self._delays_from_peak).max()))

    def propagate(
        self, frames: Samples, path_factors: NDArray[np.complex128], timing_samples: NDArray
    ) -> Samples:
        """Pass frames (n, samples) through the channel.

        Each frame has its own factor on each path, (n, paths), and its own delay of at most half a
        sample, (n,). Delays count from the channel's strongest response, where a receiver locks.
        """
        gains = (self._unit_power_gains * path_factors).astype(np.complex64)
        delays = np.add.outer(timing_samples, self._delays_from_peak).astype(np.float32)
        tap = np.arange(-self.lead_samples, self.lead_samples + 1, dtype=np.float32)
        taps = np.einsum("np,npt->nt", gains, _windowed_sinc(tap - delays[..., None]))

        length = frames.shape[-1] + 2 * self.lead_samples
        size = scipy.fft.next_fast_len(length, real=True)
        spectra = scipy.fft.fft(frames, size)
        spectra *= scipy.fft.fft(taps, size)
        return scipy.fft.ifft(spectra, overwrite_x=True)[:, :length]

    @cached_property
    def _response(self) -> NDArray[np.complex128]:
        """On the 52 subcarriers."""
        return np.asarray(self.path_gains) @ _delay_responses(np.asarray(self.path_delays_samples))

    @cached_property
    def _unit_power_gains(self) -> NDArray[np.complex128]:
        return np.asarray(self.path_gains) / np.sqrt(np.mean(np.abs(self._response) ** 2))

    @cached_property
    def _delays_from_peak(self) -> NDArray[np.float64]:
        delays = np.asarray(self.path_delays_samples)
        trials = np.arange(delays.min() - 1, delays.max() + 1, _PEAK_SEARCH_STEP_SAMPLES)
        strength = np.abs(_delay_responses(trials).conj() @ self._response)
        return delays - trials[strength.argmax()]


def _delay_responses(delays_samples: NDArray) -> NDArray[np.complex128]:
    return np.exp(-2j * np.pi / FFT_SIZE * np.outer(delays_samples, _SUBCARRIERS))


def _windowed_sinc(x: NDArray[np.float32]) -> NDArray[np.float32]:
    hann = np.cos(np.float32(np.pi / 2) * np.clip(x / _SINC_REACH_SAMPLES, -1, 1)) ** 2
    return np.sinc(x) * hann
