"""Cutting the selected frames' samples out of a channel's stream."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from functools import partial
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.frame_rows import selected_facts
from gnuradio.rffi.guarded_block import FrameSink, GuardedBlock

MARGIN_SAMPLES = 100
"""Kept on either side, for the ramps and the noise. It is half the shortest gap between frames."""
REACH_SAMPLES = 1 << 21
"""More than the stream's buffer and the longest burst together: the receiver has counted every
burst that began this long before the newest sample."""

Write = Callable[[np.void, int, NDArray[np.complex64]], None]
"""Takes a frame's record, how many of the samples lie before the frame, and the samples."""


class BurstCutter(GuardedBlock):
    """Takes the stream that `receiver` takes. Its block `frames` takes what that puts out.

    Frames come any time after their samples, so these are held until the bursts that the receiver
    had counted by then have all arrived.
    """

    def __init__(self, receiver: gr.basic_block, write: Write) -> None:
        super().__init__("burst_cutter", [np.complex64], None)
        self.frames = _FrameInlet(self)
        self._receiver, self._write = receiver, write
        self._changed = threading.Condition()
        self._pieces: list[tuple[int, NDArray[np.complex64]]] = []
        self._checkpoints: deque[tuple[int, int]] = deque()
        """How many samples had come, and how many bursts the receiver had counted."""
        self._waiting: deque[np.void] = deque()
        self._latest_span = 0, 0
        self._end = self._bursts_seen = 0
        self._samples_ended = self._frames_ended = False

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        with self._changed:
            self._changed.wait_for(self._has_room)
            self._checkpoints.append((self._end, self._receiver.counters()["bursts"]))
            self._pieces.append((self._end, inputs[0].copy()))
            self._end += len(inputs[0])
            self._cut()
            self._let_go()
        return len(inputs[0])

    def close(self) -> None:
        with self._changed:
            self._samples_ended = True
            self._cut()

    def take(self, frames: NDArray) -> None:
        with self._changed:
            self._bursts_seen += np.count_nonzero(frames["mpdu_index"] == 0)
            self._waiting.extend(f for f in selected_facts(frames) if f["sample_index"] >= 0)
            self._latest_span = _span(frames[-1])
            self._cut()
            self._let_go()

    def end_frames(self) -> None:
        with self._changed:
            self._frames_ended = True
            self._changed.notify()
        self.finish_deferred()

    def _has_room(self) -> bool:
        held = sum(len(piece) for _, piece in self._pieces)
        return held < 4 * REACH_SAMPLES or self._frames_ended

    def _cut(self) -> None:
        while self._waiting:
            first, end = _span(self._waiting[0])
            if end > self._end and not self._samples_ended:
                break
            frame, samples = self._waiting.popleft(), self._samples(first, end)
            lead = int(frame["sample_index"]) - first
            self.defer(partial(self._write, frame, lead, samples), samples.nbytes)

    def _let_go(self) -> None:
        """The latest burst's samples stay: it may be an A-MPDU whose later MPDUs are to come."""
        while self._checkpoints and self._checkpoints[0][1] <= self._bursts_seen:
            settled = self._checkpoints.popleft()[0] - REACH_SAMPLES
            first, end = self._latest_span
            self._pieces = [
                (start, piece)
                for start, piece in self._pieces
                if start + len(piece) > settled or (start < end and start + len(piece) > first)
            ]
        self._changed.notify()

    def _samples(self, first: int, end: int) -> NDArray[np.complex64]:
        pieces = self._pieces[bisect_right(self._pieces, first, key=itemgetter(0)) - 1 :]
        samples = np.concatenate(
            [piece[max(0, first - start) : end - start] for start, piece in pieces if start < end]
        )
        assert len(samples) == min(end, self._end) - first, "samples were let go too soon"
        return samples


def _span(frame: np.void) -> tuple[int, int]:
    start = int(frame["sample_index"])
    return max(0, start - MARGIN_SAMPLES), start + int(frame["sample_count"]) + MARGIN_SAMPLES


class _FrameInlet(FrameSink):
    def __init__(self, cutter: BurstCutter) -> None:
        super().__init__("burst_cutter_frames")
        self._cutter = cutter

    def take(self, frames: NDArray) -> None:
        self._cutter.take(frames)

    def close(self) -> None:
        self._cutter.end_frames()
