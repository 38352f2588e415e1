"""Verdicts, alerts and notices on frames as they arrive, from any number of channels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from rffi.errors import RffiError
from rffi.features.traits import USUAL_FREQUENCY_HZ
from rffi.identification.judge import MAX_WAITING_FRAMES, NUMBER_FACTS, TEXT_FACTS, Judge, Judged
from rffi.identification.messages import Alert, Notice, alerts_and_notices
from rffi.identification.verdicts import UNDECIDED, VERDICTS

if TYPE_CHECKING:
    from rffi.identification.model import Model

LIVE_COLUMNS = (
    "mac_address",
    "best_match",
    "score",
    "verdict",
    "time_s",
    "sample_index",
    "label",
    "claim_score",
)


@dataclass(frozen=True)
class Findings:
    verdicts: dict[str, NDArray]
    """`LIVE_COLUMNS` for the decisions that the frames complete."""
    alerts: list[Alert]
    notices: list[Notice]
    foreign: NDArray[np.bool_]
    """For each frame: it claims an enrolled address, and is not that radio's."""
    singles: list[tuple[Judge, NDArray]]
    """The frames as `Judged.singles`, in runs of one channel, each with that channel's judge."""


class Listener:
    """A `Judge` for one stream, with the model's features before it and its frequency settled."""

    def __init__(self, model: "Model", frequency_hz: float, frames: int, keeps_time: bool) -> None:
        self._feature_set = model.feature_set
        self._remove_receiver = model.feature_set.receiver_remover()
        heard_hz = frequency_hz if frequency_hz > 0 else None
        self._frequency_hz = heard_hz or model.frequency_hz or USUAL_FREQUENCY_HZ
        self.referee = model.referee(heard_hz)
        self.judge = Judge(self.referee, frames, keeps_time)
        unknown = ["the enrolment"] * (not model.profiles["frequency_hz"].all())
        unknown += ["these frames"] * (not heard_hz)
        self.notices: list[Alert | Notice] = []
        if unknown and self.referee.gallery.crystal is not None:
            text = (
                f"the frequency of {' and of '.join(unknown)} is unknown, and is taken to be "
                f"{self._frequency_hz / 1e6:g} MHz; rffi_capture --channel, or a column "
                "frequency_hz, would tell it"
            )
            self.notices.append(Notice("frequency_assumed", text))

    def take(
        self, columns: Mapping[str, NDArray], features: pd.DataFrame, rows: NDArray[np.intp]
    ) -> list[Judged]:
        """The next frames of this stream are these `rows` of the columns and features."""
        facts = {name: columns[name][rows] for name in (*TEXT_FACTS, *NUMBER_FACTS)}
        features, flaws = self._remove_receiver(features.take(rows)), columns["flaws"][rows]
        readings = self._feature_set.readings(features, self._frequency_hz, flaws)
        return self.judge.take(facts | {"position": rows}, readings)

    def verdicts(self, judged: Judged) -> dict[str, NDArray]:
        """Time and index are those of a decision's first frame."""
        decisions, first = judged.decisions, judged.frames[:, 0]
        says_nothing = np.isinf(judged.readings["noise"]).all(axis=1)
        gap = np.where(decisions["verdict"] == UNDECIDED, np.nan, 1)
        best = self.referee.gallery.profiles["label"][decisions["best"]]
        return {
            **{name: first[name].copy() for name in (*TEXT_FACTS, *NUMBER_FACTS)},
            "best_match": np.where(says_nothing, "", best),
            "score": (gap * expit(-decisions["against_best"])).round(6),
            "verdict": np.array(VERDICTS, object)[decisions["verdict"]],
            "claim_score": (gap * expit(-decisions["against_claim"])).round(6),
        }


class LiveIdentifier:
    """The results do not depend on the batches, and are those of `Model.judge`."""

    def __init__(self, model: "Model", frames_per_decision: int = 1) -> None:
        if not 1 <= frames_per_decision <= MAX_WAITING_FRAMES:
            raise RffiError(
                f"a decision takes 1 to {MAX_WAITING_FRAMES:,} frames, not {frames_per_decision}"
            )
        self._model, self._frames_per_decision = model, frames_per_decision
        self._listeners: dict[float, Listener] = {}

    def process(self, rows: Mapping[str, NDArray]) -> Findings:
        """`rows` has `preamble` and the columns of a dataset's rows, for one frame or more."""
        features = self._model.feature_set.measure(rows["preamble"], rows)
        count, frequencies_hz = len(features), np.nan_to_num(rows["frequency_hz"])
        facts = {**rows, "capture_id": np.zeros(count, int)}
        verdicts, singles, said, foreign = [], [], [], np.zeros(count, bool)
        for frequency_hz in pd.unique(frequencies_hz).tolist():
            if frequency_hz not in self._listeners:
                listener = Listener(self._model, frequency_hz, self._frames_per_decision, True)
                self._listeners[frequency_hz] = listener
                said += listener.notices
            listener, own = self._listeners[frequency_hz], frequencies_hz == frequency_hz
            for judged in listener.take(facts, features, np.flatnonzero(own)):
                verdicts.append(listener.verdicts(judged))
                singles.append((listener.judge, judged.singles))
                said += judged.said
                foreign[judged.foreign] = True
        columns = joined(verdicts, LIVE_COLUMNS)
        columns["sample_index"] = np.nan_to_num(columns["sample_index"]).astype(np.int64)
        return Findings(columns, *alerts_and_notices(said), foreign, singles)


def joined(parts: list[dict[str, NDArray]], columns: tuple[str, ...]) -> dict[str, NDArray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in columns}
