"""Work for the disk, done in order on a thread of its own, so that a stall costs no samples."""

import threading
from collections import deque
from collections.abc import Callable

MOST_BYTES = 160 << 20
"""Nearly three seconds of rows from air that is full of the shortest frames."""
_JOB_BYTES = 512


class Backlog:
    """`add` waits while the jobs hold `MOST_BYTES`. A job must not raise."""

    def __init__(self) -> None:
        self._jobs: deque[tuple[Callable[[], None], int]] = deque()
        self._bytes = 0
        self._changed = threading.Condition()

    def add(self, job: Callable[[], None], size_bytes: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._bytes < MOST_BYTES)
            if not self._jobs:  # First, so that no job waits for a thread that could not start.
                threading.Thread(target=self._work, daemon=True).start()
            self._jobs.append((job, size_bytes + _JOB_BYTES))
            self._bytes += size_bytes + _JOB_BYTES

    def finish(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs)

    def _work(self) -> None:
        """Ends with the last job: a thread that lingered would keep its flowgraph's buffers."""
        with self._changed:
            while self._jobs:
                job, size_bytes = self._jobs[0]
                self._changed.release()
                job()
                self._changed.acquire()
                self._jobs.popleft()
                self._bytes -= size_bytes
                self._changed.notify_all()
