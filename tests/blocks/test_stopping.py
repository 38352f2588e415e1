"""Companion ends a flowgraph with `stop()`, which empties no buffer. No decoded frame is lost."""

import time

import numpy as np
import pytest

import air
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.guarded_block import FrameSink
from rffi.simulate.mac import a_mpdu
from rffi.simulate.transmitter import ht_frame


class SlowSink(FrameSink):
    def __init__(self):
        super().__init__("slow_sink")
        self.items = []

    def take(self, frames):
        time.sleep(0.01)
        self.items += frames[["sample_index", "mpdu_index"]].tolist()

    def await_more(self):
        count, deadline_s = len(self.items), time.monotonic() + 30
        while len(self.items) == count:
            assert time.monotonic() < deadline_s
            time.sleep(0.001)


@pytest.mark.parametrize("mpdus_in_burst", [1, 100])
@pytest.mark.parametrize("unlocks", [0, 2])
def test_every_counted_frame_arrives_once(mpdus_in_burst, unlocks, tmp_path):
    rng = np.random.default_rng(0)
    burst = ht_frame(a_mpdu([air.mpdu(rng, 28)] * mpdus_in_burst), 7, aggregated=True)
    source = blocks.vector_source_c(air.noisy(rng, air.line_up([burst], 200)[0], 40), repeat=True)
    graph, receiver, sink = gr.top_block(), rffi.receiver(), SlowSink()
    pcap = rffi.pcap_sink(str(tmp_path / "air.pcap"))
    graph.connect(source, receiver, sink)
    graph.connect((receiver, 1), pcap)
    graph.start()
    for _ in range(unlocks):
        sink.await_more()
        graph.lock()
        graph.unlock()
    sink.await_more()
    graph.stop()
    graph.wait()
    sink.raise_error()
    pcap.raise_error()

    count = receiver.counters()["decoded"] * mpdus_in_burst
    assert len(sink.items) == len(set(sink.items)) == count
    assert (tmp_path / "air.pcap").read_bytes().count(b"RFta") == count
