"""All that the monitor knows. It outlasts the flowgraph, which a radio's return makes anew."""

import logging
import socket
import threading
from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.monitor.options import MonitorOptions
from gnuradio.rffi.network_sink import NetworkSink
from rffi.dataset.columns import FROM_HEADER, has_bad_fcs
from rffi.dataset.roster import read_roster
from rffi.errors import RffiError
from rffi.identification.profiles import addresses_and_labels
from rffi.models import load_model
from rffi.monitoring.alert_command import AlertCommand
from rffi.monitoring.messages import Alert, Notice
from rffi.monitoring.records import Records
from rffi.monitoring.survey import MOST_ADDRESSES, Survey
from rffi.monitoring.thinning import Thinning
from rffi.monitoring.watch import Watch
from rffi.words import printable, some

REMIND_AFTER_S = 3600.0
_WARNINGS = ("undecided_frames", "uncalibrated", "unguarded")

_log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, options: MonitorOptions) -> None:
        roster = read_roster(options.roster_path) if options.roster_path else []
        self.model = load_model(options.model) if options.model else None
        self._names = {entry.address: entry.name for entry in roster if entry.name}
        self._lock, self._counts = threading.Lock(), Counter[str]()
        self._survey, self._thinning = Survey(), Thinning()
        self._command = AlertCommand(options.on_alert) if options.on_alert else None
        self.receiver = options.input.receiver or socket.gethostname()
        self.records = Records()
        self.watch = None
        if self.model:
            enrolled = addresses_and_labels(self.model.profiles)
            if unguarded := sorted(set(self.model.labels) - {label for _, label in enrolled}):
                problem = (
                    f"{options.model}: no address is known for {printable(some(unguarded))}; give "
                    "each its own with: rffi_classify model MODEL --rename DEVICE ADDRESS"
                )
                if not enrolled:
                    raise RffiError(problem)
                _log.warning("%s", problem)
            self._names = {a: label for a, label in enrolled if label != a} | self._names
            self.watch = Watch(
                self.model,
                on_alert=self._on_alert,
                on_notice=self._on_notice,
                roster=roster,
                repeat_s=REMIND_AFTER_S,
                records=self.records,
                receiver=self.receiver,
            )
            for notice in self.watch.guard.coverage():
                self._on_notice(notice)

    def take(self, rows: Mapping[str, NDArray]) -> None:
        """`rows` are a `NetworkSink`'s."""
        is_named = (rows["label_source"] == FROM_HEADER) & ~has_bad_fcs(rows["flaws"])
        named = rows if is_named.all() else {name: cells[is_named] for name, cells in rows.items()}
        with self._lock:
            self._survey.take(named)
            self._counts["frames"] += len(named["flaws"])
            self._counts["flawed"] += int(np.count_nonzero(named["flaws"] != ""))
        if not self.watch:
            return
        subjects = self.watch.guard.subjects(rows)
        if len(judged := np.flatnonzero(self._thinning.keeps(rows, subjects))):
            self.watch.take({name: values[judged] for name, values in rows.items()})

    def counters(self) -> Counter[str]:
        """`frames`, `flawed`, `addresses`, `forgotten` and `thinned`, with those of the `Watch`."""
        with self._lock:
            heard, kept = self._survey.addresses_heard, len(self._survey)
            counts = {**self._counts, "addresses": heard, "forgotten": heard - kept}
        judged = self.watch.counters() if self.watch else {}
        return Counter(counts | judged | {"thinned": self._thinning.thinned})

    def survey(self, most: int = MOST_ADDRESSES) -> pd.DataFrame:
        with self._lock:
            snapshot = self._survey.snapshot(most)
        return snapshot.table(self._names)

    def close(self) -> None:
        if self._command:
            self._command.close()

    def _on_alert(self, alert: Alert) -> None:
        _log.error("%s", alert)
        if self._command:
            self._command.send(alert.to_json())

    def _on_notice(self, notice: Notice) -> None:
        _log.log(logging.WARNING if notice.kind in _WARNINGS else logging.INFO, "%s", notice)


class MonitorSink(NetworkSink):
    """Behind a radio it works from a backlog, so that a slow moment costs no samples."""

    batch_rows = 4096  # thinning may leave a tenth of them

    def __init__(self, monitor: Monitor, source: Input) -> None:
        super().__init__("monitor", source.index_rate_hz)
        self._monitor, self._is_live = monitor, source.is_live

    def take_rows(self, rows: dict[str, NDArray]) -> None:
        if self._is_live:
            # Counted twice, which keeps a full backlog and all else well under 500 MB.
            size_bytes = 2 * len(rows["time_s"]) * self.record_dtype.itemsize
            self.defer(partial(self._monitor.take, rows), size_bytes)
        else:
            self._monitor.take(rows)
