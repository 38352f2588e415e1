"""Several channels: their names, and the share of the time in which each is heard."""

import re
import time

import numpy as np
import pytest
import scipy.signal

from captures import A, B, C, scene, write_sigmf
from gnuradio.rffi.guarded_block import FrameSink
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.radios.driver_process import BEACON_INTERVAL_S, visit_s
from gnuradio.rffi.inputs.reception import Reception
from rffi.address import format_address
from stand_in_radios import PacedSource, plug_in

SENDERS = {2412e6: A, 2462e6: B, 5180e6: C}


def air(rate_hz=20e6, lo_offset_hz=0.0):
    """By the radio's true centre. Each channel has a frame of its own sender every 2 ms."""
    heard = {}
    for hz, address in SENDERS.items():
        samples = scene([address], gap_samples=20_000)[0][:40_000]
        fast = scipy.signal.resample_poly(samples, int(rate_hz), 20_000_000)
        fast = fast * np.exp(-2j * np.pi * lo_offset_hz / rate_hz * np.arange(len(fast)))
        heard[hz + lo_offset_hz] = fast.astype(np.complex64)
    return heard


def test_a_retuned_recording_gives_each_channel_its_name_and_its_share(monitor):
    first, second = (scene([address])[0] for address in (A, B))
    tunings = [{"frequency": 2412e6}, {"frequency": 5955e6, "sample_start": len(first)}]
    write_sigmf("air", np.concatenate([first, second, second, second]), captures=tunings)
    for wanted in ([], ["--channel", 1, "6g1"]):
        result = monitor("--input", "air.sigmf-meta", *wanted)
        assert {line["mac_address"]: line["channel"] for line in result.lines} == {A: 1, B: "6g1"}
        assert "listened 25% on channel 1, 75% on channel 6g1" in result.log


class Frames(FrameSink):
    def __init__(self):
        super().__init__("frames")
        self.heard = []

    def take(self, frames):
        fields = ["time_s", "frequency_hz", "transmitter_address"]
        self.heard += frames[frames["has_transmitter"]][fields].tolist()


@pytest.mark.parametrize(
    ("radio", "lo_offset_hz"),
    [
        ({"uhd": "type=b200"}, 0),
        ({"soapy": "driver=uhd"}, 0),
        ({"soapy": "driver=bladerf", "sample_rate_hz": 25e6, "lo_offset_hz": 2e6}, 2e6),
    ],
)
def test_every_frame_has_its_own_channel_across_retunes(monkeypatch, radio, lo_offset_hz):
    plug_in(monkeypatch, PacedSource(air(radio.get("sample_rate_hz", 20e6), lo_offset_hz)))
    options = InputOptions(**radio, frequencies_hz=list(SENDERS), may_take_turns=True)
    reception, sink = Reception(open_input(options)), Frames()
    reception.attach(sink)
    deadline_s = time.monotonic() + 30

    def visits():
        heard_hz = np.array([hz for _, hz, _ in sink.heard[:]])
        return heard_hz[np.flatnonzero(np.diff(heard_hz, prepend=0))].tolist()

    assert not reception.receive([], lambda _: len(visits()) < 4 and time.monotonic() < deadline_s)
    assert visits()[:4] == [*SENDERS, 2412e6]
    assert {(hz, format_address(sender)) for _, hz, sender in sink.heard} == set(SENDERS.items())
    times_s = np.array([time_s for time_s, _, _ in sink.heard])
    assert (np.diff(times_s) > 0).all() and times_s[0] == pytest.approx(time.time(), abs=60)
    if "uhd" in radio:
        assert reception.counters()["overflows"] == reception.counters()["dropped_samples"] == 0
    for hz, share in reception.input.shares().items():
        heard_s = 0.002 * sum(hz == at_hz for _, at_hz, _ in sink.heard)
        assert share == pytest.approx(heard_s / np.ptp(times_s), abs=0.02)


def test_only_channels_that_do_not_fit_are_visited_in_turn(monitor, monkeypatch):
    plug_in(monkeypatch, PacedSource(air()))
    result = monitor("--soapy", "driver=hackrf", "--channel", 1, 11, "--duration", 0.5)
    assert {line["mac_address"]: line["channel"] for line in result.lines} == {A: 1, B: 11}
    assert "at 2412, 2462 MHz in turn" in result.log and "output buffer" not in result.log
    shares = re.search(r"listened (\d+)% on channel 1, (\d+)% on channel 11", result.log).groups()
    assert sum(map(int, shares)) < 100

    log = monitor("--uhd", "type=b200", "--channel", 1, 2, "--duration", 0.01).log
    assert "in turn" not in log and "100% on channel 1, 100% on channel 2" in log


def test_a_channel_out_of_reach_is_refused_before_its_turn(monitor, monkeypatch):
    plug_in(monkeypatch, PacedSource(air()))
    with pytest.raises(SystemExit, match="tuned to 6000 MHz, not 6135"):
        monitor("--uhd", "type=b200", "--channel", 1, "6g37")


def test_visits_end_at_every_phase_of_a_beacon_alike():
    phases = np.array([visit_s() for _ in range(10_000)]) / BEACON_INTERVAL_S % 1
    assert np.histogram(phases, 10, (0, 1))[0].min() > 800
