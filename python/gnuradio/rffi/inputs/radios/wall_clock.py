"""Dating a SoapySDR radio's samples by the computer's clock, which also shows those it loses."""

import math
import time

import numpy as np
import pmt
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.guarded_block import GuardedBlock
from gnuradio.rffi.inputs.tags import TIME_KEY, tag_time

WINDOW_S = 0.5
"""Longer than any driver's buffers, so at some moment in it the samples arrive on time."""
SMALLEST_LOSS_S = 0.005
_MOST_DRIFT = 200e-6
_SAMPLES_A_CALL = 1 << 14


class WallClock(GuardedBlock):
    """Passes samples on, with `rx_time` tags in Unix time that jump by what is lost.

    A driver's own tags count from 0, and most drivers lose samples without sending one. Such a
    loss shows as samples that stay late, so its tag comes up to a second after it.
    """

    def __init__(self, rate_hz: float) -> None:
        super().__init__("wall_clock", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_output_multiple(_SAMPLES_A_CALL)
        self._rate_hz = rate_hz
        # All other times count from these, by the clock that is never set.
        self._unix_s, self._monotonic_s = time.time(), time.monotonic()
        self._sample_zero_s: float | None = None
        self._device_zero_s: float | None = None
        self._usual_delay_s = self._least_delay_s = math.inf
        self._window_end_s = 0.0

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        first, count = self.nitems_read(0), len(inputs[0])
        outputs[0][:] = inputs[0]
        now_s = time.monotonic() - self._monotonic_s
        if self._sample_zero_s is None:
            self._window_end_s = now_s + WINDOW_S
            self._stamp(first, now_s - count / self._rate_hz)
        delay_s = now_s - self._time_s(first + count)
        self._least_delay_s = min(self._least_delay_s, delay_s)
        if now_s >= self._window_end_s:
            self._end_window(first, now_s)
        for tag in self.get_tags_in_window(0, 0, count, TIME_KEY):
            device_s = sum(pmt.to_python(tag.value))
            if self._device_zero_s is None:
                self._device_zero_s = self._time_s(tag.offset) - device_s
            elif self._device_zero_s + device_s > self._time_s(tag.offset) + 1 / self._rate_hz:
                self._stamp(tag.offset, self._device_zero_s + device_s)
                self._least_delay_s = min(self._least_delay_s, self._usual_delay_s)
        return count

    def _end_window(self, index: int, now_s: float) -> None:
        lost_s = self._least_delay_s - self._usual_delay_s
        if lost_s > SMALLEST_LOSS_S:
            self._stamp(index, self._time_s(index) + lost_s)
        else:
            drifted_s = self._usual_delay_s + _MOST_DRIFT * WINDOW_S
            self._usual_delay_s = min(self._least_delay_s, drifted_s)
        self._least_delay_s, self._window_end_s = math.inf, now_s + WINDOW_S

    def _time_s(self, index: int) -> float:
        return (self._sample_zero_s or 0.0) + index / self._rate_hz

    def _stamp(self, index: int, time_s: float) -> None:
        self._sample_zero_s = time_s - index / self._rate_hz
        tag_time(self, index, self._unix_s, time_s)
