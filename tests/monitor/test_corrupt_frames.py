"""Management frames whose FCS fails are shown to those who watch, and to no file."""

import numpy as np
import pytest

from air import line_up, modulate, mpdu, noisy
from captures import A, B, capture, rows, table
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.network_sink import NetworkSink
from rffi.simulate.mac import management_frame

TYPES = ["beacon", "probe_response", "deauthentication", "disassociation"]


def spoilt(frame, flips=None):
    octets = bytearray(frame)
    for index, bits in (flips or {-1: 1}).items():
        octets[index] ^= bits
    return bytes(octets)


def record(frames, mode=6):
    rng = np.random.default_rng(0)
    samples, _ = line_up([modulate(frame, mode, rng) for frame in frames], 900)
    (noisy(rng, samples, 30) / 8).tofile("air.cf32")


def watched(addresses=()):
    class Sink(NetworkSink):
        def take_rows(self, rows):
            names = ("mac_address", "frame_type", "ssid", "flaws")
            seen.extend(zip(*(rows[name] for name in names), strict=True))

    seen, graph = [], gr.top_block()
    source = blocks.file_source(gr.sizeof_gr_complex, "air.cf32")
    graph.connect(source, rffi.receiver(addresses), Sink("sink", 20e6))
    graph.run()
    return seen


@pytest.mark.parametrize("mode", [6, 2, "vht0"])
def test_a_plausible_header_gives_a_flawed_row(mode):
    record([spoilt(management_frame(kind, A, "lab")) for kind in TYPES], mode)
    ssids = ["lab", "lab", "", ""]
    assert watched() == [(A, *cells, "bad_fcs") for cells in zip(TYPES, ssids, strict=True)]
    assert watched([B]) == []


def test_an_implausible_header_gives_none():
    beacon, data = management_frame("beacon", A), mpdu(np.random.default_rng(0), 60)
    other_version, from_a_group, data_as_beacon = {0: 0x01}, {10: 0x01}, {0: 0x88}
    frames = [spoilt(beacon, other_version), spoilt(beacon, from_a_group), beacon[:27]]
    record([*frames, spoilt(data), spoilt(data, data_as_beacon), beacon])
    assert watched() == [(A, "beacon", "", "")]


@pytest.mark.parametrize("good", [0, 1])
def test_they_reach_no_dataset_verdict_or_survey(network, network_model, monitor, good):
    forged, honest = (management_frame("beacon", network.address(n), "lab") for n in (0, 1))
    record([spoilt(forged)] * 3 + [honest] * good)
    capture(f"--input air.cf32 --channel 6 --output data --model {network_model}")
    for found in (rows("data"), table("data/verdicts.csv")):
        assert [row.get("MAC_address") or row["mac_address"] for row in found] == [
            network.address(1)
        ] * good
    lines = monitor("--input", "air.cf32", "--channel", 6).lines
    assert [line["mac_address"] for line in lines] == [network.address(1)] * good
