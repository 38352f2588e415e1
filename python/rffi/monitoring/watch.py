"""A model at work on a live stream: its alerts, its counters, its files, and what it prints."""

import sys
import threading
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from rffi.dataset.columns import has_bad_fcs
from rffi.dataset.roster import RosterEntry
from rffi.dataset.writer import format_header, format_rows
from rffi.identification.verdicts import MISMATCH, UNKNOWN, VERDICTS
from rffi.models.model import Model
from rffi.models.offline import PREDICTION_COLUMNS, facts_of, joined, predictions_of
from rffi.monitoring.evidence import Evidence
from rffi.monitoring.guard import Guard
from rffi.monitoring.incidents import REPEAT_AFTER_S
from rffi.monitoring.learnt import Learnt
from rffi.monitoring.messages import Alert, Notice, alerts_and_notices
from rffi.monitoring.recorder import Recorder
from rffi.monitoring.records import Records
from rffi.output_file import OutputFile

LIVE_COLUMNS = tuple(name for name in PREDICTION_COLUMNS if name != "capture_id")

Defer = Callable[[Callable[[], object], int], None]


@dataclass(frozen=True)
class Findings:
    verdicts: dict[str, NDArray]
    """`LIVE_COLUMNS` for the decisions that the frames complete."""
    alerts: list[Alert]
    notices: list[Notice]
    foreign: NDArray[np.bool_]
    """For each frame: it claims an enrolled address, and is not that radio's."""


def _at_once(write: Callable[[], object], size_bytes: int) -> None:
    write()


def print_sentence(message: Alert | Notice) -> None:
    print(message, file=sys.stderr, flush=True)


class Watch:
    """An alert goes to `on_alert` and, if it `prints_alerts`, to standard output as JSON.

    The `roster` names radios and allows partners. An attack that goes on is told again every
    `repeat_s`. The files are made, and earlier ones set aside, only by `open`.
    """

    def __init__(
        self,
        model: Model,
        frames_per_decision: int = 1,
        verdicts_path: str | Path = "",
        alerts_path: str | Path = "",
        on_alert: Callable[[Alert], None] | None = None,
        *,
        on_notice: Callable[[Notice], None] = print_sentence,
        roster: Sequence[RosterEntry] = (),
        repeat_s: float = REPEAT_AFTER_S,
        records: Records | None = None,
        receiver: str = "",
        evidence: Evidence | None = None,
        learnt: Learnt | None = None,
        prints_alerts: bool = True,
    ) -> None:
        self._frames_per_decision, self._repeat_s = frames_per_decision, repeat_s
        self._records, self._evidence, self._receiver = records, evidence, receiver
        self._judging, self._prints_alerts = threading.Lock(), prints_alerts
        self._begin(model, roster, learnt)
        self._verdicts_path, self._alerts_path = verdicts_path, alerts_path
        self._verdict_file: OutputFile | None = None
        self._alert_file: OutputFile | None = None
        self._defer: Defer = _at_once
        self._on_alert, self._on_notice = on_alert or print_sentence, on_notice
        self._counters = dict.fromkeys((*VERDICTS, "alerts"), 0)

    def change(self, model: Model, roster: Sequence[RosterEntry], settled: Container[int]) -> None:
        """From any thread. What was learnt goes on, as do the incidents that are not `settled`."""
        with self._judging:
            earlier = self.guard.incidents
            self._begin(model, roster, self.guard.learnt().without(settled))
            self.guard.incidents.numbers = earlier.numbers
            self.guard.incidents.acknowledged = earlier.acknowledged

    def learnt(self) -> Learnt:
        """From any thread."""
        with self._judging:
            return self.guard.learnt()

    def coverage(self) -> list[Notice]:
        """From any thread."""
        with self._judging:
            return list(self.guard.coverage())

    def counters(self) -> dict[str, int]:
        """Decisions by verdict, and alerts, so far."""
        return dict(self._counters)

    def open(self, defer: Defer = _at_once) -> None:
        """`defer` gets each write to a file, and its size, so that a slow disk need cost no air."""
        self._defer = defer
        if self._verdicts_path and not self._verdict_file:
            header = format_header(LIVE_COLUMNS)
            self._verdict_file = OutputFile(Path(self._verdicts_path), "verdict file", header)
            self._verdict_file.begin()
        if self._alerts_path and not self._alert_file:
            self._alert_file = OutputFile(Path(self._alerts_path), "alert file", b"")

    def take(self, rows: Mapping[str, NDArray]) -> Findings:
        """`rows` has `preamble` and the columns of a dataset's rows, for one frame or more."""
        with self._judging:
            findings = self._findings(rows)
        if self._verdict_file:
            self._write(self._verdict_file, format_rows(findings.verdicts))
        for verdict in VERDICTS:
            self._counters[verdict] += int(np.sum(findings.verdicts["verdict"] == verdict))
        for notice in findings.notices:
            self._on_notice(notice)
        for alert in findings.alerts:
            self._tell(alert)
        return findings

    def flaws(self, rows: Mapping[str, NDArray]) -> dict[str, NDArray[np.bool_]]:
        """`take`, as the `judge` of a dataset's sink."""
        return {"foreign": self.take(rows).foreign}

    def _begin(self, model: Model, roster: Sequence[RosterEntry], learnt: Learnt | None) -> None:
        self._features, self._judge = model.feature_set, model.new_judge(self._frames_per_decision)
        recorder = None
        if self._records:
            recorder = Recorder(self._records, self._judge, self._features, self._evidence)
        self.guard = Guard(
            model, self._judge, roster, self._repeat_s, recorder, self._receiver, learnt
        )

    @threadpool_limits.wrap(limits=1, user_api="blas")  # its idle threads would slow the receiver
    def _findings(self, rows: Mapping[str, NDArray]) -> Findings:
        features = self._features.measure(rows["preamble"], rows)
        facts = facts_of({**rows, "capture_id": np.full(len(features), "", object)})
        parts, said, foreign = [], list[Alert | Notice](), np.zeros(len(features), bool)
        is_only_watched = has_bad_fcs(rows["flaws"]) | rows.get("is_filtered_out", False)
        for judged in self._judge.take(facts, features, ~is_only_watched):
            parts.append(predictions_of(self._judge, judged))
            said += self.guard.take(judged, rows)
            frames = judged.singles
            is_refused = np.isin(frames["decision"]["verdict"], (MISMATCH, UNKNOWN))
            foreign[frames["position"]] = is_refused & (frames["claim"] >= 0)
        verdicts = {name: values for name, values in joined(parts).items() if name in LIVE_COLUMNS}
        verdicts["sample_index"] = np.nan_to_num(verdicts["sample_index"]).astype(np.int64)
        return Findings(verdicts, *alerts_and_notices(said), foreign)

    def _write(self, file: OutputFile, data: bytes) -> None:
        self._defer(partial(file.write, data), len(data))

    def _tell(self, alert: Alert) -> None:
        self._counters["alerts"] += 1
        if self._alert_file:
            self._write(self._alert_file, f"{alert.to_json()}\n".encode())
        self._on_alert(alert)
        if self._prints_alerts:
            print(alert.to_json(), flush=True)
