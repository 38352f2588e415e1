"""A model at work on a live stream: its counters, its files, and what it prints."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.writer import format_header, format_rows
from rffi.identification.live import LIVE_COLUMNS, Findings, LiveIdentifier
from rffi.identification.messages import Alert, Notice
from rffi.identification.model import Model
from rffi.identification.verdicts import VERDICTS
from rffi.output_file import OutputFile


def print_sentence(message: Alert | Notice) -> None:
    print(message, file=sys.stderr, flush=True)


class Watch:
    """An alert goes to standard output as a line of JSON, and to `on_alert`.

    The files are made, and earlier ones set aside, only by `open`.
    """

    def __init__(
        self,
        model: Model,
        frames_per_decision: int = 1,
        verdicts_path: str | Path = "",
        alerts_path: str | Path = "",
        on_alert: Callable[[Alert], None] | None = None,
    ) -> None:
        self._live = LiveIdentifier(model, frames_per_decision)
        self._verdicts_path, self._alerts_path = verdicts_path, alerts_path
        self._verdict_file: OutputFile | None = None
        self._alert_file: OutputFile | None = None
        self._on_alert = on_alert or print_sentence
        self._counters = dict.fromkeys((*VERDICTS, "alerts"), 0)

    def counters(self) -> dict[str, int]:
        """Decisions by verdict, and alerts, so far."""
        return dict(self._counters)

    def open(self) -> None:
        if self._verdicts_path and not self._verdict_file:
            header = format_header(LIVE_COLUMNS)
            self._verdict_file = OutputFile(Path(self._verdicts_path), "verdict file", header)
            self._verdict_file.begin()
        if self._alerts_path and not self._alert_file:
            self._alert_file = OutputFile(Path(self._alerts_path), "alert file", b"")

    def take(self, rows: Mapping[str, NDArray]) -> Findings:
        """`rows` has `preamble` and the columns of a dataset's rows."""
        findings = self._live.process(rows)
        if self._verdict_file:
            self._verdict_file.write(format_rows(findings.verdicts))
        for verdict in VERDICTS:
            self._counters[verdict] += int(np.sum(findings.verdicts["verdict"] == verdict))
        for notice in findings.notices:
            print_sentence(notice)
        for alert in findings.alerts:
            self._counters["alerts"] += 1
            if self._alert_file:
                self._alert_file.write(f"{alert.to_json()}\n".encode())
            self._on_alert(alert)
            print(alert.to_json(), flush=True)
        return findings

    def flaws(self, rows: Mapping[str, NDArray]) -> dict[str, NDArray[np.bool_]]:
        """`take`, as the `judge` of a dataset's sink."""
        return {"foreign": self.take(rows).foreign}
