"""Standard output or error behind a queue, so that a stalled reader cannot hold up the watch."""

import io
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Literal

MOST_WAITING = 10_000
RETRY_AFTER_S = 1.0


class Spool:
    """Lines go out in order, and wait while the disk is full. `complain` is told of trouble."""

    def __init__(
        self, name: Literal["stdout", "stderr"], complain: Callable[[str], None] = lambda _: None
    ) -> None:
        self._name, self._complain = name, complain
        self._descriptor = _plain_descriptor(getattr(sys, name))
        self._lines: deque[tuple[str, Callable[[], object]]] = deque()
        self._changed = threading.Condition()
        self._is_closed = self._has_reader_gone = False
        self._dropped = 0
        self.error: OSError | None = None
        """That of the latest attempt."""
        threading.Thread(target=self._work, daemon=True).start()

    def send(self, line: str, before: Callable[[], object] = lambda: None) -> None:
        """`before` is called in the spool's thread, when it is the line's turn."""
        with self._changed:
            if len(self._lines) < MOST_WAITING:
                self._lines.append((line, before))
                self._changed.notify_all()
            else:
                self._dropped += 1
                if self._dropped == 1:
                    self._complain(f"is {MOST_WAITING:,} lines behind, and loses further ones")

    def drain(self, patience_s: float) -> bool:
        """Whether all is written by then."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._lines, patience_s)

    def close(self) -> int:
        """How many lines are lost. A reader that has gone wanted no more."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            return len(self._lines) + self._dropped

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines or self._is_closed)
                if self._is_closed:
                    return
                line, before = self._lines[0]
            before()
            self._write(f"{line}\n")
            with self._changed:
                self._lines.popleft()
                self._changed.notify_all()

    def _write(self, text: str) -> None:
        stream = getattr(sys, self._name)  # A live table puts itself in a terminal's place.
        if self._descriptor is None:
            stream.write(text)
            stream.flush()
            return
        rest = text.encode(stream.encoding or "utf-8", "backslashreplace")
        while rest and not self._has_reader_gone and not self._is_closed:
            try:
                rest, self.error = rest[os.write(self._descriptor, rest) :], None
            except BlockingIOError:
                select.select([], [self._descriptor], [], RETRY_AFTER_S)
            except BrokenPipeError:
                self._has_reader_gone = True
                self._complain("has lost its reader, and gets nothing more")
            except OSError as error:
                if not self.error:
                    self._complain(f"cannot be written, and is tried again: {error.strerror}")
                self.error = error
                with self._changed:
                    self._changed.wait_for(lambda: self._is_closed, RETRY_AFTER_S)


def _plain_descriptor(stream: io.TextIOBase) -> int | None:
    """A thread that is stuck inside Python's own stream would keep the program from ending."""
    try:
        return None if stream.isatty() else stream.fileno()
    except io.UnsupportedOperation:
        return None
