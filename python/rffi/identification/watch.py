"""A model at work on a live stream: its alerts, its counters, its files, and what it prints."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.address import is_address
from rffi.dataset.writer import format_header, format_rows
from rffi.identification.alerts import REPEAT_AFTER_S
from rffi.identification.evil_twins import TwinMonitor
from rffi.identification.incidents import Incidents
from rffi.identification.live import LIVE_COLUMNS, Findings, LiveIdentifier
from rffi.identification.messages import Alert, Notice, alerts_and_notices
from rffi.identification.model import Model
from rffi.identification.profiles import addresses_and_labels
from rffi.identification.verdicts import VERDICTS
from rffi.output_file import OutputFile

Defer = Callable[[Callable[[], object], int], None]


def _at_once(write: Callable[[], object], size_bytes: int) -> None:
    write()


def print_sentence(message: Alert | Notice) -> None:
    print(message, file=sys.stderr, flush=True)


class Watch:
    """An alert goes to standard output as a line of JSON, and to `on_alert`.

    `names` are the radios' by address. An attack that goes on is told again every `repeat_s`.
    The files are made, and earlier ones set aside, only by `open`.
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
        names: Mapping[str, str] | None = None,
        repeat_s: float = REPEAT_AFTER_S,
    ) -> None:
        self._live = LiveIdentifier(model, frames_per_decision)
        gallery = model.referee().gallery
        self._twins, self._incidents = TwinMonitor(gallery), Incidents(gallery.traits, repeat_s)
        self._verdicts_path, self._alerts_path = verdicts_path, alerts_path
        self._verdict_file: OutputFile | None = None
        self._alert_file: OutputFile | None = None
        self._defer: Defer = _at_once
        self._on_alert, self._on_notice = on_alert or print_sentence, on_notice
        self._names = {label: label for label in model.labels if not is_address(label)}
        for address, label in addresses_and_labels(model.profiles):
            if name := (names or {}).get(address):
                self._names[label] = name
        self._counters = dict.fromkeys((*VERDICTS, "alerts"), 0)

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
        """`rows` has `preamble` and the columns of a dataset's rows; for evil twins, `ssid` too."""
        findings = self._live.process(rows)
        if self._verdict_file:
            self._write(self._verdict_file, format_rows(findings.verdicts))
        for verdict in VERDICTS:
            self._counters[verdict] += int(np.sum(findings.verdicts["verdict"] == verdict))
        said: list[Alert | Notice] = [*findings.notices, *findings.alerts]
        if "ssid" in rows:
            for alert in findings.alerts:
                self._twins.accuse(alert)
            for judge, frames in findings.singles:
                said += self._twins.watch(judge, frames, rows["ssid"][frames["position"]])
        alerts, notices = alerts_and_notices(said)
        alerts = [self._described(alert, rows) for alert in self._incidents.fold(alerts)]
        for notice in notices:
            self._on_notice(notice)
        for alert in alerts:
            self._tell(alert)
        return replace(findings, alerts=alerts, notices=notices)

    def flaws(self, rows: Mapping[str, NDArray]) -> dict[str, NDArray[np.bool_]]:
        """`take`, as the `judge` of a dataset's sink."""
        return {"foreign": self.take(rows).foreign}

    def _described(self, alert: Alert, rows: Mapping[str, NDArray]) -> Alert:
        heard_hz = rows["frequency_hz"][rows["sample_index"] == alert.sample_index]
        name = self._names.get(alert.label, "")
        return replace(alert, name=name, frequency_hz=float([*heard_hz, np.nan][0]))

    def _write(self, file: OutputFile, data: bytes) -> None:
        self._defer(partial(file.write, data), len(data))

    def _tell(self, alert: Alert) -> None:
        self._counters["alerts"] += 1
        if self._alert_file:
            self._write(self._alert_file, f"{alert.to_json()}\n".encode())
        self._on_alert(alert)
        print(alert.to_json(), flush=True)
