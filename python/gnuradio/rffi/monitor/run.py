"""Running the monitor, through a radio's absences, to its closing words."""

import logging
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial

from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.reception import WATCH_INTERVAL_S, Reception, stop_signals
from gnuradio.rffi.monitor.display import Show, live_display, print_survey, status_line
from gnuradio.rffi.monitor.monitor import Monitor, MonitorSink
from gnuradio.rffi.monitor.options import MonitorOptions
from gnuradio.rffi.monitor.page import Page
from rffi.errors import RffiError
from rffi.monitoring.deafness import Cause
from rffi.monitoring.health import Health
from rffi.monitoring.log import logging_lines
from rffi.page.status import Hearing
from rffi.words import counted

RETRY_AFTER_S = 3.0
STATUS_EVERY_S = 3600.0
LONGEST_PAUSE_S = 30.0
"""Of a pipe's samples. A radio's own limit is far shorter."""

_log = logging.getLogger(__name__)


def run_monitor(options: MonitorOptions) -> None:
    """Raises the error that ended the run, after the closing words."""
    with (
        logging_lines(with_time=not options.input.paths) as drain_log,
        closing(Monitor(options)) as monitor,
        closing(Page(options, monitor)) as page,
    ):
        with stop_signals() as signals, live_display(monitor) as show:
            run = _Run(options, monitor, signals, show, page)
            error = run.listen()
            loss = monitor.sentry.outlets.drain(signals)
            error = error or loss
        if options.survey or not options.model:
            drain_log()
            print_survey(monitor.survey())
        _log.info("%s", run.status(run.counters({})))
        if not error and not signals:
            page.outlast_recording(run.hearing(run.counters({})))
    if error:
        raise error


class _Run:
    def __init__(
        self, options: MonitorOptions, monitor: Monitor, signals: list[int], show: Show, page: Page
    ) -> None:
        self._options, self._monitor, self._signals, self._show = options, monitor, signals, show
        self._page = page
        self._earlier = Counter[str]()
        """The counters of the receptions that have ended."""
        self._health = Health()
        self._status_due_s = time.monotonic() + STATUS_EVERY_S
        self._deaf_since_s: float | None = None
        self._loss = ""
        self._samples, self._last_sample_s = 0, time.monotonic()
        self.shares: dict[float, float] = {}
        """The latest input's `shares`."""

    def counters(self, current: Counters) -> Counter[str]:
        counters = self._monitor.counters()
        counters.update(self._earlier + Counter(current))
        return counters

    def heard_s(self, counters: Counter[str]) -> float:
        return (
            counters["samples"] + counters["dropped_samples"]
        ) / self._options.input.bandwidth_hz

    def status(self, counters: Counter[str]) -> str:
        return status_line(self.heard_s(counters), counters, self.shares)

    def hearing(self, counters: Counter[str]) -> Hearing:
        causes = self._causes_of_deafness(counters).values()
        deafening = [cause.reason for cause in causes if cause.severity != "low"]
        troubles = tuple(dict.fromkeys([*deafening, *self._health.present.values()]))
        return Hearing(self.heard_s(counters), counters, self.shares, troubles, bool(deafening))

    def listen(self) -> Exception | None:
        """A radio that is missing at the start is a mistake. One that goes later is awaited."""
        source: Input | None = open_input(self._options.input)
        while source:
            error, is_lost = self._receive(source)
            if not is_lost:
                return error
            if self._deaf_since_s is None:
                self._deaf_since_s = time.monotonic()
                self._loss = f"Deaf: {error}. Waiting for the radio to return."
            source = self._await_radio()
        return None

    def _receive(self, source: Input) -> tuple[Exception | None, bool]:
        """The error, if any, and whether it is the loss of a radio."""
        reception, sink = Reception(source), MonitorSink(self._monitor, source)
        reception.attach(sink)
        self._page.begin(source)
        self._last_sample_s = time.monotonic()
        for part in source.unread:
            _log.warning("Not read: %s.", part)
        if source.is_live and not self._earlier:
            _log.info("%s", self._opening_line(source))
        error = reception.receive(self._signals, partial(self._look, source))
        self.shares = source.shares()
        self._earlier += Counter(counters := reception.counters())
        if not source.is_live and not error and not self._monitor.counters()["frames"]:
            cause = source.diagnose(counters) or "rffi_capture says what became of each burst."
            _log.warning("Deaf: no frame named its sender. %s", cause)
        is_lost = bool(error) and source.is_live and not sink.error
        return error, is_lost

    def _opening_line(self, source: Input) -> str:
        frequencies = ", ".join(f"{hz / 1e6:.7g}" for hz in source.frequencies_hz)
        model = self._monitor.sentry.model
        guarding = f", guarding {counted(len(model.labels), 'radio')}" if model else ""
        in_turn = " in turn" if source.turns > 1 else ""
        return f"Listening with {source.name} at {frequencies} MHz{in_turn}{guarding}."

    def _look(self, source: Input, current: Counters) -> bool:
        counters, self.shares = self.counters(current), source.shares()
        if self._deaf_since_s is not None and current["samples"]:
            _log.info("The radio is back after %.0f s.", time.monotonic() - self._deaf_since_s)
            self._deaf_since_s = None
        self._health.check(self.heard_s(counters), counters, source.turns)
        self._report(counters)
        return True

    def _report(self, counters: Counter[str]) -> None:
        self._monitor.sentry.tend(self._causes_of_deafness(counters))
        self._show(self.status(counters), counters["addresses"])
        self._page.show(self.hearing(counters))
        if time.monotonic() >= self._status_due_s:
            self._status_due_s = time.monotonic() + STATUS_EVERY_S
            _log.info("%s", self.status(counters))

    def _causes_of_deafness(self, counters: Counter[str]) -> dict[object, Cause]:
        if counters["samples"] != self._samples:
            self._samples, self._last_sample_s = counters["samples"], time.monotonic()
        causes: dict[object, Cause] = {
            trouble: Cause(trouble.severity, words)
            for trouble, words in self._health.present.items()
            if trouble.severity
        }
        if self._deaf_since_s is not None:
            causes["no samples"] = Cause("high", self._loss)
        elif time.monotonic() - self._last_sample_s > LONGEST_PAUSE_S:
            words = f"Deaf: the input has given no samples for {LONGEST_PAUSE_S:g} s."
            causes["no samples"] = Cause("high", words)
        return causes

    def _await_radio(self) -> Input | None:
        """None if a signal comes first."""
        options, counters, cause = self._options.input, self.counters({}), ""
        if options.duration_s:
            left_s = max(options.duration_s - self.heard_s(counters), WATCH_INTERVAL_S)
            options = replace(options, duration_s=left_s)
        retry_at_s = time.monotonic() + RETRY_AFTER_S
        while not self._signals:
            time.sleep(WATCH_INTERVAL_S)
            self._report(counters)
            if time.monotonic() < retry_at_s:
                continue
            try:
                return open_input(options)
            except (RffiError, OSError) as error:
                if str(error) != cause:
                    _log.warning("Still deaf: %s", error)
                cause = str(error)
            retry_at_s = time.monotonic() + RETRY_AFTER_S
        return None
