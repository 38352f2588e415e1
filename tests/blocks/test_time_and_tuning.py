"""A frame's time and frequency: tags, narrow channels, and flowgraphs that are stopped."""

import time

import numpy as np
import pmt
import pytest

import air
from gnuradio import blocks, gr, gr_unittest, rffi
from gnuradio.rffi.guarded_block import FrameSink
from rffi.preamble import SAMPLE_RATE_HZ


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((int(offset), pmt.intern(key), pmt.to_pmt(value)))


def time_tag(offset, whole_s, fraction_s):
    return gr.tag_utils.python_to_tag(
        (
            int(offset),
            pmt.intern("rx_time"),
            pmt.make_tuple(pmt.from_uint64(whole_s), pmt.from_double(fraction_s)),
        )
    )


def receive_tagged(samples, tags, **options):
    return air.receive(None, source=blocks.vector_source_c(samples, tags=tags), **options)


class Collector(FrameSink):
    def __init__(self, delay_s=0):
        super().__init__("collector")
        self.delay_s = delay_s
        self.sample_indices, self.times_s = [], []

    def take(self, frames):
        self.sample_indices += frames["sample_index"].tolist()
        self.times_s += frames["time_s"].tolist()
        time.sleep(self.delay_s)

    def await_more(self):
        count = len(self.times_s)
        while len(self.times_s) == count:
            time.sleep(0.002)


class TimeAndTuning(gr_unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(5)
        self.samples, self.starts = air.line_up(air.traffic(self.rng, 6, 100, 4)[1], 1000)

    def test_time_is_counted_without_tags(self):
        times_s = air.receive(self.samples, start_time_s=5).frames["time_s"]
        np.testing.assert_allclose(times_s, 5 + self.starts / SAMPLE_RATE_HZ, rtol=0, atol=1e-12)

    def test_a_jump_in_rx_time_drops_the_frame_across_it(self):
        retune, jump, now_s = self.starts[0] + 500, self.starts[1] + 900, 1_800_000_000
        tags = [
            time_tag(0, now_s, 0.25),
            time_tag(retune, now_s, 0.25 + retune / SAMPLE_RATE_HZ),
            time_tag(jump, now_s, 0.25 + (jump + 2000) / SAMPLE_RATE_HZ),
        ]
        reception = receive_tagged(self.samples, tags)
        assert reception.outcomes == ["decoded", "overflow", "decoded", "decoded"]
        assert (reception.counters["overflows"], reception.counters["dropped_samples"]) == (1, 2000)
        elapsed_s = (self.starts + np.array([0, 0, 2000, 2000])) / SAMPLE_RATE_HZ
        np.testing.assert_allclose(reception.frames["time_s"] - now_s - 0.25, elapsed_s, atol=3e-7)

    def test_frequency_follows_rx_freq(self):
        tags = [tag(self.starts[1], "rx_freq", 2462e6), tag(self.starts[3] - 1, "rx_freq", 5180e6)]
        frames = receive_tagged(self.samples, tags, center_frequency_hz=2412e6).frames
        assert frames["frequency_hz"].tolist() == [2412e6, 2462e6, 2462e6, 5180e6]
        assert air.receive(self.samples).frames["frequency_hz"].tolist() == [0] * 4

    def test_malformed_tags_are_ignored(self):
        values = ["noon", None, -1.0, np.nan, np.inf, 1j, (), (1,), (1, 2, 3), ("1", 0.5)]
        values += [(-1, 0.5), (1, "half"), (1, np.nan), (np.inf, 0.5), (1, 1j)]
        tags = [time_tag(0, 7, 0), tag(0, "rx_freq", 2_437_000_000)]
        tags += [tag(1200, key, value) for key in ("rx_time", "rx_freq") for value in values]
        reception = receive_tagged(self.samples, tags)
        assert reception.outcomes == ["decoded"] * 4
        assert set(reception.frames["frequency_hz"]) == {2437e6}
        np.testing.assert_allclose(reception.frames["time_s"], 7 + self.starts / SAMPLE_RATE_HZ)

    def test_a_narrow_channel_is_slower_in_everything(self):
        tags = [time_tag(0, 0, 0), time_tag(1500, 0, 1500 / 5e6)]
        frames = receive_tagged(air.shifted(self.samples, 80e3), tags, bandwidth_hz=5e6).good
        np.testing.assert_allclose(frames["time_s"], self.starts / 5e6)
        np.testing.assert_allclose(frames["cfo_hz"], 20e3, atol=5)
        assert set(frames[["rate_mbps", "bandwidth_hz"]].tolist()) == {(1.5, 5e6)}
        with pytest.raises(ValueError, match="bandwidth_hz"):
            rffi.receiver(bandwidth_hz=0)

    def test_time_goes_on_through_lock_and_unlock(self):
        graph, sink = gr.top_block(), Collector()
        source = blocks.vector_source_c(self.samples, repeat=True)
        graph.connect(source, rffi.receiver(start_time_s=5), sink)
        graph.start()
        for _ in range(3):
            sink.await_more()
            graph.lock()
            graph.unlock()
        sink.await_more()
        graph.stop()
        graph.wait()
        indices = np.array(sink.sample_indices)
        assert np.diff(indices).min() > 0
        np.testing.assert_allclose(sink.times_s, 5 + indices / SAMPLE_RATE_HZ, rtol=0, atol=1e-12)
