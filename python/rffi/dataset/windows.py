"""From a researcher's windows, at any rate and of any length, to preambles."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.alignment import Alignment, Fault, align
from rffi.dataset.cells import blank_preambles
from rffi.dataset.short_alignment import align_short
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ, SHORT_WINDOW_SAMPLES, WINDOW_SAMPLES

_LOWEST_RATE_HZ, _HIGHEST_RATE_HZ = 5e6, 20e9


@dataclass
class Cutter:
    """For the windows of one file. The first that hold training fields settle how much is cut."""

    stated_rate_hz: float | None = None
    preamble_within: int | None = None
    is_short: bool | None = None

    def rate_hz(self, given_rate_hz: float | None) -> float:
        return self.stated_rate_hz or given_rate_hz or SAMPLE_RATE_HZ

    def cut(
        self, windows: NDArray[np.complex64], given_rate_hz: float | None
    ) -> tuple[NDArray[np.complex64], Alignment]:
        """Whole preambles, or their short training fields if most windows hold no more."""
        windows = _at_our_rate(windows[:, : self.preamble_within], self.rate_hz(given_rate_hz))
        if windows.shape[1] < SHORT_WINDOW_SAMPLES:
            raise RffiError(
                f"windows of {1e6 * windows.shape[1] / SAMPLE_RATE_HZ:g} µs are too short for any "
                f"feature, which takes {1e6 * SHORT_WINDOW_SAMPLES / SAMPLE_RATE_HZ:g} µs; "
                "only load_dataset(..., windows=True) reads them"
            )
        if self.is_short or windows.shape[1] < WINDOW_SAMPLES:
            return align_short(windows)
        preambles = blank_preambles(len(windows))
        whole = align(windows, preambles)
        if self.is_short is None and not self.preamble_within:
            if _found_share(whole) > 0.25:
                self.is_short = False
            elif _found_share((short := align_short(windows))[1]) > 0.5:
                self.is_short = True
                return short
        return preambles, whole


def _found_share(alignment: Alignment) -> float:
    return float(np.mean(alignment.faults == Fault.NONE))


def _at_our_rate(windows: NDArray[np.complex64], rate_hz: float) -> NDArray[np.complex64]:
    if not _LOWEST_RATE_HZ <= rate_hz <= _HIGHEST_RATE_HZ:
        raise RffiError(
            f"a sample rate of {rate_hz:g} Hz holds no Wi-Fi preamble; it is in hertz, such as 25e6"
        )
    ratio = Fraction(SAMPLE_RATE_HZ / rate_hz).limit_denominator(1000)
    if ratio == 1:
        return windows
    from scipy.signal import resample_poly

    # The filter is real, and SciPy is much faster if it is not made complex.
    parts = np.stack([windows.real, windows.imag], dtype=np.float32)
    i, q = resample_poly(parts, ratio.numerator, ratio.denominator, axis=2)
    return np.stack([i, q], axis=2).view(np.complex64)[..., 0]
