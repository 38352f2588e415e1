"""Evil twins: announcements that the policy forbids, with what their fingerprint adds."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import has_bad_fcs
from rffi.identification.comparison import Known
from rffi.identification.constants import LEAST_FRAMES, NAMING_ODDS
from rffi.identification.grouping import FRAMES_PER_ADDRESS, senders_among
from rffi.identification.judge import Judge
from rffi.identification.trail import Trail
from rffi.identification.verdicts import MATCH, UNDECIDED
from rffi.monitoring.describing import what_was_heard, whose_it_is
from rffi.monitoring.incidents import OVER_AFTER_S
from rffi.monitoring.messages import EVIL_TWIN, Alert, Notice
from rffi.monitoring.policy import Policy
from rffi.ssid import Network, announced_networks, ssid_text

_MOST_PROOFS, _MOST_OWNERS_COMPARED = 4096, 64


class Twins:
    def __init__(self, judge: Judge, policy: Policy) -> None:
        self._judge, self._policy = judge, policy
        self._proofs = Counter[tuple[str, Network]]()
        self._trails = dict[bytes, Trail]()
        self._reported_s: dict[bytes, float] = {}

    def take(self, frames: NDArray, known: Known) -> Iterator[Alert | Notice]:
        rows = np.flatnonzero(frames["security"] != "")
        # One wrong bit turns an owner's beacon into a twin's.
        rows = rows[~has_bad_fcs(frames["flaws"][rows])]
        names = "mac_address", "ssid", "security", "time_s"
        followed = set()
        for row, address, ssids, security, time_s in zip(
            rows.tolist(), *(frames[name][rows].tolist() for name in names), strict=True
        ):
            offences = self._policy.offences(address, ssids, security)
            if address in self._policy.unknown and not offences:
                yield from self._learn(frames[row])
            for ssid, _, _ in offences:
                # One frame is proof. A further radio takes a few, to be told from the first.
                is_reported = abs(time_s - self._reported_s.get(ssid, np.inf)) < OVER_AFTER_S
                least = LEAST_FRAMES if is_reported else 1
                if not is_reported:
                    self._trails[ssid] = Trail()
                trail = self._trails[ssid]
                trail.add(row)
                followed.add(trail)
                if trail.is_due(time_s, trail.count >= least):
                    self._reported_s[ssid] = time_s
                    yield from self._report(ssid, frames, row, least, known)
        for trail in followed:
            trail.copy_from(frames)

    def _learn(self, frame: np.void) -> Iterator[Notice]:
        """Only from frames whose fingerprint proves their address, which an impostor's do not."""
        decision, address = frame["decision"], frame["mac_address"]
        if decision["verdict"] != MATCH or decision["claim_stranger"] > -np.log(NAMING_ODDS):
            return
        for network in announced_networks(frame["ssid"], frame["security"]):
            key = address, network
            if key in self._proofs or len(self._proofs) < _MOST_PROOFS:
                self._proofs[key] += 1
            if self._proofs[key] == LEAST_FRAMES and self._policy.guard(address, network):
                text = f'guarding the SSID "{ssid_text(network.ssid)}", which {address} announces'
                yield Notice("guarding", text, address)

    def _report(
        self, ssid: bytes, batch: NDArray, row: int, least: int, known: Known
    ) -> Iterator[Alert]:
        frames = self._trails[ssid].frames(batch)
        is_left = np.ones(len(frames), bool)
        for rows in senders_among(frames, self._judge.referee.gallery.comparer):
            if len(rows) >= least:
                is_left[rows] = False
                yield self._alert(ssid, frames[rows], batch["number"][row], known)
        self._trails[ssid].keep_only(frames[is_left])

    def _alert(self, ssid: bytes, frames: NDArray, number: int, known: Known) -> Alert:
        """The frames are taken to claim each of the network's radios in turn."""
        referee, last = self._judge.referee, frames[-1]
        claims = referee.claims_of(list(self._policy.owners[ssid])[:_MOST_OWNERS_COMPARED])
        claiming = np.tile(frames[-FRAMES_PER_ADDRESS:], (len(claims), 1))
        claiming["claim"] = claims[:, None]
        heard, _, decisions = self._judge.decide(claiming, known)
        closest = decisions["claim_stranger"].argmin()
        decision = decisions[closest]
        whose = whose_it_is(self._judge, heard.at([closest]), decision, known)

        if decision["claim_stranger"] < -np.log(NAMING_ODDS * len(claims)):
            severity, radio = "low", f"the radio is {whose['label']}'s own, or copies it well"
            whose["best_match"] = whose["label"]
        elif decision["verdict"] in (MATCH, UNDECIDED):
            severity, radio = "medium", "the fingerprint does not show whose radio it is"
        else:
            named = whose["best_match"] and f"enrolled as {whose['best_match']}"
            severity, radio = "high", f"the radio is {named or 'a stranger'}"
        offences = self._policy.offences(last["mac_address"], last["ssid"], last["security"])
        offence = next((each for each in offences if each.guarded == ssid), None)
        return Alert(
            EVIL_TWIN,
            severity=severity,
            reason=f"{offence.reason}, and {radio}" if offence else radio,
            ssid=ssid_text(offence.announced if offence else ssid),
            guarded_ssid=ssid_text(ssid),
            number=number,
            **what_was_heard(frames),
            **whose,
        )
