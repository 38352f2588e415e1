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
from rffi.files import is_stream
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
        self._hearing = Hearing(0.0, Counter(), {})
        self._shown_at_s = self._last_sample_s = time.monotonic()
        self._server = Server(options.http, self._status, self._survey) if options.http else None

    def begin(self, source: Input) -> None:
        self._name, self._start_time_s = source.name, source.start_time_s

    def show(self, hearing: Hearing) -> None:
        self._shown_at_s = time.monotonic()
        if hearing.heard_s > self._hearing.heard_s:
            self._last_sample_s = self._shown_at_s
        self._hearing = hearing

    def outlast_recording(self, hearing: Hearing) -> None:
        """A file is read before anyone can look. A stream's end must reach whoever restarts it."""
        is_stored = [path != STANDARD_INPUT and not is_stream(path) for path in self._paths]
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
        hearing = self._hearing
        is_stalled = time.monotonic() - self._shown_at_s > STALLED_AFTER_S
        if is_stalled and not (hearing.is_deaf or hearing.has_ended):
            hearing = replace(
                hearing, troubles=("Deaf: the input is not being read.",), is_deaf=True
            )

        counters = hearing.counters
        return Status(
            self._monitor.receiver,
            self._name,
            self._now_s(hearing),
            hearing,
            tuple(Bursts(each, meaning_of(each), counters[each]) for each in FRAME_OUTCOMES),
            {verdict: counters[verdict] for verdict in VERDICTS},
            self._monitor.records.snapshot(),
        )

    def _now_s(self, hearing: Hearing) -> float:
        """By the clock that dates the frames. While a pipe stalls, they still grow old."""
        if not self._paths:
            return time.time()
        read_to_s = self._monitor.records.dated(self._start_time_s + hearing.heard_s)
        stalled_s = 0 if hearing.has_ended else time.monotonic() - self._last_sample_s
        # Only its frames tell of a recording's pauses, which hold no samples.
        return max(read_to_s, self._last_frame_s) + stalled_s

    def _survey(self) -> Stations:
        survey = self._monitor.survey(_ADDRESSES)
        survey["last_time_s"] = survey["last_time_s"].map(self._monitor.records.dated)
        self._last_frame_s = max(survey["last_time_s"], default=0.0)
        return survey.astype(object).where(survey.notna(), None).to_dict("records")
