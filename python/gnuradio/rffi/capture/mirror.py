"""Noticing swapped I and Q in the one modulation that decodes all the same: 802.11b at 1 Mb/s."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import NO_PREAMBLE_FORMAT

_HZ_PER_PPM = 2440.0
"""802.11b is sent only in the 2.4 GHz band."""
_LEAST_FRAMES = 3


class MirrorCheck:
    """One crystal drives a radio's carrier and its clock. A mirror turns only the carrier round."""

    def __init__(self) -> None:
        self._mirrored = self._upright = 0

    def flaws(self, rows: Mapping[str, NDArray]) -> dict[str, NDArray[np.bool_]]:
        """For the `judge` of a dataset's sink."""
        is_dsss = rows["format"] == NO_PREAMBLE_FORMAT
        carrier_ppm, clock_ppm = rows["frame_cfo_hz"] / _HZ_PER_PPM, rows["clock_ppm"]
        is_clear = np.abs(clock_ppm) > np.maximum(6 * rows["clock_error_ppm"], 1)
        is_mirrored = is_dsss & is_clear & (np.abs(carrier_ppm + clock_ppm) < np.abs(clock_ppm) / 3)
        self._mirrored += np.count_nonzero(is_mirrored)
        self._upright += np.count_nonzero((is_clear | ~is_dsss) & ~is_mirrored)
        return {"mirrored": is_dsss & (self._mirrored >= _LEAST_FRAMES + 3 * self._upright)}
