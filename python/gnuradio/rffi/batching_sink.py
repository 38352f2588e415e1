"""Gathers dataset rows into batches, so that NumPy's cost per call is shared by many frames."""

import threading

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import FACTS_DTYPE, has_inferred_address, selected_facts
from gnuradio.rffi.guarded_block import FrameSink

BATCH_ROWS = 1024
LONGEST_WAIT_S = 0.25


class BatchingSink(FrameSink):
    """Hands `take_batch` the `selected` frames and those that it `also_takes`, in order.

    They are records without their payloads. A timer passes on what has gathered when frames are
    few or stop coming.
    """

    record_dtype = FACTS_DTYPE
    batch_rows = BATCH_ROWS

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lock = threading.Lock()
        """Held during `take_batch` and `tick`, which run in more than one thread."""
        self._batch = np.empty((self.batch_rows, self.record_dtype.itemsize), np.uint8)
        self._gathered = 0
        self._closing = threading.Event()

    def take_batch(self, rows: NDArray) -> None:
        raise NotImplementedError

    def also_takes(self, frames: NDArray) -> NDArray[np.bool_]:
        return has_inferred_address(frames)

    def tick(self) -> None:
        """Called every `LONGEST_WAIT_S`, with or without frames."""

    def open(self) -> None:
        self._closing.clear()
        self._timer = threading.Thread(target=self._flush_regularly, daemon=True)
        self._timer.start()

    def take(self, frames: NDArray) -> None:
        with self.lock:
            records = selected_facts(frames, self.also_takes(frames))[:, None].view(np.uint8)
            while len(part := records[: len(self._batch) - self._gathered]):
                self._batch[self._gathered :][: len(part)] = part
                self._gathered += len(part)
                records = records[len(part) :]
                if self._gathered == len(self._batch):
                    self._flush()

    def close(self) -> None:
        self._closing.set()
        self._timer.join()
        with self.lock:
            self._flush()

    def _flush(self) -> None:
        batch, self._gathered = self._batch[: self._gathered], 0
        if 8 * len(batch) > len(self._batch):
            self._batch = np.empty_like(self._batch)
        else:  # Its taker may keep it, and a few rows must not hold on to a huge page.
            batch = batch.copy()
        rows = np.frombuffer(batch, self.record_dtype)
        if len(rows) and not self.error:  # Rows written after a failure would leave a gap.
            self.take_batch(rows)

    def _flush_regularly(self) -> None:
        while not self._closing.wait(LONGEST_WAIT_S):
            with self.lock, self.guard():
                self._flush()
                self.tick()
