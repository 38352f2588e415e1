"""What the monitor gives its status page."""

import logging
import sys
import time
from collections import Counter
from dataclasses import replace

from gnuradio.rffi.rffi_python import FRAME_OUTCOMES

from gnuradio.rffi.capture.summary import meaning_of
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.options import STANDARD_INPUT
from gnuradio.rffi.inputs.reception import WATCH_INTERVAL_S, stop_signals
from gnuradio.rffi.monitor.monitor import Monitor
from gnuradio.rffi.monitor.options import MonitorOptions
from rffi.identification.verdicts import VERDICTS
from rffi.page.server import Server
from rffi.page.status import Bursts, Hearing, Stations, Status

STALLED_AFTER_S = 30.0
"""Without word from the run, as when a driver hangs while it opens the radio."""
_ADDRESSES = 256

_log = logging.getLogger(__name__)


class Page:
    """Without `--http` it does nothing."""

    def __init__(self, options: MonitorOptions, monitor: Monitor) -> None:
        self._paths, self._monitor = options.input.paths, monitor
        self._name, self._start_time_s, self._last_frame_s = "Opening the input", 0.0, 0.0
        self._hearing, self._shown_at_s = Hearing(0.0, Counter(), {}), time.monotonic()
        self._server = Server(options.http, self._status, self._survey) if options.http else None

    def begin(self, source: Input) -> None:
        self._name, self._start_time_s = source.name, source.start_time_s

    def show(self, hearing: Hearing) -> None:
        self._hearing, self._shown_at_s = hearing, time.monotonic()

    def outlast_recording(self, hearing: Hearing) -> None:
        """A file is read before anyone can look. A stream's end must reach whoever restarts it."""
        is_stored = [
            p != STANDARD_INPUT and not (p.is_fifo() or p.is_char_device()) for p in self._paths
        ]
        if not (self._server and is_stored and all(is_stored)):
            return
        self._hearing = replace(hearing, has_ended=True)
        sys.stdout.flush()
        with stop_signals() as signals:
            _log.info("The recording has ended. %s stays until Ctrl-C.", self._server.url)
            while not signals:
                time.sleep(WATCH_INTERVAL_S)
                self._monitor.sentry.tend({})

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _status(self) -> Status:
        hearing, records = self._hearing, self._monitor.records
        is_stalled = time.monotonic() - self._shown_at_s > STALLED_AFTER_S
        if is_stalled and not (hearing.is_deaf or hearing.has_ended):
            hearing = replace(
                hearing, troubles=("Deaf: the input is not being read.",), is_deaf=True
            )

        now_s = time.time()
        if self._paths:  # Its frames tell of the pauses in a recording, which hold no samples.
            now_s = max(records.dated(self._start_time_s + hearing.heard_s), self._last_frame_s)
        counters = hearing.counters
        return Status(
            self._monitor.receiver,
            self._name,
            now_s,
            hearing,
            tuple(Bursts(each, meaning_of(each), counters[each]) for each in FRAME_OUTCOMES),
            {verdict: counters[verdict] for verdict in VERDICTS},
            records.snapshot(),
        )

    def _survey(self) -> Stations:
        survey = self._monitor.survey(_ADDRESSES)
        survey["last_time_s"] = survey["last_time_s"].map(self._monitor.records.dated)
        self._last_frame_s = max(survey["last_time_s"], default=0.0)
        return survey.astype(object).where(survey.notna(), None).to_dict("records")
