"""From a distance to a score: the share of a radio's own decisions that would fit it worse."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

_THEORY_FRAMES = 100  # what the chi-square law counts for beside the held-out frames
_FOREIGN_DISTANCE_PER_COLUMN = 6


class Calibration:
    """Follows the held-out frames where they are many, and theory where they are few."""

    def __init__(self, held_out_distances: NDArray, column_count: int) -> None:
        self._column_count = column_count
        # Frames this far out are collisions or another radio's, and must not open the gate.
        plausible = held_out_distances < _FOREIGN_DISTANCE_PER_COLUMN * column_count
        self._held_out = np.sort(held_out_distances[plausible])

    def score(self, distances: NDArray) -> NDArray[np.float64]:
        further = len(self._held_out) - np.searchsorted(self._held_out, distances)
        expected = _THEORY_FRAMES * chdtrc(self._column_count, distances.astype(float))
        return (further + expected) / (len(self._held_out) + _THEORY_FRAMES)
