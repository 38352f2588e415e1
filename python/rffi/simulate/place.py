"""What the spot where a radio stands does to its frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE, LONG_SPECTRUM, SAMPLE_RATE_HZ
from rffi.simulate.emission import TAIL_SAMPLES
from rffi.simulate.transmitter import Samples

_SUBCARRIERS = np.flatnonzero(LONG_SPECTRUM) - FFT_SIZE // 2
_SINC_REACH_SAMPLES = 10
_CLOCK_REACH_SAMPLES = 3
_PEAK_SEARCH_STEP_SAMPLES = 1 / 32
_BAND_EDGE_RAD_PER_SAMPLE = 2 * np.pi * 28 / FFT_SIZE
_WORST_CLOCK_ERROR = 3e-3
"""Left on the outermost subcarrier at a frame's ends. The mean error is 20 dB smaller."""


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
        return spread + _SINC_REACH_SAMPLES + _CLOCK_REACH_SAMPLES + TAIL_SAMPLES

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
    clock_error = 1e-6 * clock_ppm[:, None]
    middle = length / 2
    delays = (delays_samples - clock_error * (middle - lead_samples)).astype(np.float32)
    reach = lead_samples - TAIL_SAMPLES
    tap = np.arange(-lead_samples, reach + 1, dtype=np.float32)
    taps = np.einsum(
        "np,npt->nt", gains.astype(np.complex64), _windowed_sinc(tap - delays[..., None])
    )
    size = scipy.fft.next_fast_len(length, real=True)
    spectra = scipy.fft.fft(emitted, size)
    spectra *= scipy.fft.fft(taps, size)
    received = scipy.fft.ifft(spectra)

    # The clock's slip from the frame's middle, as a Taylor series of as many terms as it needs.
    slip = clock_error.astype(np.float32) * (np.arange(size, dtype=np.float32) - middle)
    derivative = (2j * np.pi * scipy.fft.fftfreq(size)).astype(np.complex64)
    worst_slip_rad = _BAND_EDGE_RAD_PER_SAMPLE * np.abs(clock_error).max() * middle
    error, weights = 1.0, np.float32(1)
    for order in count(1):
        error *= worst_slip_rad / order
        if error < _WORST_CLOCK_ERROR:
            break
        spectra *= derivative / order
        weights = weights * slip
        received += weights * scipy.fft.ifft(spectra)
    return received[:, :length]


def _delay_responses(delays_samples: NDArray) -> NDArray[np.complex128]:
    """On the 52 subcarriers."""
    return np.exp(-2j * np.pi / FFT_SIZE * np.outer(delays_samples, _SUBCARRIERS))


def _windowed_sinc(x: NDArray[np.float32]) -> NDArray[np.float32]:
    hann = np.cos(np.float32(np.pi / 2) * np.clip(x / _SINC_REACH_SAMPLES, -1, 1)) ** 2
    return np.sinc(x) * hann
