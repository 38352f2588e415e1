"""Notices when a radio that is not enrolled announces an SSID that an enrolled one does.

Who owns an SSID is learnt from the air, and only from frames whose fingerprint proves their
address. Announcing it is then a claim to be one of its owners, and is judged as that.
"""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rffi.identification.alerts import REPEAT_AFTER_S, accusation
from rffi.identification.gallery import Gallery
from rffi.identification.judge import Judge
from rffi.identification.live_crystals import LiveCrystals
from rffi.identification.messages import Alert, Notice
from rffi.identification.verdicts import MATCH, MISMATCH, UNDECIDED
from rffi.ssid import ANNOUNCEMENTS

MOST_TRAILS = 4096

_FIRST_TRIAL, _MOST_FRAMES_BETWEEN_TRIALS, _FRAMES_KEPT = 3, 64, 8
_PATIENCE_FRAMES = 50
_MAJORITY = 2 / 3
_OWNING_LOG_ODDS, _ALERT_LOG_ODDS = np.log(30), np.log(300)
_NEWCOMERS = ""
"""The trail of every address's first frame: all that a twin with changing addresses sends."""


@dataclass(slots=True)
class _Trail:
    """The latest announcements of one SSID from one address."""

    frames: deque[NDArray] = field(default_factory=lambda: deque(maxlen=_FRAMES_KEPT))
    count: int = 0
    trial_at: int = _FIRST_TRIAL
    owner_frames_before: int = 0

    def is_due_after(self, frame: NDArray) -> bool:
        self.frames.append(frame)
        self.count += 1
        if is_due := self.count >= self.trial_at:
            self.trial_at += min(self.count // 2, _MOST_FRAMES_BETWEEN_TRIALS)
        return is_due

    def telling(self) -> NDArray:
        frames = np.concatenate(self.frames)
        return frames[frames["decision"]["verdict"] != UNDECIDED]


class _Trails(OrderedDict[tuple[str, str], _Trail]):
    """By SSID and address. Those that were longest silent are forgotten."""

    def of(self, ssid: str, address: str, owner_frames: int = 0) -> _Trail:
        trail = self.pop((ssid, address), None) or _Trail(owner_frames_before=owner_frames)
        self[ssid, address] = trail
        if len(self) > MOST_TRAILS:
            self.popitem(last=False)
        return trail


class TwinMonitor:
    def __init__(self, gallery: Gallery) -> None:
        self._owners: dict[str, dict[str, str]] = {}
        """For each guarded SSID, the labels of its radios by the address that announces it."""
        self._owner_frames = Counter[str]()
        self._alerted_at_s: dict[str, float] = {}
        self._accused_at_s: dict[str, float] = {}
        self._noticed: set[Notice] = set()
        self._crystals = LiveCrystals(gallery)
        self._candidates, self._strangers = _Trails(), _Trails()

    def accuse(self, alert: Alert) -> None:
        """Once an address's announcements are being forged, those that do not fit are a twin's."""
        if set(alert.frame_types) & set(ANNOUNCEMENTS):
            self._accused_at_s[alert.mac_address] = alert.time_s

    def watch(self, judge: Judge, frames: NDArray, ssids: NDArray) -> Iterator[Alert | Notice]:
        """`frames` are `Judged.singles`, and `ssids` is empty for those that announce none."""
        self._crystals.hear(frames)
        rows = np.flatnonzero(ssids != "")
        for row, ssid, address, is_enrolled, fits, time_s in zip(
            rows.tolist(),
            ssids[rows],
            frames["mac_address"][rows],
            (frames["claim"][rows] >= 0).tolist(),
            (frames["decision"]["against_claim"][rows] <= 0).tolist(),
            np.nan_to_num(frames["time_s"][rows]).tolist(),
            strict=True,
        ):
            frame = frames[row : row + 1].copy()
            is_accused = 0 <= time_s - self._accused_at_s.get(address, np.inf) < 2 * REPEAT_AFTER_S
            if not is_enrolled or (is_accused and not fits):
                yield from self._follow_stranger(judge, frame, ssid, address, time_s)
            elif address in self._owners.get(ssid, ()):
                self._owner_frames[ssid] += fits
            elif not is_accused and self._candidates.of(ssid, address).is_due_after(frame):
                yield from self._try_owner(judge, ssid, address)

    def _try_owner(self, judge: Judge, ssid: str, address: str) -> Iterator[Alert | Notice]:
        trail = self._candidates[ssid, address]
        frames = trail.telling()
        fitting = _majority(frames, frames["decision"]["verdict"] == MATCH)
        if fitting is None or (len(self._owners) >= MOST_TRAILS and ssid not in self._owners):
            return
        (decision,) = judge.decide(fitting[None]).decisions
        if decision["against_claim"] > -_OWNING_LOG_ODDS:
            if trail.count >= _PATIENCE_FRAMES and ssid not in self._owners:
                text = f'"{ssid}" is not guarded: the model cannot prove the beacons of {address}'
                yield from self._once(Notice("unguarded", f"{text}; enrol more of them", address))
            return
        del self._candidates[ssid, address]
        is_new = ssid not in self._owners
        label = judge.referee.gallery.profiles["label"][decision["claimed"]]
        self._owners.setdefault(ssid, {})[address] = label
        self._owner_frames[ssid] += len(fitting)
        if is_new:
            yield Notice(
                "guarding", f'guarding the SSID "{ssid}", which {label} announces', address
            )
            for (announced, _), trail in self._strangers.items():
                if announced == ssid and not self._is_reported(ssid, frames["time_s"][-1]):
                    yield from self._try_stranger(judge, ssid, trail)

    def _follow_stranger(
        self, judge: Judge, frame: NDArray, ssid: str, address: str, time_s: float
    ) -> Iterator[Alert | Notice]:
        is_new = (ssid, address) not in self._strangers
        for key in (address, _NEWCOMERS) if is_new else (address,):
            trail = self._strangers.of(ssid, key, self._owner_frames[ssid])
            is_due = trail.is_due_after(frame) and ssid in self._owners
            if is_due and not self._is_reported(ssid, time_s):
                yield from self._try_stranger(judge, ssid, trail)

    def _is_reported(self, ssid: str, time_s: float) -> bool:
        return abs(np.nan_to_num(time_s) - self._alerted_at_s.get(ssid, np.inf)) < REPEAT_AFTER_S

    def _try_stranger(self, judge: Judge, ssid: str, trail: _Trail) -> Iterator[Alert | Notice]:
        frames, gallery = trail.telling(), judge.referee.gallery
        if len(frames) < _FIRST_TRIAL:
            return
        claims = judge.referee.claims_of(sorted(set(self._owners[ssid].values())))
        claiming = np.tile(frames, (len(claims), 1))
        claiming["claim"] = claims[:, None]
        singly = judge.decide(claiming.reshape(-1, 1)).decisions
        is_other = self._crystals.are_apart(np.tile(frames, len(claims)), singly["claimed"])
        is_other |= singly["against_claim"] > 0
        suspects = _majority(claiming, is_other.reshape(claiming.shape).all(axis=0))
        if suspects is None:
            return
        judged = judge.decide(suspects)
        against = [self._crystals.against_claim(suspects[0], each) for each in judged.decisions]
        closest = np.argmin(against)
        decision, suspects = judged.decisions[closest], suspects[closest]
        if against[closest] < _ALERT_LOG_ODDS:
            return
        last, labels = suspects[-1], gallery.profiles["label"]
        is_not_it = self._crystals.are_apart(frames, np.repeat(decision["best"], len(frames)))
        if decision["verdict"] == MISMATCH and is_not_it.mean() < _MAJORITY:
            text = f'"{ssid}" is also announced by the radio enrolled as {labels[decision["best"]]}'
            yield from self._once(Notice("shared_ssid", text))
            return
        self._alerted_at_s[ssid] = float(np.nan_to_num(last["time_s"]))
        counts = trail.count, self._owner_frames[ssid] - trail.owner_frames_before
        alert = accusation(judge.referee, suspects, judged.readings[[closest]], decision, *counts)
        yield replace(alert, ssid=ssid, verdict="unknown", best_match="", score=0.0)

    def _once(self, notice: Notice) -> Iterator[Notice]:
        if notice not in self._noticed and len(self._noticed) < MOST_TRAILS:
            self._noticed.add(notice)
            yield notice


def _majority(frames: NDArray, chosen: NDArray[np.bool_]) -> NDArray | None:
    """The chosen frames, if they are enough. A few picked from many would be picked for noise."""
    is_enough = chosen.sum() >= max(_FIRST_TRIAL, _MAJORITY * len(chosen))
    return frames[..., chosen] if is_enough else None
