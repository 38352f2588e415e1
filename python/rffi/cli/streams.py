"""Standard output and error that cannot end a run which has files to write."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from rffi.errors import RffiError

_READER_HAS_GONE = (errno.EPIPE, errno.EIO)  # a pipe's, or a terminal's


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Text is dropped once its reader has gone, and escaped where the terminal cannot show it.

    Output that is lost otherwise, as on a full disk, is an error after the work.
    """
    output, log = _Forgiving(sys.stdout), _Forgiving(sys.stderr)
    with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, log)):
        try:
            yield
        finally:
            output.flush()
    if output.error and output.error.errno not in _READER_HAS_GONE:
        raise RffiError(f"standard output: cannot write: {output.error.strerror}")


class _Forgiving:
    def __init__(self, stream: TextIO | None) -> None:
        # A stream that was closed at the start gets its number back, which a data file would take.
        self._stream = stream or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        self._try(self._stream.write, text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _try(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.error = error
            # Python would try again at its exit, and fail the program.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
