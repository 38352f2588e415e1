"""One radio heard from one place for the length of a capture, and what varies meanwhile."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from rffi.preamble import FIELD_SAMPLES, WINDOW_SAMPLES, WINDOW_START
from rffi.simulate.modes import RATE_FIELDS
from rffi.simulate.place import Place
from rffi.simulate.radio import LATE_WINDOW_START, Radio, phasors
from rffi.simulate.transmitter import Samples, legacy_opening, signal_bits

AVERAGE_LEVEL_DBFS = -17.0
PREAMBLE_RATE_MBPS = 6
"""The rate of the frames that `Link.preambles` cuts its windows from."""

# The start of SIGNAL reaches into the window. With this length, it disturbs a late window's last
# sample about as much as in the real rows.
_OPENING = legacy_opening(signal_bits(RATE_FIELDS[PREAMBLE_RATE_MBPS], 128))[:344]
_BATCH_FRAMES = 250
_DRIFT_HARMONICS = np.arange(1, 9)


@dataclass(frozen=True)
class Conditions:
    """Noise, and what changes from frame to frame. Each jitter is a standard deviation."""

    snr_db: float = 27.0
    """At the fleet's average level. The noise floor is the receiver's, the same for all radios."""
    level_jitter_db: float = 2.0
    cfo_jitter_hz: float = 700.0
    cfo_drift_hz: float = 600.0
    """RMS of the slow wander of the CFO over one capture."""
    transient_jitter: float = 0.045
    """Of the transient's size, as a fraction."""
    path_jitter: float = 0.07
    """Of each path's complex gain, as a fraction."""
    path_drift: float = 0.2
    """RMS of the slow wander of the same over one capture."""
    timing_reach_samples: float = 0.5
    """A frame arrives up to this far either side of a sampling instant."""

    @classmethod
    def steady(cls, snr_db: float = np.inf) -> "Conditions":
        """Frames that differ only in their carrier phase and noise."""
        return cls(**{field.name: 0.0 for field in fields(cls)} | {"snr_db": snr_db})

    @property
    def noise_dbfs(self) -> float:
        return AVERAGE_LEVEL_DBFS - self.snr_db

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> Samples:
        return complex_normal(shape, 10 ** (self.noise_dbfs / 20), rng)


class Link:
    """The `frame_count` frames of one capture, handed out in order."""

    def __init__(
        self,
        radio: Radio,
        place: Place,
        conditions: Conditions,
        frame_count: int,
        rng: np.random.Generator,
    ) -> None:
        self.radio, self.place, self.conditions = radio, place, conditions
        self._frame_count, self._frames_sent, self._rng = frame_count, 0, rng
        self._cfo_drift_hz = conditions.cfo_drift_hz * rng.standard_normal(len(_DRIFT_HARMONICS))
        drift_shape = len(_DRIFT_HARMONICS), len(place.path_gains)
        self._path_drift = complex_normal(drift_shape, conditions.path_drift, rng)

    def carry(self, frames: Samples) -> tuple[Samples, NDArray[np.float64]]:
        """The next ideal frames as they reach the receiver, before its noise, and their SNR in dB.

        Each row grows by `place.lead_samples` at both ends.
        """
        count, rng, conditions = len(frames), self._rng, self.conditions
        progress = (self._frames_sent + np.arange(count)) / self._frame_count
        self._frames_sent += count
        wander = _wander(progress)
        cfo_hz = self.place.cfo_shift_hz + wander @ self._cfo_drift_hz
        emitted = self.radio.emit(
            frames,
            cfo_error_hz=rng.normal(cfo_hz, conditions.cfo_jitter_hz),
            transient_scale=rng.normal(1, conditions.transient_jitter, count),
        )

        level_db = rng.normal(self.place.level_db, conditions.level_jitter_db, count)
        gain = 10 ** ((AVERAGE_LEVEL_DBFS + level_db) / 20) * phasors(rng.random(count))
        fading = complex_normal((count, len(self.place.path_gains)), conditions.path_jitter, rng)
        fading += wander @ self._path_drift
        timing = conditions.timing_reach_samples * rng.uniform(-1, 1, count)
        received = self.place.propagate(emitted, gain[:, None] * (1 + fading), timing)
        training = received[:, self.place.lead_samples :][:, : 2 * FIELD_SAMPLES]
        power_dbfs = 10 * np.log10(np.mean(np.abs(training) ** 2, axis=1, dtype=float))
        return received, power_dbfs - conditions.noise_dbfs

    def preamble_batches(
        self, *, late_window: bool = False
    ) -> Iterator[tuple[Samples, NDArray[np.float64]]]:
        """The capture's noisy preambles (n, 288) and their SNR in dB, a few hundred at a time."""
        start = self.place.lead_samples + (LATE_WINDOW_START if late_window else WINDOW_START)
        while count := min(_BATCH_FRAMES, self._frame_count - self._frames_sent):
            received, snr_db = self.carry(np.broadcast_to(_OPENING, (count, len(_OPENING))))
            window = received[:, start : start + WINDOW_SAMPLES]
            yield window + self.conditions.noise(window.shape, self._rng), snr_db

    def preambles(self, *, late_window: bool = False) -> Samples:
        """The capture's noisy preambles, (frame_count, 288)."""
        return np.concatenate([rows for rows, _ in self.preamble_batches(late_window=late_window)])


def _wander(progress: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cosines that, with random weights of unit variance, sum to a smooth random walk of RMS 1."""
    cosines = np.cos(np.pi * np.outer(progress, _DRIFT_HARMONICS)) / _DRIFT_HARMONICS
    return cosines / np.sqrt(np.sum(0.5 / _DRIFT_HARMONICS**2))


def complex_normal(shape: tuple[int, ...], rms: float, rng: np.random.Generator) -> Samples:
    """Circular Gaussian values, in polar form, which is faster than `standard_normal`."""
    magnitude = np.sqrt(-np.log1p(-rng.random(shape, np.float32))) * np.float32(rms)
    return magnitude * phasors(rng.random(shape, np.float32))
