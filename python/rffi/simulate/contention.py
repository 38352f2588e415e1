"""Who sends what and when, where stations contend for a channel (IEEE 802.11-2020, 10.3)."""

import heapq
import itertools
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SIFS_SAMPLES, _SLOT_SAMPLES = 320, 180
_DIFS_SAMPLES = _SIFS_SAMPLES + 2 * _SLOT_SAMPLES
_SIFS_TOLERANCE_SAMPLES = _SLOT_SAMPLES // 10
_SENSING_SAMPLES = 80
"""A burst that began less than this ago is not sensed yet, so those of one slot collide."""
_WINDOW_SLOTS = 16
_SENSED_SNR_DB = 10.0
_CAPTURE_DB = 10.0
"""By which a burst must outdo every other at its receiver, to be answered."""


class Step(NamedTuple):
    """One burst of an exchange."""

    sender: int
    receiver: int
    frame_type: str
    rate: str
    length_bytes: int
    sample_count: int


@dataclass(frozen=True)
class Burst:
    step: Step
    start: int
    follows: int | None
    """The position of the burst that came a SIFS before it in its exchange."""
    reserves_until: int
    """Those who hear it keep quiet so long."""

    @property
    def end(self) -> int:
        return self.start + self.step.sample_count


class Contention:
    """Stations that always have something to send. Some cannot hear each other.

    `snr_db` is from each station to each. `next_exchange` gives the steps that one would like.
    """

    def __init__(
        self,
        snr_db: NDArray[np.float64],
        next_exchange: Callable[[int], Sequence[Step]],
        rng: np.random.Generator,
    ) -> None:
        self._snr_db, self._next_exchange, self._rng = snr_db, next_exchange, rng
        self._bursts: list[Burst] = []
        self._recent: list[Burst] = []

    def run(self, sample_count: int) -> list[Burst]:
        """The bursts that begin within so many samples, in their order."""
        stations = [self._station(index) for index in range(len(self._snr_db))]
        wakings = sorted((next(station), index) for index, station in enumerate(stations))
        while wakings[0][0] < sample_count:
            index = wakings[0][1]
            heapq.heapreplace(wakings, (next(stations[index]), index))
        return self._bursts

    def _station(self, station: int) -> Generator[int, None, None]:
        """Yields the sample at which it next acts. It also acts for whoever answers it."""
        quiet_from = 0
        while True:
            slots = int(self._rng.integers(_WINDOW_SLOTS))
            yield (now := quiet_from + _DIFS_SAMPLES + slots * _SLOT_SAMPLES)
            quiet_from = self._sensed_until(station, now)
            if quiet_from + _DIFS_SAMPLES <= now:
                quiet_from = yield from self._exchange(self._next_exchange(station), now)

    def _exchange(self, steps: Sequence[Step], now: int) -> Generator[int, None, int]:
        """Returns its end. The first burst that does not get through is its last."""
        planned_end = now + sum(step.sample_count + _SIFS_SAMPLES for step in steps) - _SIFS_SAMPLES
        follows = None
        for step in steps:
            burst, follows = Burst(step, now, follows, planned_end), len(self._bursts)
            self._bursts.append(burst)
            self._recent.append(burst)
            yield burst.end
            if step is steps[-1] or not self._gets_through(burst):
                break
            miss = self._rng.integers(-_SIFS_TOLERANCE_SAMPLES, _SIFS_TOLERANCE_SAMPLES + 1)
            yield (now := burst.end + _SIFS_SAMPLES + int(miss))
        return burst.end

    def _sensed_until(self, station: int, now: int) -> int:
        self._recent = list(itertools.dropwhile(lambda old: self._is_over(old, now), self._recent))
        sensed = (
            burst.reserves_until
            for burst in self._recent
            if burst.start + _SENSING_SAMPLES <= now
            and self._snr_db[burst.step.sender, station] >= _SENSED_SNR_DB
        )
        return max(sensed, default=0)

    def _is_over(self, old: Burst, now: int) -> bool:
        """It neither holds anyone back, nor overlaps a burst that is still on the air."""
        begun = min((burst.start for burst in self._recent if burst.end >= now), default=now)
        return old.reserves_until + _DIFS_SAMPLES < begun

    def _gets_through(self, burst: Burst) -> bool:
        snr_db = self._snr_db[:, burst.step.receiver]
        rivals_db = (
            snr_db[other.step.sender]
            for other in self._recent
            if other is not burst and other.start < burst.end and other.end > burst.start
        )
        is_to_itself = burst.step.sender == burst.step.receiver
        return is_to_itself or snr_db[burst.step.sender] >= max([0, *rivals_db]) + _CAPTURE_DB
