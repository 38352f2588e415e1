"""Leaves out some frames of the chattiest addresses, when the air has more than can be judged."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_FRAMES_PER_S = 5000
_PLAN_FRAMES = 2048
_LEAST_ALLOWANCE = 0.5  # frames of an address in a run
_PLAN_LASTS_S = 2 * _PLAN_FRAMES / MOST_FRAMES_PER_S


class Thinning:
    """Each run of frames sets the shares for the next, so that batches make no difference.

    The choice within an address is random, which leaves an impostor no quiet moment to aim at.
    """

    def __init__(self) -> None:
        self.thinned = 0
        self._rng = np.random.default_rng(0)
        self._run: list[tuple[NDArray, NDArray]] = []
        self._room = _PLAN_FRAMES
        self._shares, self._planned_at_s = pd.Series(dtype=float), np.nan

    def keeps(self, addresses: NDArray, times_s: NDArray) -> NDArray[np.bool_]:
        kept, start = np.ones(len(addresses), bool), 0
        while start < len(addresses):
            part = slice(start, start + self._room)
            heard, heard_s = addresses[part], times_s[part]
            if len(self._shares):
                shares = np.append(self._shares, 1)[self._shares.index.get_indexer(heard)]
                shares[abs(heard_s - self._planned_at_s) > _PLAN_LASTS_S] = 1
                kept[part] = self._rng.random(len(heard)) < shares
            self._run.append((heard, heard_s))
            start, self._room = part.stop, self._room - len(heard)
            if not self._room:
                self._plan()
        self.thinned += int(np.count_nonzero(~kept))
        return kept

    def _plan(self) -> None:
        addresses, times_s = map(np.concatenate, zip(*self._run, strict=True))
        self._run, self._room, self._planned_at_s = [], _PLAN_FRAMES, times_s.max()
        counts = pd.Series(addresses).value_counts(ascending=True)
        # The highest number of frames for each address that keeps all of them within the limit.
        left = MOST_FRAMES_PER_S * np.ptp(times_s) - (counts.cumsum() - counts).to_numpy()
        allowance = max((left / np.arange(len(counts), 0, -1)).max(), _LEAST_ALLOWANCE)
        self._shares = allowance / counts[counts > allowance]
