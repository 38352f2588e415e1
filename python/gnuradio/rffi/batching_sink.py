"""Gathers dataset rows into batches, so that NumPy's cost per call is shared by many frames."""

import threading

import numpy as np
from gnuradio.rffi.rffi_python import frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.guarded_block import FrameSink

BATCH_ROWS = 1024
LONGEST_WAIT_S = 0.25
ROW_FIELDS = (
    "transmitter_address",
    "sample_index",
    "time_s",
    "snr_db",
    "cfo_hz",
    "rate_mbps",
    "preamble",
)


class BatchingSink(FrameSink):
    """Hands `take_batch` the `selected` frames, in order, as records with the `ROW_FIELDS`.

    A timer passes on what has gathered when frames are few or stop coming.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lock = threading.Lock()
        """Held during `take_batch` and `tick`, which run in more than one thread."""
        self._rows = np.empty(BATCH_ROWS, [(name, frame_dtype[name]) for name in ROW_FIELDS])
        self._row_count = 0
        self._closing = threading.Event()

    def take_batch(self, rows: NDArray) -> None:
        """`rows` is reused afterwards: copy what you keep."""
        raise NotImplementedError

    def tick(self) -> None:
        """Called every `LONGEST_WAIT_S`, with or without frames."""

    def open(self) -> None:
        self._closing.clear()
        self._timer = threading.Thread(target=self._flush_regularly, daemon=True)
        self._timer.start()

    def take(self, frames: NDArray) -> None:
        selected = np.flatnonzero(frames["selected"])
        with self.lock:
            while len(selected):
                room = self._rows[self._row_count : self._row_count + len(selected)]
                fitting, selected = selected[: len(room)], selected[len(room) :]
                for name in ROW_FIELDS:
                    room[name] = frames[name][fitting]
                self._row_count += len(room)
                if self._row_count == BATCH_ROWS:
                    self._flush()

    def close(self) -> None:
        self._closing.set()
        self._timer.join()
        with self.lock:
            self._flush()

    def _flush(self) -> None:
        rows, self._row_count = self._rows[: self._row_count], 0
        if len(rows) and not self.error:  # Rows written after a failure would leave a gap.
            self.take_batch(rows)

    def _flush_regularly(self) -> None:
        while not self._closing.wait(LONGEST_WAIT_S):
            with self.lock, self.guard():
                self._flush()
                self.tick()
