"""Log lines on standard error, with their priority where that is systemd's journal."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from rffi.monitoring.spool import Spool

LONGEST_CLOSE_S = 3.0
_LOGGERS = ("rffi", "gnuradio.rffi")
_SYSLOG_PRIORITIES = {logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class _Lines(logging.Handler):
    def __init__(self, with_time: bool) -> None:
        super().__init__()
        self._with_time, self._is_journal = with_time, _is_journal()
        self.spool = Spool("stderr")

    def emit(self, record: logging.LogRecord) -> None:
        prefix = time.strftime("%F %T ") if self._with_time else ""
        if self._is_journal:
            prefix = f"<{_SYSLOG_PRIORITIES[record.levelno]}>"
        self.spool.send(prefix + " ".join(record.getMessage().splitlines()))


@contextmanager
def logging_lines(with_time: bool) -> Iterator[Callable[[], object]]:
    """Logging never waits. What this yields does, briefly, before other text is printed."""
    handler = _Lines(with_time)
    for logger in map(logging.getLogger, _LOGGERS):
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
    drain = partial(handler.spool.drain, LONGEST_CLOSE_S)
    try:
        yield drain
    finally:
        for logger in map(logging.getLogger, _LOGGERS):
            logger.removeHandler(handler)
        drain()
        handler.spool.close()


def _is_journal() -> bool:
    """As systemd.exec(5) describes. The variable alone is inherited by a desktop's terminals."""
    with suppress(OSError):
        status = os.fstat(2)
        return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
    return False
