"""Alerts reach the user, or the run says that they did not."""

import itertools
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import stand_in_radios
from captures import A, scene
from gnuradio.rffi.cli.monitor import main
from gnuradio.rffi.inputs.radios import radio_input
from gnuradio.rffi.monitor import run
from rffi.monitoring import deafness, outlets
from rffi.monitoring.deafness import Cause, Deafness
from rffi.monitoring.records import Records
from rffi.simulate import Campaign, Role, Traffic, write_recording
from stand_in_radios import PacedSource


@pytest.fixture
def two_attacks(network, network_model, monkeypatch):
    monkeypatch.setattr(outlets, "LONGEST_CLOSE_S", 0.2)
    roles = {8: Role.evil_twin(3, 3), 9: Role.evil_twin(5, 3)}
    write_recording("air.cf32", Campaign(network, 0, devices=[], roles=roles), Traffic(["12"], 60))
    return [
        "--input=air.cf32",
        "--channel=6",
        f"--model={network_model}",
        "--on-alert=cat >> paged",
    ]


@pytest.fixture
def full_pipe():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b" " * 4096)
    os.set_blocking(writing, True)
    with os.fdopen(writing, "w") as writer, os.fdopen(reading) as reader:
        yield reader, writer


def once_both_are_paged(action):
    def wait():
        while not (Path("paged").exists() and Path("paged").read_text().count("\n") == 2):
            time.sleep(0.02)
        action()

    threading.Thread(target=wait, daemon=True).start()


def test_a_stalled_reader_holds_up_neither_the_watch_nor_a_signal(
    two_attacks, full_pipe, monkeypatch
):
    monkeypatch.setattr(sys, "stdout", full_pipe[1])
    once_both_are_paged(lambda: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit, match="did not get 2 alerts: its reader stalled"):
        main(two_attacks)


def test_a_reader_of_both_streams_that_wakes_late_gets_every_alert(
    two_attacks, full_pipe, monkeypatch
):
    (reader, writer), lines = full_pipe, []
    monkeypatch.setattr(sys, "stdout", writer)
    monkeypatch.setattr(sys, "stderr", writer)
    alerts = (line.lstrip() for line in reader if line.lstrip().startswith("{"))
    once_both_are_paged(lambda: (time.sleep(0.5), lines.extend(itertools.islice(alerts, 2))))
    main(two_attacks)
    time.sleep(0.2)
    assert "".join(lines) == Path("paged").read_text() != ""


@pytest.mark.parametrize(("count", "words"), [(4, "did not get 2 alerts"), (2, "cannot write")])
def test_a_full_disk_on_standard_output_fails_the_run(two_attacks, monkeypatch, count, words):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        with pytest.raises(SystemExit, match=f"standard output:? {words}: No space left"):
            main(two_attacks[:count])


def test_losing_the_radio_is_an_alert(monitor, monkeypatch):
    samples = scene([A], gap_samples=100_000)[0]
    unplugged = PacedSource(samples, last_sample=500_000, unplugged=("stop", "release"))
    stand_in_radios.plug_in(monkeypatch, unplugged, PacedSource(samples))
    monkeypatch.setattr(radio_input, "SILENCE_LIMIT_S", 0.6)
    monkeypatch.setattr(run, "RETRY_AFTER_S", 0)
    (alert,) = monitor(
        "--uhd=type=b200", "--duration=0.2", "--state=state", "--receiver=roof"
    ).lines[:1]
    assert (alert["alert"], alert["severity"], alert["receiver"]) == ("deaf", "high", "roof")
    assert alert["incident"] == 1 and "no samples came" in alert["reason"]


def test_a_pipe_that_pauses_is_deaf_and_one_that_ends_is_not(monitor, monkeypatch, network_model):
    monkeypatch.setattr(run, "LONGEST_PAUSE_S", 1.0)
    os.mkfifo("air.cf32")

    def send(pause_s):
        with Path("air.cf32").open("wb") as pipe:
            pipe.write(np.zeros(100_000, np.complex64).data)
            time.sleep(pause_s)

    for pause_s, told in [(0, []), (2, ["deaf"])]:
        threading.Thread(target=send, args=[pause_s], daemon=True).start()
        alerts = monitor("--input=air.cf32", "--model", network_model).lines
        assert [alert["alert"] for alert in alerts] == told


def test_deafness_that_comes_and_goes_is_one_incident(monkeypatch):
    records, told = Records(), []
    sensor = Deafness(records, itertools.count(1), "roof", told.append, repeat_s=3600)
    spells = [range(0, 20), range(50, 70), range(100, 8000), range(9000, 9010)]
    for now_s in range(0, 9100, 5):
        monkeypatch.setattr(deafness, "time", SimpleNamespace(time=lambda now_s=now_s: now_s))
        is_deaf = any(now_s in spell for spell in spells)
        sensor.check({"quiet": Cause("high", "")} if is_deaf else {})
        assert any(each.is_open(now_s) for each in records.snapshot().incidents) == is_deaf
        if now_s == 4000:
            records.set_status(1, "acknowledged")
    assert [(a.incident, a.time_s) for a in told] == [(1, 0), (1, 160), (1, 3760), (2, 9000)]
