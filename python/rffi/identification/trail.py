"""Runs of frames that are kept from batch to batch, and looked at now and then."""

import math

import numpy as np
from numpy.typing import NDArray

MOST_FRAMES_BETWEEN_LOOKS = 512
_FRESH_AFTER_S = 10.0


class Trail:
    """The latest frames of some kind. They are copied a batch at a time, which is far faster."""

    def __init__(self, most: int = 2 * MOST_FRAMES_BETWEEN_LOOKS) -> None:
        self._most, self._parts, self._rows = most, list[NDArray](), list[int]()
        self.count = 0
        self._began_s, self._since, self._look_at = math.nan, 0, 0

    def add(self, row: int) -> None:
        """A row of the present batch."""
        self._rows.append(row)
        self.count += 1

    def copy_from(self, batch: NDArray) -> None:
        """Before the batch is gone."""
        if self._rows:
            self._parts.append(batch[self._rows[-self._most :]])
            self._rows = []
            while sum(map(len, self._parts[1:])) >= self._most:
                del self._parts[0]

    def frames(self, batch: NDArray) -> NDArray:
        self.copy_from(batch)
        self._parts = [np.concatenate([batch[:0], *self._parts])[-self._most :]]
        return self._parts[0]

    def keep_only(self, frames: NDArray) -> None:
        self._parts, self._rows, self.count = [frames], [], len(frames)

    def is_due(self, time_s: float, has_enough: bool = True) -> bool:
        """After each frame. Looks grow rarer in a flood, and start anew every few seconds."""
        if not abs(time_s - self._began_s) < _FRESH_AFTER_S:
            self._began_s, self._since, self._look_at = time_s, 0, 0
        self._since += 1
        if is_due := has_enough and self._since >= self._look_at:
            self._look_at = self._since + min(self._since // 2, MOST_FRAMES_BETWEEN_LOOKS)
        return is_due
