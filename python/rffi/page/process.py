"""What runs in the `Server`'s process: the web server, on statuses that it asks the monitor for."""

import logging
import math
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

import waitress

from rffi.child_process import ignore_stop_signals
from rffi.page.address import is_loopback
from rffi.page.app import create_app
from rffi.page.status import Stations, Status

LONGEST_WAIT_S = 5.0
_NICENESS = 10


def main() -> None:
    ignore_stop_signals()
    os.nice(_NICENESS)
    logging.getLogger("waitress").setLevel(logging.CRITICAL)  # Clients must not fill the log.
    listener, pipe = socket.socket(fileno=int(sys.argv[1])), Connection(int(sys.argv[2]))
    own_name = sys.argv[3] if is_loopback(listener.getsockname()[0]) else None
    statuses = Statuses(pipe)
    server = waitress.create_server(
        create_app(statuses.latest, own_name),
        sockets=[listener],
        threads=2,
        channel_timeout=10,
        cleanup_interval=5,
        max_request_header_size=32_768,
        max_request_body_size=1024,
        outbuf_overflow=2**26,  # or a long page would go through a temporary file
        outbuf_high_watermark=2**20,
    )
    threading.Thread(target=server.run, daemon=True).start()
    statuses.receive()


class Statuses:
    """However many clients ask, the monitor is asked once, and again only when it has rested."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._changed = pipe, threading.Condition()
        self._status: Status | None = None
        self._fresh_until_s, self._asked_at_s = -math.inf, math.inf

    def latest(self) -> Status | None:
        """None if the monitor does not answer: old news must not pass for a sensor that is well."""
        with self._changed:
            if time.monotonic() < self._fresh_until_s:
                return self._status
            if self._asked_at_s == math.inf:
                self._status, self._asked_at_s = None, time.monotonic()
                self._pipe.send_bytes(b"")
            left_s = self._asked_at_s + LONGEST_WAIT_S - time.monotonic()
            return self._changed.wait_for(lambda: self._status, left_s)

    def receive(self) -> None:
        """Returns when the monitor has gone."""
        survey: Stations = []
        with suppress(EOFError, OSError):
            while True:
                if not isinstance(news := self._pipe.recv(), Status):
                    survey = news
                    continue
                status, rest_s = replace(news, survey=survey), self._pipe.recv()
                with self._changed:
                    self._status, self._asked_at_s = status, math.inf
                    self._fresh_until_s = time.monotonic() + rest_s
                    self._changed.notify_all()
