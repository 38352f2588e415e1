"""The user's command for alerts, kept where it cannot hold up the watch."""

import logging
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

LONGEST_RUN_S = 30.0
LONGEST_CLOSE_S = 10.0
MOST_WAITING = 1000
_STANDARD_ERROR = 2

_log = logging.getLogger(__name__)


class AlertCommand:
    """Runs a shell command once for each line, in order, with the line on its standard input."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._lines: SimpleQueue[tuple[str, Callable[[], object]] | None] = SimpleQueue()
        self._process: subprocess.Popen | None = None
        self._is_closed = False
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def send(self, line: str, before: Callable[[], object] = lambda: None) -> None:
        """`before` is called in the command's thread, when it is the line's turn."""
        if self._lines.qsize() < MOST_WAITING:
            self._lines.put((line, before))
        else:
            _log.warning("--on-alert is %d alerts behind, and does not get this one", MOST_WAITING)

    def close(self) -> None:
        """Gives the lines that still wait `LONGEST_CLOSE_S` in all."""
        self._lines.put(None)
        self._worker.join(LONGEST_CLOSE_S)
        self._is_closed = True
        while self._worker.is_alive():
            self._end_process()
            self._worker.join(0.1)

    def _work(self) -> None:
        unsent = 0
        for line, before in iter(self._lines.get, None):
            if self._is_closed:
                unsent += 1
                continue
            before()
            try:
                self._run(line)
            except OSError as error:
                _log.warning("--on-alert could not be run: %s", error)
        if unsent:
            _log.warning("--on-alert had no time left for %d of the alerts", unsent)

    def _run(self, line: str) -> None:
        # In a session of its own, so that Ctrl-C spares it and its children can be ended with it.
        self._process = process = subprocess.Popen(
            self._command,
            shell=True,
            stdin=subprocess.PIPE,
            stdout=_STANDARD_ERROR,
            start_new_session=True,
        )
        with process:
            try:
                process.communicate(f"{line}\n".encode(), LONGEST_RUN_S)
            except subprocess.TimeoutExpired:
                self._end_process()
        if process.returncode == -signal.SIGKILL:
            _log.warning("--on-alert took too long, and was ended")
        elif process.returncode:
            _log.warning("--on-alert failed with status %d", process.returncode)

    def _end_process(self) -> None:
        if (process := self._process) and process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
