"""Running counts of the frames that a sink has seen."""

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_OUTCOMES
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import transmitter_addresses

DECODED = FRAME_OUTCOMES.index("decoded")
NEAR_FULL_SCALE = 0.98
MOST_ADDRESSES_NAMED = 5


class Tally:
    def __init__(self) -> None:
        self.has_full_scale = False
        """The samples come from a converter whose range is 1. Else their peaks must show it."""
        self.with_transmitter = 0
        self.selected = 0
        self.first_addresses: dict[str, None] = {}
        """The first few transmitters heard, whatever the filter."""
        self.recent_snr_db: float | None = None
        self._by_outcome = np.zeros(len(FRAME_OUTCOMES), np.int64)
        self._near_full_scale = 0
        self._highest_peak = 0.0

    def add(self, frames: NDArray) -> None:
        self._by_outcome += np.bincount(frames["outcome"], minlength=len(self._by_outcome))
        self.with_transmitter += int(np.count_nonzero(frames["has_transmitter"]))
        self.selected += int(np.count_nonzero(frames["selected"]))
        self.recent_snr_db = float(frames["snr_db"][-1])
        if len(self.first_addresses) < MOST_ADDRESSES_NAMED and not self.selected:
            self.first_addresses |= dict.fromkeys(filter(None, transmitter_addresses(frames)))
        peaks = np.abs(frames["preamble"].view(np.float32)).max(axis=1)
        self._near_full_scale += int(np.count_nonzero(peaks >= NEAR_FULL_SCALE))
        self._highest_peak = max(self._highest_peak, float(peaks.max()))

    @property
    def frames(self) -> int:
        return int(self._by_outcome.sum())

    def frames_by_outcome(self) -> dict[str, int]:
        return dict(zip(FRAME_OUTCOMES, self._by_outcome.tolist(), strict=True))

    def clipped_frames(self) -> int:
        """Frames whose preamble touches full scale. Floats that go beyond 1 have no such scale."""
        return self._near_full_scale if self.has_full_scale or self._highest_peak < 1.001 else 0
