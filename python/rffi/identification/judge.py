"""Verdicts, alerts and notices on one receiver's frames of one channel, as they arrive."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.identification.alerts import SpoofMonitor
from rffi.identification.gallery import Doubt
from rffi.identification.groups import group_frames
from rffi.identification.messages import Alert, Notice
from rffi.identification.own_drift import OwnDrift
from rffi.identification.receiver_crystal import ESTIMATE, ReceiverCrystal, calibrated
from rffi.identification.verdicts import DECISION, MATCH, Referee

MAX_WAITING_FRAMES = 50_000
"""Of all addresses, that do not yet fill a decision. Past this the oldest are forgotten."""
PERIOD_S = 30.0
"""Crystals are followed in steps of this length."""
TEXT_FACTS = ("label", "mac_address", "capture_id", "frame_type")
NUMBER_FACTS = ("time_s", "sample_index", "snr_db")

_NOTICED_OFFSET_PPM = 1.0


@dataclass
class Judged:
    """What came of some frames. The first four have a row for each decision that they complete."""

    frames: NDArray
    """(decisions, frames), each with its facts and its `position` as it was given."""
    decisions: NDArray
    readings: NDArray
    """Pooled and calibrated."""
    doubt: Doubt
    foreign: NDArray[np.int64]
    """The positions of the frames that claim an enrolled address, and are not that radio's."""
    said: list[Alert | Notice] = field(default_factory=list)
    singles: NDArray | None = None
    """All the frames that were given, each with the `decision` on it alone."""


class Judge:
    """The results do not depend on how the frames are cut into batches."""

    def __init__(self, referee: Referee, frames_per_decision: int, keeps_time: bool = True) -> None:
        self.referee, self._frames_per_decision = referee, frames_per_decision
        gallery = referee.gallery
        self._receiver = None
        if gallery.crystal is not None:
            self._receiver = ReceiverCrystal(gallery, gallery.crystal)
        self._drift = OwnDrift(len(gallery.labels))
        self._monitor = SpoofMonitor(referee)
        self._keeps_time = keeps_time
        self._period: float | None = None
        self._has_noticed_drift = False
        self._waiting: list[NDArray] = []

    def take(self, facts: dict[str, NDArray], readings: NDArray) -> list[Judged]:
        """`facts` has `TEXT_FACTS`, `NUMBER_FACTS` and a `position` of the caller's choosing."""
        frames = np.zeros(len(readings), _frame_dtype(readings.dtype))
        for name, values in facts.items():
            frames[name] = values
        frames["reading"], frames["claim"] = readings, self.referee.claims_of(facts["label"])
        periods = np.nan_to_num(frames["time_s"], posinf=0) // PERIOD_S * self._keeps_time
        starts = np.flatnonzero(np.diff(periods)) + 1
        return [
            self._take_period(part, period)
            for part, period in zip(
                np.split(frames, starts), periods[np.r_[0, starts]], strict=True
            )
        ]

    def _take_period(self, frames: NDArray, period: float) -> Judged:
        if self._receiver:
            if self._period not in (None, period):
                self._receiver.let_pass(int(abs(period - self._period)))
                self._drift.end_period()
            frames["receiver"] = self._receiver.follow(frames["reading"], frames["label"])
        self._period = period

        judged = self.decide(frames[:, None])
        frames["decision"] = judged.decisions
        self._follow_own_drift(judged)
        said, foreign = self._monitor.watch(frames, self._drift.ppm)
        if self._frames_per_decision > 1:
            judged = self.decide(self._complete_decisions(frames))
        judged.singles, judged.foreign = frames, frames["position"][foreign]
        judged.said = self._drift_notices(frames["receiver"]) + said
        return judged

    def decide(self, frames: NDArray) -> Judged:
        """Each row of (decisions, frames) on its first frame's `claim`. Nothing is remembered."""
        readings, doubt = calibrated(frames["reading"], frames["receiver"], self.referee.gallery)
        if self._drift.ppm.any():
            doubt = replace(doubt, own_drift_ppm=self._drift.ppm.copy())
        decisions = self.referee.decide(readings, frames["claim"][:, 0], doubt)
        return Judged(frames, decisions, readings, doubt, np.empty(0, np.int64))

    def _complete_decisions(self, frames: NDArray) -> NDArray:
        frames = np.concatenate([*self._waiting, frames])
        keys = pd.DataFrame({name: frames[name] for name in ("label", "capture_id")}, dtype=object)
        groups = group_frames(keys, self._frames_per_decision)
        self._waiting = [np.delete(frames, groups.ravel())[-MAX_WAITING_FRAMES:]]
        return frames[groups]

    def _follow_own_drift(self, judged: Judged) -> None:
        gallery, decisions = self.referee.gallery, judged.decisions
        if gallery.crystal is None:
            return
        fits = decisions["against_claim"] < decisions["crystal_against_claim"]
        fits &= (decisions["verdict"] == MATCH) & (judged.readings["noise"][:, gallery.crystal] < 1)
        readings, profiles = judged.readings[fits], decisions["claimed"][fits]
        column = gallery.spans[gallery.crystal].start
        offsets_ppm = readings["values"][:, column] - gallery.profiles["mean"][profiles, column]
        self._drift.hear(gallery.radio[profiles], offsets_ppm, gallery.crystal_variances(readings))

    def _drift_notices(self, estimates: NDArray) -> list[Alert | Notice]:
        is_off = (abs(estimates["offset_ppm"]) > _NOTICED_OFFSET_PPM) & (
            estimates["lapse_chance"] < 1e-3
        )
        if self._has_noticed_drift or not is_off.any():
            return []
        self._has_noticed_drift = True
        text = (
            f"the receiver's crystal is {-estimates['offset_ppm'][is_off][0]:+.1f} ppm from where "
            "it was at enrolment; the verdicts allow for that, and follow it"
        )
        return [Notice("receiver_drift", text)]


def _frame_dtype(reading: np.dtype) -> np.dtype:
    return np.dtype(
        [
            *((name, object) for name in TEXT_FACTS),
            *((name, float) for name in NUMBER_FACTS),
            ("position", np.int64),
            ("claim", np.intp),
            ("reading", reading),
            ("receiver", ESTIMATE),
            ("decision", DECISION),
        ]
    )
