"""Dating a SoapySDR radio's samples by the computer's clock, which also shows those it loses."""

import math
import time
from typing import NamedTuple

WINDOW_S = 0.5
"""Longer than any driver's buffers, so at some moment in it the samples arrive on time."""
SMALLEST_LOSS_S = 0.005
_MOST_DRIFT = 200e-6


class Stamp(NamedTuple):
    sample: int
    time_s: float


class WallClock:
    """Stamps samples with times that go on from `now_s`, and jump by what is lost.

    A driver's own stamps count from 0, and most drivers lose samples without sending one. Such a
    loss shows as samples that stay late, so its stamp comes up to a second after it.
    """

    def __init__(self, rate_hz: float, now_s: float) -> None:
        self._rate_hz = rate_hz
        self._zero_s = time.monotonic() - now_s  # By the clock that is never set.
        self.restart()

    def restart(self) -> None:
        """The stream begins anew, with sample 0."""
        self._sample_zero_s = self._window_end_s = 0.0
        self._device_zero_s: float | None = None
        self._usual_delay_s = self._least_delay_s = math.inf

    def stamps(self, first: int, count: int, of_driver: list[Stamp]) -> list[Stamp]:
        """For samples that have just arrived."""
        now_s, stamps = time.monotonic() - self._zero_s, []
        if first == 0:
            self._window_end_s = now_s + WINDOW_S
            stamps.append(self._stamp(first, now_s - count / self._rate_hz))
        delay_s = now_s - self._time_s(first + count)
        self._least_delay_s = min(self._least_delay_s, delay_s)
        if now_s >= self._window_end_s and (lost_s := self._end_window(now_s)):
            stamps.append(self._stamp(first, self._time_s(first) + lost_s))
        for index, device_s in of_driver:
            if self._device_zero_s is None:
                self._device_zero_s = self._time_s(index) - device_s
            elif self._device_zero_s + device_s > self._time_s(index) + 1 / self._rate_hz:
                stamps.append(self._stamp(index, self._device_zero_s + device_s))
                self._least_delay_s = min(self._least_delay_s, self._usual_delay_s)
        return stamps

    def _end_window(self, now_s: float) -> float:
        """The time that was lost in it."""
        least_delay_s, self._least_delay_s = self._least_delay_s, math.inf
        self._window_end_s = now_s + WINDOW_S
        if (lost_s := least_delay_s - self._usual_delay_s) > SMALLEST_LOSS_S:
            return lost_s
        self._usual_delay_s = min(least_delay_s, self._usual_delay_s + _MOST_DRIFT * WINDOW_S)
        return 0.0

    def _time_s(self, index: int) -> float:
        return self._sample_zero_s + index / self._rate_hz

    def _stamp(self, index: int, time_s: float) -> Stamp:
        self._sample_zero_s = time_s - index / self._rate_hz
        return Stamp(index, time_s)
