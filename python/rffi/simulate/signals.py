"""Phasors and random processes, in single precision, where NumPy has SIMD."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.simulate.tones import Samples

WANDER_HARMONICS = np.arange(1, 9)


def phasors(cycles: NDArray[np.floating]) -> Samples:
    """exp(2 pi j cycles)."""
    angle = (cycles - np.rint(cycles)).astype(np.float32, copy=False)
    angle *= np.float32(2 * np.pi)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def complex_normal(shape: tuple[int, ...], rms: float, rng: np.random.Generator) -> Samples:
    """Circular Gaussian values, in polar form, which is faster than `standard_normal`."""
    magnitude = np.sqrt(-np.log(1 - rng.random(shape, np.float32))) * np.float32(rms)
    return magnitude * phasors(rng.random(shape, np.float32))


def lowpass_noise(rows: int, count: int, corner: float, rng: np.random.Generator) -> NDArray:
    """Gaussian rows of unit variance with one pole at `corner` cycles a value."""
    size = scipy.fft.next_fast_len(count + int(1 / corner), real=True)
    shape = 1 / np.hypot(corner, scipy.fft.fftfreq(size))
    shape *= np.sqrt(2 / np.sum(shape**2))
    spectra = complex_normal((rows, size), 1, rng) * shape.astype(np.float32)
    return scipy.fft.fft(spectra)[:, :count].real


def wander(progress: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cosines that, with random weights of unit variance, sum to a smooth random walk of RMS 1."""
    cosines = np.cos(np.pi * np.outer(progress, WANDER_HARMONICS)) / WANDER_HARMONICS
    return cosines / np.sqrt(np.sum(0.5 / WANDER_HARMONICS**2))
