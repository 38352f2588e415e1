"""The monitor's side of the page. Clients never reach it, so they cannot take its time."""

import logging
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from rffi.child_process import python_command
from rffi.errors import RffiError
from rffi.page.address import Address, is_loopback
from rffi.page.status import Stations, Status

LEAST_REST_S = 1.0
REST_PER_WORK = 50
"""So the status costs the watch at most a fiftieth of a core, and the survey another."""
RESTART_AFTER_S = 3.0
_PROGRAM = "from rffi.page.process import main; main()"

_log = logging.getLogger(__name__)


class Server:
    """Serves until it is closed. It calls `status` and `survey` only while somebody looks.

    They have a pace each, since the survey of a crowd is slow, and an incident cannot wait for it.
    """

    def __init__(
        self, address: Address, status: Callable[[], Status], survey: Callable[[], Stations]
    ) -> None:
        self._status, self._survey = status, survey
        try:
            family, *_, resolved = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
            self._listener = socket.create_server(resolved, family=family)
        except (OSError, UnicodeError) as error:
            raise RffiError(f"--http {address}: {error}") from None
        bound = Address(*self._listener.getsockname()[:2])
        self._given_host, self.url = address.host, f"http://{bound}/"
        self._closing, self._lock = threading.Event(), threading.Lock()
        self._process: subprocess.Popen | None = None
        _log.info("The page is at %s", self.url)
        if not is_loopback(bound.host):
            _log.warning("The page asks for no password. Whoever can reach it sees the survey.")
        threading.Thread(target=self._keep_serving, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closing.set()
            if self._process:
                self._process.kill()
                self._process.wait()
            self._listener.close()

    def _keep_serving(self) -> None:
        while True:
            ours, theirs = Pipe()
            with self._lock, theirs:
                if self._closing.is_set():
                    return
                self._process = process = self._spawn(theirs)
            with ours, suppress(EOFError, ConnectionError):
                self._answer(ours)
            code = process.wait()
            if not self._closing.wait(RESTART_AFTER_S):
                _log.warning("The page's server ended with status %d. Starting it again.", code)

    def _spawn(self, pipe: Connection) -> subprocess.Popen:
        descriptors = self._listener.fileno(), pipe.fileno()
        return subprocess.Popen(
            python_command(_PROGRAM, *descriptors, self._given_host),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=descriptors,
        )

    def _answer(self, pipe: Connection) -> None:
        survey_due_s = time.monotonic()
        while True:
            pipe.recv_bytes(0)  # Nothing is taken from a process that faces the network.
            if time.monotonic() >= survey_due_s:
                survey_due_s = _send(pipe, self._survey) + time.monotonic()
            rest_s = _send(pipe, self._status)
            pipe.send(rest_s)
            self._closing.wait(rest_s)


def _send(pipe: Connection, gather: Callable[[], Status | Stations]) -> float:
    """Returns the seconds of rest that the work has earned."""
    begun_s = time.thread_time()
    pipe.send(gather())
    return max(LEAST_REST_S, REST_PER_WORK * (time.thread_time() - begun_s))
