"""Finding the short training field in windows that hold little else, such as WiSig's."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rffi.dataset.alignment import (
    BATCH_SAMPLES,
    SHORT_PERIOD,
    SLACK,
    Alignment,
    Fault,
    normalised,
    padding,
)
from rffi.preamble import (
    FFT_SIZE,
    FIELD_SAMPLES,
    FIRST_LONG_SYMBOL,
    SHORT_WINDOW_SAMPLES,
    WINDOW_START,
    phasors,
    training_fields,
)

_LEAST_REPEATING = 0.5  # of the power, as at 0 dB
_LEAST_IN_TONES = 0.25  # of the power. A carrier or a narrow signal repeats too, in one tone.
_PROBED_ROWS = 64


def align_short(windows: NDArray) -> tuple[NDArray[np.complex64], Alignment]:
    """The first 128 samples of our window. Too little is known to conjugate rows one by one."""
    with np.errstate(all="ignore"):
        probe = np.array(windows[:: len(windows) // _PROBED_ROWS + 1], np.complex64)
        is_conjugated = np.mean(_search(probe.conj())[1] > 1.1 * _search(probe)[1]) > 0.5
        batches = np.array_split(windows, min(windows.size // BATCH_SAMPLES + 1, len(windows)))
        found = (_cut(batch.conj() if is_conjugated else batch) for batch in batches)
        fields, faults, starts = map(np.concatenate, zip(*found, strict=True))
    conjugated = is_conjugated & (faults == Fault.NONE)
    return fields, Alignment(faults, conjugated, starts + FIRST_LONG_SYMBOL)


def _cut(windows: NDArray) -> tuple[NDArray[np.complex64], NDArray, NDArray]:
    windows = np.array(windows, np.complex64, order="C")
    wanted, _ = _search(windows)
    last = windows.shape[1] - SHORT_WINDOW_SAMPLES
    starts = np.clip(wanted, 0, last)
    places = starts[:, None] + np.arange(SHORT_WINDOW_SAMPLES)
    fields = np.take_along_axis(windows, places, axis=1)
    is_padded = np.maximum(padding(fields), padding(fields[:, ::-1])) > SLACK
    faults = {
        Fault.NOT_FINITE: ~np.isfinite(fields).all(axis=1),
        Fault.NOT_FOUND: ~_is_short_field(normalised(fields)),
        Fault.SHORT_FIELD_CUT: (abs(starts - wanted) > SLACK) | is_padded,
    }
    return fields, np.select(list(faults.values()), list(faults)), starts


def _search(windows: NDArray[np.complex64]) -> tuple[NDArray[np.intp], NDArray]:
    """Where our window begins, and how well the training fields match there.

    The short field matches every 16 samples, but best where its start or its end does too.
    """
    samples, width = normalised(np.where(np.isfinite(windows), windows, 0)), windows.shape[1]
    sums = np.cumsum(samples[:, SHORT_PERIOD:] * samples[:, :-SHORT_PERIOD].conj(), axis=1)
    span = SHORT_WINDOW_SAMPLES - 2 * SHORT_PERIOD
    repeats = sums[:, span:] - sums[:, :-span]
    strongest = np.take_along_axis(repeats, abs(repeats).argmax(axis=1)[:, None], axis=1)
    phase_rad = np.angle(strongest) / SHORT_PERIOD * np.arange(width, dtype=np.float32)

    # Each period is matched by itself, since a turn-on transient may turn the phase by radians.
    size = fft.next_fast_len(width + 2 * FIELD_SAMPLES)
    steady = np.pad(samples * phasors(-phase_rad), [(0, 0), (FIELD_SAMPLES, 0)])
    spectra, ideal = fft.fft(steady, size), training_fields().astype(np.complex64)
    short, long = (
        abs(fft.ifft(spectra * fft.fft(part, size).conj(), overwrite_x=True))
        for part in (ideal[:SHORT_PERIOD], ideal[FIELD_SAMPLES:][:FFT_SIZE])
    )
    starts = width + FIELD_SAMPLES
    match = long[:, FIELD_SAMPLES:][:, :starts]
    for period in range(0, FIELD_SAMPLES, SHORT_PERIOD):
        match += short[:, period:][:, :starts]
    return match.argmax(axis=1) - FIELD_SAMPLES + WINDOW_START, match.max(axis=1)


def _is_short_field(fields: NDArray[np.complex64]) -> NDArray[np.bool_]:
    power = np.mean(abs(fields) ** 2, axis=1)
    repeating = np.mean(fields[:, SHORT_PERIOD:] * fields[:, :-SHORT_PERIOD].conj(), axis=1)
    tones = abs(fft.fft(fields.reshape(len(fields), -1, SHORT_PERIOD), norm="forward")) ** 2
    beside_strongest = power - tones.mean(axis=1).max(axis=1)
    return (abs(repeating) > _LEAST_REPEATING * power) & (
        beside_strongest > _LEAST_IN_TONES * power
    )
