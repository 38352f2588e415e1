"""Notices when another radio announces an SSID that an enrolled one does."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rffi.identification.comparison import Known
from rffi.identification.grouping import FRAMES_PER_ADDRESS, senders_among
from rffi.identification.judge import Judge
from rffi.identification.trail import Trail
from rffi.identification.verdicts import MATCH, UNDECIDED
from rffi.monitoring.describing import what_was_heard, whose_it_is
from rffi.monitoring.messages import EVIL_TWIN, Alert, Notice
from rffi.ssid import announced_networks, ssid_text

_LEAST_FRAMES = 3
_OWNING_ODDS = 30.0
_MOST_SSIDS = 4096


class Twins:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._owners: dict[bytes, dict[str, int]] = {}
        self._proofs = Counter[tuple[bytes, str]]()
        self._trails: dict[bytes, Trail] = {}

    def take(self, frames: NDArray, known: Known) -> Iterator[Alert | Notice]:
        for row in np.flatnonzero(frames["security"] != "").tolist():
            frame = frames[row]
            for ssid, _ in announced_networks(frame["ssid"], frame["security"]):
                if frame["claim"] >= 0:
                    yield from self._learn(frame, ssid)
                elif ssid in self._owners:
                    yield from self._follow(frames, row, ssid, known)
        for trail in self._trails.values():
            trail.copy_from(frames)

    def _learn(self, frame: np.void, ssid: bytes) -> Iterator[Notice]:
        key = ssid, frame["mac_address"]
        is_proof = frame["decision"]["claim_stranger"] < -np.log(_OWNING_ODDS)
        if ssid and is_proof and (key in self._proofs or len(self._proofs) < _MOST_SSIDS):
            self._proofs[key] += 1
            if self._proofs[key] == _LEAST_FRAMES:
                self._owners.setdefault(ssid, {})[key[1]] = frame["claim"]
                text = f'guarding the SSID "{ssid_text(ssid)}", which {frame["label"]} announces'
                yield Notice("guarding", text, key[1])

    def _follow(self, batch: NDArray, row: int, ssid: bytes, known: Known) -> Iterator[Alert]:
        frame, trail = batch[row], self._trails.setdefault(ssid, Trail())
        trail.add(row)
        if not trail.is_due(frame["time_s"], trail.count >= _LEAST_FRAMES):
            return
        frames = trail.frames(batch)
        trail.keep_only(frames[:0])
        for rows in senders_among(frames, self._judge.referee.gallery.comparer, _LEAST_FRAMES):
            claims = list(self._owners[ssid].values())
            claiming = np.tile(frames[rows[-FRAMES_PER_ADDRESS:]], (len(claims), 1))
            claiming["claim"] = np.c_[claims]
            heard, _, decisions = self._judge.decide(claiming, known)
            closest = decisions["claim_against"].argmin()
            if decisions["verdict"][closest] not in (MATCH, UNDECIDED):
                yield Alert(
                    EVIL_TWIN,
                    reason="its fingerprint is none of that network's",
                    ssid=ssid_text(ssid),
                    number=frame["number"],
                    **what_was_heard(frames[rows]),
                    **whose_it_is(self._judge, heard.at([closest]), decisions[closest], known),
                )
