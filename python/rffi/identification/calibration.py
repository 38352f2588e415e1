"""From a distance to a score: the share of a radio's own decisions that would fit it worse."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

_PRIOR_FRAMES = 100  # so that one stray among a few held-out frames does not set the threshold
_FOREIGN_DISTANCE_RATIO = 6


class Calibration:
    """Follows the held-out frames, but is never stricter than the chi-square law.

    Frames enrolled at a very high SNR can fit better than their noise figure says, which would not
    hold for later ones.
    """

    def __init__(self, held_out_distances: NDArray, degrees_of_freedom: float) -> None:
        self._degrees_of_freedom = degrees_of_freedom
        # Frames this far out are collisions or another radio's, and must not open the gate.
        plausible = held_out_distances < _FOREIGN_DISTANCE_RATIO * degrees_of_freedom
        self._held_out = np.sort(held_out_distances[plausible])

    def score(self, distances: NDArray) -> NDArray[np.float64]:
        further = len(self._held_out) - np.searchsorted(self._held_out, distances)
        expected = chdtrc(self._degrees_of_freedom, distances)
        seen = (further + _PRIOR_FRAMES * expected) / (len(self._held_out) + _PRIOR_FRAMES)
        return np.maximum(seen, expected)
