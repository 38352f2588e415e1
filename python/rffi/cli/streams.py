"""Standard output and error that cannot end a run which has files to write."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Text is dropped once its reader has gone, and escaped where the terminal cannot show it."""
    with redirect_stdout(_forgiving(sys.stdout)), redirect_stderr(_forgiving(sys.stderr)):
        try:
            yield
        finally:
            sys.stdout.flush()


def _forgiving(stream: TextIO | None) -> TextIO:
    # A stream that was closed at the start gets its number back, which a data file would take.
    return cast(TextIO, _Forgiving(stream or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")))


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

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
        except OSError:  # Python would try again at its exit, and fail the program.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
