"""Leaves out some frames of the chattiest addresses, when the air has more than can be judged."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

MOST_FRAMES_PER_S = 2000
_PLAN_FRAMES = 2048
_LEAST_ALLOWANCE = 0.1  # frames of an address in a run
_PLAN_LASTS_S = 1.0


class Thinning:
    """Each run of frames sets the shares for the next, so that batches make no difference.

    The choice within an address is random, which leaves an impostor no quiet moment to aim at.
    """

    def __init__(self) -> None:
        self.thinned = 0
        self._rng = np.random.default_rng(0)
        self._run: list[tuple[NDArray, NDArray]] = []
        self._room = _PLAN_FRAMES
        self._shares: dict[str, float] = {}
        self._planned_at_s = np.nan

    def keeps(self, addresses: NDArray, times_s: NDArray) -> NDArray[np.bool_]:
        kept, start = np.ones(len(addresses), bool), 0
        while start < len(addresses):
            part = slice(start, start + self._room)
            heard, heard_s = addresses[part], times_s[part]
            if self._shares:
                shares = np.array([self._shares.get(address, 1.0) for address in heard.tolist()])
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
        heard = Counter(addresses.tolist())
        counts = np.sort(list(heard.values()))
        # The highest number of frames for each address that keeps all of them within the limit.
        left = MOST_FRAMES_PER_S * np.ptp(times_s) - (counts.cumsum() - counts)
        most = max(float((left / np.arange(len(counts), 0, -1)).max()), _LEAST_ALLOWANCE)
        self._shares = {address: most / count for address, count in heard.items() if count > most}
