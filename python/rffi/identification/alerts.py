"""Notices when an enrolled address is used by another radio, even among its owner's frames.

Frames that fit their claim badly are set aside, and judged again together. Adding up their single
verdicts would not do: a radio whose trim has jumped repeats that one fact in every frame.
"""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rffi.identification.live_crystals import DISRUPTIVE_FRAME_TYPES, LiveCrystals
from rffi.identification.messages import Alert, Difference, Notice
from rffi.identification.receiver_crystal import calibrated
from rffi.identification.verdicts import MATCH, MISMATCH, UNDECIDED, VERDICTS, Referee

REPEAT_AFTER_S = 60.0

_SUSPECT_LOG_ODDS = 0.0
_OWNER_FRAMES_PER_SUSPECT = 24  # a thinner share of suspects is forgotten
_FRAMES_KEPT = 16
_MOST_POOLING_GAIN = 2.5
_NAMING_FRAMES = 8  # an alert names a radio on the evidence that a verdict on so many would take
_MOST_FRAMES_BETWEEN_TRIALS = 128
# Suspects and odds that an alert takes: for any frames, and for those that throw a station off.
_FIRST_TRIAL = (5, 3)
_ALERT_LOG_ODDS = np.log([400, 100])

_UNDECIDED_FRAMES = 32
_UNDECIDED_REPEAT_S = 3600.0


@dataclass
class _Suspicion:
    trial_at: int
    level: float = 0.0
    foreign_frames: int = 0
    owner_frames: int = 0
    suspects: deque[NDArray] = field(default_factory=lambda: deque(maxlen=_FRAMES_KEPT))


