"""`--http` through the command. tests/page has the page's own tests."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import stand_in_radios
from captures import A, scene
from gnuradio.rffi.inputs.radios import radio_input
from gnuradio.rffi.monitor import page, run
from rffi.page.app import create_app
from rffi.simulate import Campaign, Role, Traffic, write_recording
from stand_in_radios import PacedSource
from statuses import fetch

COMMAND = [sys.executable, Path(__file__).parents[2] / "apps/rffi_monitor.py"]


def test_a_recording_leaves_its_page_until_ctrl_c(network, network_model):
    campaign = Campaign(network, 16, 1, devices=range(7), roles={8: Role.evil_twin(3)})
    write_recording("air.cf32", campaign, Traffic(["12"], 60, frame_types=["data", "beacon"]))
    options = f"--input air.cf32 --channel 6 --model {network_model} --http 0".split()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *options], start_new_session=True, **pipes) as process:
        try:
            ended = next(line for line in process.stderr if "has ended" in line)
            url = re.search(r"http://127\.0\.0\.1:\d+/", ended)[0]
            assert "evil_twin" in process.stdout.readline()
            html, metrics = fetch(url), fetch(f"{url}metrics")
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (0, "")
    for words in ("Recording ended", "8 of 8 guarded", "1 not verified", "1 open", "differs"):
        assert words in html
    assert "100% of the time" in html and network.address(8) in html
    assert re.search(rf'level_dbfs{{alert="evil_twin".*subject="{network.ssid(3)}"}} -\d', metrics)
    with pytest.raises(OSError, match="refused"):
        fetch(url)


@pytest.fixture
def statuses(monkeypatch):
    """All that a page would have been given, were it to ask without a pause."""
    seen, closing = [], threading.Event()

    def server(address, gather, survey):
        def ask():
            while not closing.wait(0.1):
                seen.append(gather())

        (asker := threading.Thread(target=ask)).start()
        return SimpleNamespace(close=lambda: (closing.set(), asker.join()))

    monkeypatch.setattr(page, "Server", server)
    return seen


def changes(statuses):
    heard = [each.hearing.is_deaf for each in statuses if each.hearing.counters["frames"]]
    return [now for before, now in zip([None, *heard], heard, strict=False) if now != before]


def test_an_unplugged_radio_is_deaf_until_it_returns(monitor, monkeypatch, statuses):
    air = scene([A], gap_samples=100_000)[0]
    unplugged = PacedSource(air, last_sample=1_000_000, unplugged=("stop", "release"))
    stand_in_radios.plug_in(monkeypatch, unplugged, PacedSource(air))
    monkeypatch.setattr(radio_input, "SILENCE_LIMIT_S", 0.6)
    monkeypatch.setattr(run, "RETRY_AFTER_S", 0.5)
    monitor("--uhd", "type=b200", "--duration", 0.7, "--http", 0)
    assert changes(statuses) == [False, True, False]
    assert statuses[-1].now_s == pytest.approx(time.time(), abs=30)


def test_a_pipe_that_stalls_is_deaf_and_its_end_ends_the_run(monitor, monkeypatch, statuses):
    monkeypatch.setattr(run, "LONGEST_PAUSE_S", 1.0)
    os.mkfifo("air.cf32")

    def feed():
        with Path("air.cf32").open("wb", 0) as pipe:
            pipe.write(scene([A] * 30, gap_samples=100_000)[0].tobytes())
            deadline_s = time.monotonic() + 20
            while True not in changes(statuses) and time.monotonic() < deadline_s:
                time.sleep(0.1)

    threading.Thread(target=feed, daemon=True).start()
    monitor("--input", "air.cf32", "--channel", 6, "--http", 0)
    deaf = next(s for s in statuses if s.hearing.is_deaf and s.hearing.counters["frames"])
    assert "no samples" in deaf.hearing.troubles[0]
    assert deaf.now_s > statuses[0].now_s + 0.5
    asker = create_app(lambda: deaf, None).test_client()
    assert "Deaf sensor" in asker.get("/").text
    metrics = asker.get("/metrics").text
    assert "rffi_hearing 0" in metrics and "rffi_incident_level_dbfs{" not in metrics


def test_without_the_option_nothing_listens(monitor, monkeypatch):
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("a socket was bound"))
    scene([A])[0].tofile("air.cf32")
    assert monitor("--input", "air.cf32", "--channel", 6).lines


def test_a_taken_port_is_an_error(monitor):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=rf"--http 127.0.0.1:{port}: .*in use"):
            monitor("--input", "air.cf32", "--http", port)
