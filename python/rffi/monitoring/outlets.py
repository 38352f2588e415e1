"""Where the monitor's alerts go: standard output, and the user's command."""

import logging
import time
from collections.abc import Callable, Sequence

from rffi.errors import RffiError
from rffi.monitoring.alert_command import AlertCommand
from rffi.monitoring.messages import Alert
from rffi.monitoring.spool import Spool
from rffi.words import counted

LONGEST_CLOSE_S = 3.0
_LOOK_EVERY_S = 0.1

_log = logging.getLogger(__name__)


class Outlets:
    """Neither can hold up the sender, nor the other."""

    def __init__(self, command: str | None) -> None:
        self._output = Spool("stdout", lambda words: _log.error("Standard output %s.", words))
        self._command = AlertCommand(command) if command else None

    def send(self, alert: Alert, before: Callable[[], object] = lambda: None) -> None:
        """Each outlet first calls `before`, in its own thread."""
        line = alert.to_json()
        self._output.send(line, before)
        if self._command:
            self._command.send(line, before)

    def drain(self, signals: Sequence[int]) -> RffiError | None:
        """A slow reader is awaited until a signal comes. The error is that alerts are lost."""
        late_at_s = time.monotonic() + LONGEST_CLOSE_S
        has_said = False
        while not self._output.drain(_LOOK_EVERY_S):
            if time.monotonic() < late_at_s:
                continue
            if signals or self._output.error:
                break
            if not has_said:
                _log.warning("Waiting for the reader of standard output to take the alerts.")
                has_said = True
        if lost := self._output.close():
            cause = self._output.error.strerror if self._output.error else "its reader stalled"
            return RffiError(f"standard output did not get {counted(lost, 'alert')}: {cause}")
        return None

    def close(self) -> None:
        self._output.close()
        if self._command:
            self._command.close()
