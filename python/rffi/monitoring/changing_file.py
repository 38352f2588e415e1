"""A file that the user may edit or replace while the monitor runs."""

import logging
from collections.abc import Callable
from pathlib import Path
from stat import S_ISFIFO
from typing import Generic, TypeVar

from rffi.errors import RffiError

_Content = TypeVar("_Content")

_log = logging.getLogger(__name__)


class ChangingFile(Generic[_Content]):
    def __init__(self, path: Path, read: Callable[[Path], _Content]) -> None:
        self._path, self._read = path, read
        self._seen = self._tried = self._stamp()
        self.content = read(path)

    def refresh(self) -> bool:
        """Whether `content` is new. A file that changed since the last call may be unfinished."""
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        try:
            self.content = self._read(self._path)
        except (RffiError, OSError) as error:
            _log.error("Going on with what was read before: %s", error)
            return False
        _log.info("Read %s again, which has changed.", self._path)
        return True

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        if S_ISFIFO(status.st_mode):  # It can be read only once.
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
