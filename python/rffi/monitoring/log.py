"""Log lines on standard error, with their priority where that is systemd's journal."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_LOGGERS = ("rffi", "gnuradio.rffi")
_SYSLOG_PRIORITIES = {logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class _Lines(logging.Handler):
    def __init__(self, with_time: bool) -> None:
        super().__init__()
        self._with_time, self._is_journal = with_time, _is_journal()

    def emit(self, record: logging.LogRecord) -> None:
        """To whatever `sys.stderr` is now: a live table puts itself in its place."""
        prefix = time.strftime("%F %T ") if self._with_time else ""
        if self._is_journal:
            prefix = f"<{_SYSLOG_PRIORITIES[record.levelno]}>"
        sys.stderr.write(f"{prefix}{' '.join(record.getMessage().splitlines())}\n")
        sys.stderr.flush()


@contextmanager
def logging_lines(with_time: bool) -> Iterator[None]:
    handler = _Lines(with_time)
    for logger in map(logging.getLogger, _LOGGERS):
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in map(logging.getLogger, _LOGGERS):
            logger.removeHandler(handler)


def _is_journal() -> bool:
    """As systemd.exec(5) describes. The variable alone is inherited by a desktop's terminals."""
    with suppress(OSError):
        status = os.fstat(2)
        return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
    return False
