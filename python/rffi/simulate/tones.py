"""Which subcarriers each format fills, and how spectra become OFDM symbols."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE
from rffi.simulate.coding import scrambler_sequences

Samples: TypeAlias = NDArray[np.complex64]

_TURNS_OF_EACH_20_MHZ = {20: [1], 40: [1, 1j], 80: [1, -1, -1, -1]}


@dataclass(frozen=True)
class Tones:
    fft_size: int
    innermost: int
    outermost: int
    upper_pilots: tuple[int, ...]
    pilot_signs: str
    pilots_move: bool = True
    """Whether the signs move down by one pilot with each symbol."""
    upper_half_only: bool = False

    @cached_property
    def used(self) -> NDArray[np.intp]:
        return self._mirrored(np.arange(self.innermost, self.outermost + 1))

    @cached_property
    def pilots(self) -> NDArray[np.intp]:
        return self._mirrored(np.array(self.upper_pilots))

    @cached_property
    def data(self) -> NDArray[np.intp]:
        return np.setdiff1d(self.used, self.pilots)

    def spectra(self, points: Samples, first_pilot: int) -> Samples:
        """(..., symbols, data carriers) among pilots. `first_pilot` counts the symbols before."""
        symbol = np.arange(points.shape[-2])[:, None]
        polarity = 1 - 2.0 * scrambler_sequences()[-1].take(first_pilot + symbol, mode="wrap")
        signs = np.array([1 if sign == "+" else -1 for sign in self.pilot_signs])
        pilots = signs.take(np.arange(len(self.pilots)) + symbol * self.pilots_move, mode="wrap")
        spectra = np.zeros((*points.shape[:-1], self.fft_size), np.complex64)
        spectra[..., self.data] = points
        spectra[..., self.pilots] = polarity * pilots
        return spectra

    def _mirrored(self, upper: NDArray[np.intp]) -> NDArray[np.intp]:
        return upper if self.upper_half_only else np.r_[-upper[::-1], upper]


LEGACY_TONES = Tones(64, 1, 26, (7, 21), "+++-", pilots_move=False)
HE_SIGNAL_TONES = replace(LEGACY_TONES, outermost=28)
HT_TONES = {
    20: Tones(64, 1, 28, (7, 21), "+++-"),
    40: Tones(128, 2, 58, (11, 25, 53), "+++--+"),
    80: Tones(256, 2, 122, (11, 39, 75, 103), "+++--+++"),
}
"""802.11n and 802.11ac, by width in MHz (19.3.11.10, 21.3.10.10)."""
HE_TONES = {
    20: Tones(256, 2, 122, (22, 48, 90, 116), "+++--+++"),
    40: Tones(512, 3, 244, (10, 36, 78, 104, 144, 170, 212, 238), "+++--+++"),
    80: Tones(1024, 3, 500, (24, 92, 158, 226, 266, 334, 400, 468), "+++--+++"),
}
"""802.11ax (27.3.12.13)."""
UPPER_106_TONES = replace(HE_TONES[20], innermost=17, pilot_signs="+++-", upper_half_only=True)
EHT_TONES = HE_TONES | {
    80: replace(HE_TONES[80], upper_pilots=(18, 86, 152, 220, 266, 334, 400, 468))
}
"""802.11be (36.3.13.11)."""


def duplicated(spectra: NDArray, width_mhz: int) -> NDArray:
    """Spectra of 64 tones, repeated in each 20 MHz of a channel and `turned`."""
    if width_mhz == 20:
        return spectra
    return turned(np.tile(np.fft.fftshift(spectra, axes=-1), width_mhz // 20), width_mhz)


def turned(spectra: NDArray, width_mhz: int) -> NDArray:
    """With the phases that keep a wide channel's peaks low (21.3.7.5)."""
    if width_mhz == 20:
        return spectra
    turns = np.repeat(np.array(_TURNS_OF_EACH_20_MHZ[width_mhz], np.complex64), FFT_SIZE)
    return spectra * np.fft.ifftshift(turns)


def to_time(spectra: NDArray, tone_count: float, guard_samples: int) -> Samples:
    """(..., symbols, tones) as symbols in a row, of unit power if `tone_count` tones have it."""
    symbols = scipy.fft.ifft(spectra.astype(np.complex64, copy=False), norm="forward")
    symbols *= np.float32(tone_count**-0.5)
    guarded = np.concatenate([symbols[..., symbols.shape[-1] - guard_samples :], symbols], axis=-1)
    return guarded.reshape(*spectra.shape[:-2], -1)
