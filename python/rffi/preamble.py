"""The legacy 802.11 preamble (IEEE 802.11-2020, 17.3.3) and the window of it that datasets keep."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE_HZ = 20e6
FFT_SIZE = 64
FIELD_SAMPLES = 160
"""Length of the short training field, and of the long one."""

SUBCARRIERS = np.r_[-26:0, 1:27]
"""Those that the long training field uses, which are also their bins in an FFT."""

WINDOW_START = 32
"""Samples from a frame's first short symbol to the start of the stored window."""
WINDOW_SAMPLES = 288
SHORT_WINDOW_SAMPLES = FIELD_SAMPLES - WINDOW_START
"""As much of that window as lies in the short training field."""
FIRST_LONG_SYMBOL = 160
"""Index of the first long symbol in the stored window."""


def _spectrum(signs: str, spacing: int) -> NDArray[np.float64]:
    """64 bins with DC at index 32, from the signs of the subcarriers `spacing` apart around DC."""
    spectrum = np.zeros(FFT_SIZE)
    bins = FFT_SIZE // 2 + spacing * (np.arange(len(signs)) - len(signs) // 2)
    spectrum[bins] = ["-0+".index(sign) - 1 for sign in signs]
    return spectrum


SHORT_SPECTRUM = np.sqrt(13 / 6) * (1 + 1j) * _spectrum("+-+--+0--++++", 4)
LONG_SPECTRUM = _spectrum("++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++", 1)


def training_fields() -> NDArray[np.complex128]:
    """The ideal 320 samples of the short and long training fields, at unit mean power."""
    spectra = np.fft.ifftshift([SHORT_SPECTRUM, LONG_SPECTRUM], axes=-1)
    short, long = np.fft.ifft(spectra) * FFT_SIZE / np.sqrt(52)
    n = np.arange(FIELD_SAMPLES)
    return np.concatenate([short[n % FFT_SIZE], long[(n - 32) % FFT_SIZE]])


def phasors(phase_rad: NDArray[np.float32]) -> NDArray[np.complex64]:
    """exp(j phase), several times as fast as NumPy's complex `exp`."""
    values = np.empty(phase_rad.shape, np.complex64)
    values.real, values.imag = np.cos(phase_rad), np.sin(phase_rad)
    return values
