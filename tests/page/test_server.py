import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing.connection import Pipe

import pytest

from rffi.page import process, server
from rffi.page.address import Address
from statuses import fetch, status, survey

ANY_PORT = Address("127.0.0.1", 0)


def test_many_clients_ask_the_monitor_once_and_a_lost_server_returns(monkeypatch):
    monkeypatch.setattr(server, "LEAST_REST_S", 3.0)
    monkeypatch.setattr(server, "RESTART_AFTER_S", 0)
    asked_at_s = []

    def gather():
        asked_at_s.append(time.monotonic())
        return status()

    with (
        closing(server.Server(ANY_PORT, gather, survey)) as serving,
        ThreadPoolExecutor(8) as clients,
    ):
        assert all("Hearing" in html for html in clients.map(fetch, [serving.url] * 60))
        assert 1 <= len(asked_at_s) <= 1 + (time.monotonic() - asked_at_s[0]) / 3
        with pytest.raises(OSError, match="403"):
            fetch(serving.url, Host="a.test")
        serving._process.kill()
        assert "Hearing" in fetch(serving.url)


def test_a_slow_survey_rests_and_holds_up_no_status(monkeypatch):
    monkeypatch.setattr(server, "LEAST_REST_S", 0)
    monkeypatch.setattr(server, "REST_PER_WORK", 1000)
    calls = []

    def slow_survey():
        calls.append("survey")
        done_s = time.thread_time() + 0.1
        while time.thread_time() < done_s:
            pass
        return survey("a crowd")

    def gather():
        calls.append("status")
        return status()

    with closing(server.Server(ANY_PORT, gather, slow_survey)) as serving:
        while len(calls) < 4:
            assert "a crowd" in fetch(serving.url)
            time.sleep(0.1)
    assert calls[:4] == ["survey", "status", "status", "status"]


def test_a_monitor_that_hangs_does_not_pass_for_well(monkeypatch):
    monkeypatch.setattr(process, "LONGEST_WAIT_S", 0.05)
    monitor, theirs = Pipe()
    with monitor:
        statuses = process.Statuses(theirs)
        threading.Thread(target=statuses.receive).start()
        assert statuses.latest() is None
        for message in (status(), 1.0):
            monitor.send(message)
        while not statuses.latest():
            time.sleep(0.01)
        time.sleep(1.0)
        assert statuses.latest() is None
