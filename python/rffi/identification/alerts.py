"""Notices when an enrolled address is used by another radio, even among its owner's frames."""

import json
from collections import deque
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.dataset import Dataset
from rffi.identification.groups import group_frames
from rffi.identification.model import Model, usable_frames

REPEAT_AFTER_S = 60.0

# A cumulative-sum test, frame by frame, of "a share of these frames is foreign" against "none is".
_FOREIGN_SHARE = 0.1
_FOREIGN_SCORE = 1e-4  # a frame that scores this for its owner speaks for neither
_MOST_ODDS = 100  # one frame in a hundred may be a collision
_ALERT_EVIDENCE = 11.5  # five foreign frames in a row
_MOST_NOISE_DB = -8.0  # beyond this a fit fails too often to accuse anyone


@dataclass(frozen=True)
class Alert:
    mac_address: str
    best_match: str
    score: float
    verdict: str
    """`mismatch` if the other radio is enrolled, as `best_match`; else `unknown`."""
    foreign_frames: int
    owner_frames: int
    """Frames that fitted the address's owner, since the first foreign one."""
    time_s: float
    sample_index: int

    def __str__(self) -> str:
        other = f"the radio enrolled as {self.best_match}"
        other = other if self.verdict == "mismatch" else "a radio that is not enrolled"
        owner = ", while its owner transmits too" if self.owner_frames else ""
        return f"ALERT: {self.mac_address} is being used by {other}{owner}"

    def to_json(self) -> str:
        return json.dumps({"alert": "spoofed_address", **asdict(self)})


@dataclass
class _Suspicion:
    evidence: float = 0.0
    foreign_frames: int = 0
    owner_frames: int = 0
    latest_foreign: deque[NDArray] = field(default_factory=lambda: deque(maxlen=16))


class SpoofMonitor:
    """Single verdicts are too often wrong to alert on, and a pooled one can hide a second radio."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._suspicions: dict[str, _Suspicion] = {}
        self._alerted_at_s: dict[str, float] = {}

    def watch(self, table: pd.DataFrame, features: pd.DataFrame) -> list[Alert]:
        """The next frames, in order; `table` has `mac_address`, `time_s` and `sample_index`."""
        addresses, values = table["mac_address"].to_numpy(), features.to_numpy()
        scores = self._model.decide(features, group_frames(table, 1), addresses).claimed_score
        odds = _FOREIGN_SCORE / np.maximum(scores, _FOREIGN_SCORE / _MOST_ODDS)
        evidence = np.log1p(_FOREIGN_SHARE * (odds - 1)).tolist()
        times_s = table["time_s"].tolist()

        is_evidence = ~np.isnan(scores)
        if "noise_db" in features:
            is_evidence &= features["noise_db"].to_numpy() < _MOST_NOISE_DB

        alerts = []
        for row in np.flatnonzero(is_evidence).tolist():
            address = addresses[row]
            if abs(times_s[row] - self._alerted_at_s.get(address, np.inf)) < REPEAT_AFTER_S:
                continue
            suspicion = self._suspicions.pop(address, None) or _Suspicion()
            suspicion.evidence += evidence[row]
            if evidence[row] > 0:
                suspicion.foreign_frames += 1
                suspicion.latest_foreign.append(values[row].copy())
            elif scores[row] >= self._model.settings.false_rejection:
                suspicion.owner_frames += 1

            if 0 < suspicion.evidence < _ALERT_EVIDENCE:
                self._suspicions[address] = suspicion
            elif suspicion.evidence > 0 and (alert := self._judge(suspicion, table.iloc[row])):
                self._alerted_at_s[address] = alert.time_s
                alerts.append(alert)
        return alerts

    def _judge(self, suspicion: _Suspicion, frame: pd.Series) -> Alert | None:
        """Who sent the foreign frames. If together they fit the owner, they were only spoilt."""
        columns = list(self._model.feature_set.columns)
        foreign = pd.DataFrame(list(suspicion.latest_foreign), columns=columns)
        together = np.arange(len(foreign))[None, :]
        decided = self._model.decide(foreign, together, np.array([frame["mac_address"]]))
        if decided.verdict[0] == "match":
            return None
        return Alert(
            str(frame["mac_address"]),
            str(decided.best_match[0]),
            float(decided.score[0]),
            str(decided.verdict[0]),
            suspicion.foreign_frames,
            suspicion.owner_frames,
            float(frame["time_s"]),
            int(frame["sample_index"]),
        )


def alerts_in(model: Model, dataset: Dataset) -> list[Alert]:
    """Those that the frames would have raised live, address by address."""
    table, features = usable_frames(dataset, model.feature_set.name)
    return SpoofMonitor(model).watch(table.fillna({"time_s": 0, "sample_index": 0}), features)
