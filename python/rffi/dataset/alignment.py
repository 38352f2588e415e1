"""Finding the training fields in windows that another receiver cut, and cutting ours from them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rffi.preamble import (
    FFT_SIZE,
    FIRST_LONG_SYMBOL,
    WINDOW_SAMPLES,
    WINDOW_START,
    phasors,
    training_fields,
)

CONJUGATED = "the samples were conjugated, or I and Q swapped; that is undone"

SHORT_PERIOD = 16
_GUARD = np.arange(17)
_SKIRT = np.arange(1, 4)  # A path that lacks part of the band spreads to the samples before it.
SLACK = 4  # The features allow for a window that is this many samples off.
BATCH_SAMPLES = 1 << 16
# Much as in the receiver. The paths explain 0.5 of noise or data, and 1.1 of long symbols at 0 dB.
_LEAST_EXPLAINED, _SURELY_EXPLAINED = 0.82, 1.1
_WEAKEST_PATH = 0.16


class Fault(IntEnum):
    NONE = 0
    NOT_FOUND = 1
    MISALIGNED = 2
    PADDED_START = 3
    PADDED_END = 4
    NOT_FINITE = 5
    SHORT_FIELD_CUT = 6


@dataclass(frozen=True)
class Alignment:
    faults: NDArray[np.int8]
    conjugated: NDArray[np.bool_]
    long_symbol: NDArray[np.intp]
    """Where the first one begins in each window."""

    def causes(self) -> dict[int, str]:
        """By row, in words that rows with the same fault share."""
        causes: dict[int, str] = {}
        for fault in set(np.unique(self.faults)) - {Fault.NONE}:
            rows = np.flatnonzero(self.faults == fault)
            words = _CAUSES[fault].format(int(np.median(self.long_symbol[rows])))
            causes |= dict.fromkeys(rows.tolist(), words)
        return causes


_CAUSES = {
    Fault.NOT_FOUND: "no 802.11 training fields were found; samples that are not at 20 MS/s need "
    "--sample-rate, and other signals load_dataset(..., windows=True)",
    Fault.SHORT_FIELD_CUT: "the window lacks part of the short training field",
    Fault.MISALIGNED: "the window is misaligned and lacks part of the training fields: the first "
    f"long symbol is near sample {{}}, and needs {FIRST_LONG_SYMBOL} samples before it and "
    f"{2 * FFT_SIZE} from there on",
    Fault.PADDED_START: "the window is padded where the short training field should be",
    Fault.PADDED_END: "the window is padded where the long training field should end",
    Fault.NOT_FINITE: "the preamble is not finite",
}


def align(windows: NDArray, preambles: NDArray[np.complex64]) -> Alignment:
    """Fill `preambles` (rows, 288) from `windows` that are at least as wide, or are the same array.

    Samples are cut out, and conjugated if they came so. None is ever made up.
    """
    rows = len(windows)
    result = Alignment(np.zeros(rows, np.int8), np.zeros(rows, bool), np.zeros(rows, np.intp))
    step = BATCH_SAMPLES // windows.shape[1] + 1
    for batch in (slice(start, start + step) for start in range(0, rows, step)):
        with np.errstate(all="ignore"):
            found = _align(np.array(windows[batch], np.complex64, order="C"))
        preambles[batch], result.faults[batch] = found[:2]
        result.conjugated[batch], result.long_symbol[batch] = found[2:]
    return result


def _align(windows: NDArray[np.complex64]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    rows, width = np.arange(len(windows)), windows.shape[1]
    finite = np.isfinite(windows)
    samples = windows if finite.all() else np.where(finite, windows, 0)
    lead, tail = padding(samples), padding(samples[:, ::-1])
    samples = normalised(samples)

    explained, first, paths = _search(samples)
    doubtful = np.flatnonzero(explained < _SURELY_EXPLAINED)
    conjugated = np.zeros(len(rows), bool)
    if len(doubtful):
        mirrored = _search(samples[doubtful].conj())
        better = mirrored[0] > np.maximum(explained[doubtful], _LEAST_EXPLAINED)
        conjugated[doubtful[better]] = True
        explained[conjugated], first[conjugated], paths[conjugated] = (v[better] for v in mirrored)

    def nearest_start(earliest: NDArray | int, latest: NDArray | int) -> tuple[NDArray, NDArray]:
        """And whether a path arrives about there: another receiver may have timed on an echo."""
        start = np.clip(first - FIRST_LONG_SYMBOL, earliest, latest)
        near = np.abs((first - FIRST_LONG_SYMBOL - start)[:, None] + _GUARD) <= SLACK
        return start, (paths & near).any(axis=1) & (latest - earliest >= -SLACK)

    anywhere, fits = nearest_start(0, width - WINDOW_SAMPLES)
    start, fits_signal = nearest_start(lead, width - WINDOW_SAMPLES - tail)
    start = np.clip(np.where(fits_signal, start, anywhere), 0, width - WINDOW_SAMPLES)
    preambles = np.lib.stride_tricks.sliding_window_view(windows, WINDOW_SAMPLES, 1)[rows, start]
    preambles[conjugated] = preambles[conjugated].conj()
    faults = {
        Fault.NOT_FINITE: ~np.isfinite(preambles).all(axis=1),
        Fault.NOT_FOUND: ~(explained > _LEAST_EXPLAINED),
        Fault.PADDED_END: ~fits_signal & (tail > SLACK) & (first + 2 * FFT_SIZE > width - tail),
        Fault.PADDED_START: ~fits_signal & fits,
        Fault.MISALIGNED: ~fits_signal,
    }
    return preambles, np.select(list(faults.values()), list(faults)), conjugated, first


def padding(samples: NDArray) -> NDArray[np.intp]:
    """The length of the run of equal samples with which each row begins."""
    repeats = np.argmax(samples != samples[:, :1], axis=1)
    return np.where(repeats > 1, repeats, 0)


def normalised(samples: NDArray[np.complex64]) -> NDArray[np.complex64]:
    """Without DC, and with a peak near 1. Zeros stay zeros."""
    present = samples != 0
    samples = samples * (1 / np.abs(samples.view(np.float32)).max(axis=1, keepdims=True))
    mean = samples.sum(axis=1) / np.count_nonzero(present, axis=1).astype(np.float32)
    return np.subtract(samples, mean[:, None], out=samples, where=present)


def _search(samples: NDArray[np.complex64]) -> tuple[NDArray, NDArray, NDArray]:
    """The share of the energy that long symbols explain, the earliest path's first long symbol,
    and which of the delays within a guard interval from there carry a path."""
    rows, width = np.arange(len(samples))[:, None], samples.shape[1]
    # For each place of the first long symbol, how well a short field before it repeats.
    reach = FIRST_LONG_SYMBOL + WINDOW_START
    sums = np.zeros((len(samples), reach + width - SHORT_PERIOD + 1), np.complex64)
    products = samples[:, SHORT_PERIOD:] * samples[:, :-SHORT_PERIOD].conj()
    np.cumsum(products, axis=1, out=sums[:, reach + 1 :])
    repeats = sums[:, 9 * SHORT_PERIOD :][:, :width] - sums[:, :width]
    strength = np.abs(repeats)
    rad_per_sample = np.angle(repeats[rows, strength.argmax(axis=1)[:, None]]) / SHORT_PERIOD

    size = fft.next_fast_len(width + FFT_SIZE + len(_GUARD))
    steady = samples * phasors(-rad_per_sample * np.arange(width, dtype=np.float32))
    long_symbol = training_fields()[-FFT_SIZE:].astype(np.complex64) / FFT_SIZE**0.5
    spectra = fft.fft(steady, size)
    spectra *= fft.fft(long_symbol, size).conj()
    match = np.abs(fft.ifft(spectra, overwrite_x=True)) ** 2
    power = match[:, :-FFT_SIZE] + match[:, FFT_SIZE:]

    strongest = (power[:, :width] * strength).argmax(axis=1)[:, None]
    peak = power[rows, strongest]
    earlier = np.maximum(strongest - _GUARD[::-1], 0)
    level = power[rows, earlier]
    is_path = (level >= _WEAKEST_PATH * peak) & (level >= power[rows, earlier + 1])
    is_path[:, -1] = True
    first = earlier[rows, is_path.argmax(axis=1)[:, None]]

    profile = power[rows, first + _GUARD]
    offsets = np.arange(width) - strongest
    energy = np.sum(np.abs(samples) ** 2, axis=1, where=(offsets >= 0) & (offsets < 2 * FFT_SIZE))
    # Where the window ends early, a chance match with its last few samples must not count.
    energy *= np.maximum(2 * FFT_SIZE / (width - strongest[:, 0]), 1) ** 0.75
    skirt = power[rows, np.maximum(first - _SKIRT, 0)].sum(axis=1)
    explained = np.nan_to_num((skirt + profile.sum(axis=1) + peak[:, 0]) / energy, posinf=0)
    return explained, first[:, 0], profile >= _WEAKEST_PATH * peak
