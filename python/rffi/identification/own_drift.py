"""Follows each radio's own crystal as it warms or ages, in a way that an impostor cannot steer.

Only frames that fit the radio by its other traits count. The estimate moves slowly, never out of
reach of any such frame, and the radio stays welcome at its enrolled value too.
"""

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats

_MOST_PPM_PER_PERIOD = 0.05
_MOST_PPM = 5.0
_REACH_DEVIATIONS = 3.0


class OwnDrift:
    def __init__(self, radio_count: int) -> None:
        self.ppm = np.zeros(radio_count)
        self._forget()

    def hear(self, radios: NDArray[np.intp], offsets_ppm: Floats, variances: Floats) -> None:
        """Frames that fitted these radios, with their crystals' offsets from the enrolled ones."""
        reach_ppm = _REACH_DEVIATIONS * np.sqrt(variances)
        near = abs(offsets_ppm - self.ppm[radios]) < 2 * reach_ppm
        radios, offsets_ppm, reach_ppm = radios[near], offsets_ppm[near], reach_ppm[near]
        np.add.at(self._sums_ppm, radios, offsets_ppm)
        np.add.at(self._counts, radios, 1)
        np.maximum.at(self._lowest_ppm, radios, offsets_ppm - reach_ppm)
        np.minimum.at(self._highest_ppm, radios, offsets_ppm + reach_ppm)

    def end_period(self) -> None:
        moves = (self._counts > 0) & (self._lowest_ppm <= self._highest_ppm)
        wanted_ppm = self._sums_ppm / np.maximum(self._counts, 1)
        steps_ppm = wanted_ppm.clip(self._lowest_ppm, self._highest_ppm) - self.ppm
        self.ppm += moves * steps_ppm.clip(-_MOST_PPM_PER_PERIOD, _MOST_PPM_PER_PERIOD)
        self._forget()

    def _forget(self) -> None:
        self._sums_ppm, self._counts = np.zeros((2, len(self.ppm)))
        self._lowest_ppm, self._highest_ppm = np.outer([-_MOST_PPM, _MOST_PPM], self._counts + 1)
