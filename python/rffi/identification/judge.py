"""Verdicts on one receiver's frames, as they arrive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from rffi.errors import RffiError
from rffi.features.base import FeatureSet
from rffi.features.traits import Floats
from rffi.identification.comparison import Heard, Known
from rffi.identification.groups import group_frames
from rffi.identification.tracker import ESTIMATE, Tracker
from rffi.identification.verdicts import DECISION, UNDECIDED, VERDICTS, Referee

MAX_WAITING_FRAMES = 50_000
"""Of all addresses, that do not yet fill a decision. Past this the oldest are forgotten."""


@dataclass(frozen=True)
class Judged:
    """What came of some frames. The first four have a row for each decision that they complete."""

    frames: NDArray
    """(decisions, frames), each with its facts, `number`, `claim`, `reading` and `estimate`."""
    decisions: NDArray
    heard: Heard
    doubt: Floats
    known: Known
    """The enrolled profiles, as they were tracked by then."""
    singles: NDArray
    """The frames that were given, each with the `decision` on it alone."""


class Judge:
    """The results do not depend on how the frames are cut into batches."""

    def __init__(self, referee: Referee, feature_set: FeatureSet, frames_per_decision: int) -> None:
        if not 1 <= frames_per_decision <= MAX_WAITING_FRAMES:
            raise RffiError(
                f"a decision takes 1 to {MAX_WAITING_FRAMES:,} frames, not {frames_per_decision}"
            )
        self.referee, self.tracker = referee, Tracker(referee.gallery)
        self._feature_set, self._remove_receiver = feature_set, feature_set.receiver_remover()
        self._frames_per_decision = frames_per_decision
        self._waiting: list[NDArray] = []
        self._frames_seen = 0

    def take(
        self,
        facts: Mapping[str, NDArray],
        features: pd.DataFrame,
        gets_verdict: NDArray[np.bool_] | bool = True,
    ) -> Iterator[Judged]:
        """`facts` has `label`, `capture_id`, `time_s`, `frequency_hz`, and what readings need."""
        frequency_hz = self.referee.gallery.frequencies_taken(facts["frequency_hz"])
        readings = self._feature_set.readings(self._remove_receiver(features), frequency_hz, facts)
        own = {
            "claim": np.intp,
            "reading": readings.dtype,
            "estimate": ESTIMATE,
            "number": np.int64,
            "gets_verdict": bool,
            "decision": DECISION,
        }
        given = {name: values.dtype for name, values in facts.items()}
        frames = np.zeros(len(readings), list((given | own).items()))
        for name, values in facts.items():
            frames[name] = values
        frames["reading"], frames["claim"] = readings, self.referee.claims_of(facts["label"])
        frames["number"] = self._frames_seen + np.arange(len(frames))
        frames["gets_verdict"] = gets_verdict
        self._frames_seen += len(frames)

        while len(frames):
            part, frames = np.split(frames, [self.tracker.frames_until_update(frames["time_s"])])
            part["estimate"], known = self.tracker.estimate, self.tracker.known
            groups = part[:, None]
            heard, doubt, part["decision"] = self.decide(groups, known)
            decisions = part["decision"]
            if self._frames_per_decision > 1 or not part["gets_verdict"].all():
                groups = self._complete_decisions(part[part["gets_verdict"]])
                heard, doubt, decisions = self.decide(groups, known)
            self.tracker.hear(part)
            yield Judged(groups, decisions, heard, doubt, known, part)

    def pool(self, frames: NDArray) -> tuple[Heard, Floats]:
        """Each row of (sets, frames) less the receiver's offset, and the doubt of that."""
        comparer, readings = self.referee.gallery.comparer, frames["reading"].copy()
        estimates, last = frames["estimate"], frames["estimate"][:, -1]
        if comparer.crystal is None:
            return comparer.pool(readings), last["doubt"]
        was_surer = estimates["doubt"] <= 2 * last["doubt"][:, None]
        offsets_ppm = np.where(was_surer, estimates["offset_ppm"], last["offset_ppm"][:, None])
        readings["values"][..., comparer.crystal] -= offsets_ppm
        heard = comparer.pool(readings)
        heard.noise[comparer.crystal] += last["variance"]
        return heard, last["doubt"]

    def decide(self, frames: NDArray, known: Known) -> tuple[Heard, Floats, NDArray]:
        """`pool`, and a decision on each set's first `claim`. Nothing is remembered."""
        heard, doubt = self.pool(frames)
        return heard, doubt, self.referee.decide(heard, frames["claim"][:, 0], known, doubt)

    def verdicts(self, judged: Judged) -> dict[str, NDArray]:
        """As users see them."""
        decisions = judged.decisions
        gap = np.where(decisions["verdict"] == UNDECIDED, np.nan, 1)
        best = self.referee.gallery.profiles["label"][decisions["best"]]
        return {
            "best_match": np.where(judged.heard.shown.any(axis=0), best, ""),
            "score": (gap * expit(-decisions["best_stranger"])).round(6),
            "verdict": np.array(VERDICTS, object)[decisions["verdict"]],
            "claim_score": (gap * expit(-decisions["claim_stranger"])).round(6),
        }

    def _complete_decisions(self, frames: NDArray) -> NDArray:
        frames = np.concatenate([*self._waiting, frames])
        keys = pd.DataFrame({name: frames[name] for name in ("label", "capture_id")}, dtype=object)
        groups = group_frames(keys, self._frames_per_decision)
        self._waiting = [np.delete(frames, groups.ravel())[-MAX_WAITING_FRAMES:]]
        return frames[groups]