class SpoofMonitor:
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._crystals = LiveCrystals(referee.gallery)
        self._suspicions: dict[tuple, _Suspicion] = {}
        self._alerted_at_s: dict[tuple, float] = {}
        self._undecided: dict[tuple, int] = {}
        self._noticed_at_s: dict[tuple, float] = {}

    def watch(
        self, frames: NDArray, own_drift_ppm: NDArray
    ) -> tuple[list[Alert | Notice], NDArray[np.bool_]]:
        """What the next frames raise, and which of them are not their claimed radio's."""
        said: list[Alert | Notice] = []
        decisions = frames["decision"]
        is_enrolled, verdicts = frames["claim"] >= 0, decisions["verdict"]
        foreign = is_enrolled & (verdicts != MATCH) & (verdicts != UNDECIDED)
        rows, heard = np.flatnonzero(is_enrolled), 0
        suspect = decisions["against_claim"] > _SUSPECT_LOG_ODDS
        if (is_disruptive := np.isin(frames["frame_type"], DISRUPTIVE_FRAME_TYPES)).any():
            suspect |= is_disruptive & self._crystals.are_apart(frames, decisions["claimed"])
        for row, key, time_s, is_undecided, is_suspect, frame_type in zip(
            rows.tolist(),
            zip(frames["claim"][rows].tolist(), frames["capture_id"][rows], strict=True),
            np.nan_to_num(frames["time_s"][rows]).tolist(),
            (verdicts[rows] == UNDECIDED).tolist(),
            suspect[rows].tolist(),
            frames["frame_type"][rows],
            strict=True,
        ):
            if is_undecided:
                said += self._count_undecided(key, time_s, frames[row])
                continue
            if key in self._undecided:
                self._undecided[key] = max(self._undecided[key] - 1, 0)
            if key in self._alerted_at_s and abs(time_s - self._alerted_at_s[key]) < REPEAT_AFTER_S:
                foreign[row] |= is_suspect
                continue
            for disruptive in (False, True):
                counts = is_suspect and (not disruptive or frame_type in DISRUPTIVE_FRAME_TYPES)
                if not (counts or (key, disruptive) in self._suspicions):
                    continue
                if self._is_due(key, disruptive, frames[row : row + 1], counts):
                    self._crystals.hear(frames[heard:row])
                    heard = row
                    if alert := self._try(key, disruptive, own_drift_ppm):
                        self._alerted_at_s[key] = time_s
                        for kind in (False, True):
                            self._suspicions.pop((key, kind), None)
                        said.append(alert)
                        break
        self._crystals.hear(frames[heard:])
        return said, foreign

    def _count_undecided(self, key: tuple, time_s: float, frame: np.void) -> list[Notice]:
        self._undecided[key] = count = min(self._undecided.get(key, 0) + 1, _UNDECIDED_FRAMES)
        since_s = abs(time_s - self._noticed_at_s.get(key, np.inf))
        if count < _UNDECIDED_FRAMES or since_s < _UNDECIDED_REPEAT_S:
            return []
        self._noticed_at_s[key] = time_s
        text = (
            f"the frames of {frame['label']} cannot be checked: they are flawed, too weak, or "
            "802.11b for a model of preambles; another radio could be sending them"
        )
        return [Notice("undecided_frames", text, frame["mac_address"])]

    def _is_due(self, key: tuple, disruptive: bool, frame: NDArray, is_suspect: bool) -> bool:
        """Takes the frame into the suspicion, and says whether that is now to be tried."""
        fresh = _Suspicion(_FIRST_TRIAL[disruptive])
        suspicion = self._suspicions.setdefault((key, disruptive), fresh)
        if not is_suspect:
            suspicion.level -= 1 / _OWNER_FRAMES_PER_SUSPECT
            suspicion.owner_frames += 1
            if suspicion.level <= 0:
                del self._suspicions[key, disruptive]
            return False
        suspicion.level = min(suspicion.level + 1, _FRAMES_KEPT)
        suspicion.foreign_frames += 1
        suspicion.suspects.append(frame.copy())
        if suspicion.foreign_frames < suspicion.trial_at or suspicion.level <= fresh.trial_at / 2:
            return False
        wait = min(suspicion.foreign_frames // 2, _MOST_FRAMES_BETWEEN_TRIALS)
        suspicion.trial_at = suspicion.foreign_frames + wait
        return True

    def _try(self, key: tuple, disruptive: bool, drift_ppm: NDArray) -> Alert | None:
        suspicion = self._suspicions[key, disruptive]
        gallery, suspects = self._referee.gallery, np.concatenate(suspicion.suspects)
        pooled, doubt = calibrated(suspects["reading"][None], suspects["receiver"][None], gallery)
        # Frames picked for fitting badly share the noise that got them picked, and frames from one
        # place share the errors that its echoes cause.
        picked = suspicion.foreign_frames / (suspicion.foreign_frames + suspicion.owner_frames)
        for name in ("noise", "jitter_share"):
            pooled[name] *= np.clip(1 / picked, len(suspects) / _MOST_POOLING_GAIN, len(suspects))
        (decision,) = self._referee.decide(
            pooled, suspects["claim"][:1], replace(doubt, own_drift_ppm=drift_ppm)
        )
        # A receiver that jumps parts all later frames from all earlier ones. So the owner's earlier
        # ones count only against a burst, which is over before the owner can be heard again.
        owner_frames = _FRAMES_KEPT if disruptive else suspicion.owner_frames
        against = self._crystals.against_claim(suspects, decision, owner_frames)
        if decision["verdict"] == UNDECIDED or against < _ALERT_LOG_ODDS[int(disruptive)]:
            return None
        counts = suspicion.foreign_frames, suspicion.owner_frames
        return accusation(self._referee, suspects, pooled, decision, *counts)


def accusation(
    referee: Referee,
    suspects: NDArray,
    pooled: NDArray,
    decision: NDArray,
    foreign_frames: int,
    owner_frames: int,
) -> Alert:
    """The alert for frames whose `pooled` reading got this decision."""
    gallery, last = referee.gallery, suspects[-1]
    is_named = decision["verdict"] == MISMATCH and referee.names(decision, _NAMING_FRAMES)
    return Alert(
        last["mac_address"],
        gallery.profiles["label"][decision["best"]] if is_named else "",
        float(expit(-decision["against_best"])) if is_named else 0.0,
        VERDICTS[MISMATCH] if is_named else "unknown",
        foreign_frames,
        owner_frames,
        float(last["time_s"]),
        int(np.nan_to_num(last["sample_index"])),
        gallery.profiles["label"][decision["claimed"]],
        tuple(sorted(set(suspects["frame_type"]) - {""})),
        round(float(np.median(suspects["snr_db"])), 1),
        tuple(Difference(*found) for found in gallery.differences(pooled, decision["claimed"])),
        suspects,
    )
