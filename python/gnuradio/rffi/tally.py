"""Running counts of the frames that a sink has seen."""

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FLAWS, FRAME_OUTCOMES
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import transmitter_addresses

DECODED = FRAME_OUTCOMES.index("decoded")
CLIPPED = 1 << FRAME_FLAWS.index("clipped")
MOST_ADDRESSES_NAMED = 5


class Tally:
    def __init__(self) -> None:
        self.with_transmitter = 0
        self.selected = 0
        self.first_addresses: dict[str, None] = {}
        """The first few transmitters heard, whatever the filter."""
        self.recent_snr_db: float | None = None
        self._by_outcome = np.zeros(len(FRAME_OUTCOMES), np.int64)
        self._clipped = 0

    def add(self, frames: NDArray) -> None:
        self._by_outcome += np.bincount(frames["outcome"], minlength=len(self._by_outcome))
        self.with_transmitter += int(np.count_nonzero(frames["has_transmitter"]))
        self.selected += int(np.count_nonzero(frames["selected"]))
        self.recent_snr_db = float(frames["snr_db"][-1])
        if len(self.first_addresses) < MOST_ADDRESSES_NAMED and not self.selected:
            self.first_addresses |= dict.fromkeys(filter(None, transmitter_addresses(frames)))
        self._clipped += int(np.count_nonzero(frames["flaws"] & CLIPPED))

    @property
    def frames(self) -> int:
        return int(self._by_outcome.sum())

    def frames_by_outcome(self) -> dict[str, int]:
        return dict(zip(FRAME_OUTCOMES, self._by_outcome.tolist(), strict=True))

    def clipped_frames(self) -> int:
        return self._clipped
