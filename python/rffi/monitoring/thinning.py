"""Leaves out some frames of the chattiest senders, when the air has more than can be judged."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.monitoring.frames import KINDS, kinds_of

MOST_FRAMES_PER_S = 500
"""Of each kind."""
_PLAN_FRAMES = 1024
_LEAST_ALLOWANCE = 0.05  # frames of a sender in a run
_PLAN_LASTS_S = 1.0


class Thinning:
    """Each kind of frame is thinned apart, so that a flood of one costs the others nothing."""

    def __init__(self) -> None:
        self.thinned = 0
        self._kinds = [_Shares() for _ in KINDS]

    def keeps(self, rows: Mapping[str, NDArray], senders: NDArray[np.object_]) -> NDArray[np.bool_]:
        """Which rows to judge. Those of one sender share a budget, and those of None get none."""
        wanted = pd.notna(senders)
        kinds = kinds_of(rows)
        kept = wanted.copy()
        for kind, shares in enumerate(self._kinds):
            own = np.flatnonzero(wanted & (kinds == kind))
            kept[own] = shares.keep(senders[own], rows["time_s"][own])
        self.thinned += int(np.count_nonzero(wanted & ~kept))
        return kept


class _Shares:
    """Each run of frames sets the shares for the next, so that batches make no difference.

    The choice within a sender is random, which leaves an impostor no quiet moment to aim at.
    """

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._run: list[tuple[NDArray, NDArray]] = []
        self._room = _PLAN_FRAMES
        self._shares: dict[object, float] = {}
        self._newcomers_share, self._planned_at_s = 1.0, np.nan

    def keep(self, senders: NDArray, times_s: NDArray) -> NDArray[np.bool_]:
        kept, start = np.ones(len(senders), bool), 0
        while start < len(senders):
            part = slice(start, start + self._room)
            heard, heard_s = senders[part], times_s[part]
            if self._shares:
                shares = np.array(
                    [self._shares.get(sender, self._newcomers_share) for sender in heard.tolist()]
                )
                shares[abs(heard_s - self._planned_at_s) > _PLAN_LASTS_S] = 1
                kept[part] = self._rng.random(len(heard)) < shares
            self._run.append((heard, heard_s))
            start, self._room = part.stop, self._room - len(heard)
            if not self._room:
                self._plan()
        return kept

    def _plan(self) -> None:
        senders, times_s = map(np.concatenate, zip(*self._run, strict=True))
        self._run, self._room, self._planned_at_s = [], _PLAN_FRAMES, times_s.max()
        heard = Counter(senders.tolist())
        counts = np.sort(list(heard.values()))
        # The highest number of frames for each sender that keeps all of them within the limit.
        left = MOST_FRAMES_PER_S * np.ptp(times_s) - (counts.cumsum() - counts)
        most = max(float((left / np.arange(len(counts), 0, -1)).max()), _LEAST_ALLOWANCE)
        self._shares = {sender: most / count for sender, count in heard.items() if count > most}
        self._newcomers_share = most
