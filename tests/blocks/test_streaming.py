"""The receiver and the scheduler: buffer sizes, ends of input, time tags, outputs."""

import gc
from pathlib import Path

import numpy as np
import pmt
import pytest

import air
import bursts
from gnuradio import blocks, gr, gr_unittest, rffi
from rffi.errors import RffiError
from rffi.simulate.transmitter import legacy_frame

FACTS = [name for name in rffi.frame_dtype.names if name != "mpdu"]
OTHER_ADDRESS = "24:d7:eb:00:00:02"


class Streaming(gr_unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(5)

    def mixed_scene(self):
        sent = [bursts.dsss(self.rng), bursts.vht(self.rng, mcs=9)]
        for mode, length_bytes in ((6, 14), (54, 1500), ("mcs3", 300), (6, 4095), (54, 14)):
            sent += air.traffic(self.rng, mode, length_bytes, 2)[1]
            sent.append(bursts.with_signal(self.rng, length_bytes=2000, symbols=2))
        samples, _ = air.line_up(sent, 333)
        # At this SNR some frames fail, so every soft bit matters.
        return air.noisy(self.rng, samples + 0.2 * air.tone(len(samples), 8e6), 17)

    def test_results_do_not_depend_on_how_the_input_arrives(self):
        samples = self.mixed_scene()
        expected = air.receive(samples)
        assert {"decoded", "bad_fcs", "vht_unsupported", "interrupted", "truncated"} <= set(
            expected.outcomes
        )
        for max_items in (7, 100, 4099):
            reception = air.receive(samples, max_items=max_items)
            assert reception.counters == expected.counters
            assert reception.payloads == expected.payloads
            for fact in FACTS:
                np.testing.assert_array_equal(reception.frames[fact], expected.frames[fact])

    def test_a_burst_may_be_longer_than_the_buffer(self):
        psdus, sent = air.traffic(self.rng, 6, 4095, 3)
        source = blocks.vector_source_c(air.line_up(sent, 100)[0])
        graph, receiver = gr.top_block(), rffi.receiver()
        sink = blocks.vector_sink_b(rffi.frame_dtype.itemsize)
        # A source that is already running keeps the small buffer that it has.
        relay = blocks.copy(gr.sizeof_gr_complex)
        idle = blocks.null_source(gr.sizeof_gr_complex)
        drain = blocks.null_sink(gr.sizeof_gr_complex)
        graph.connect(idle, relay, drain)
        graph.start()
        graph.lock()
        graph.disconnect(idle, relay)
        graph.connect(source, relay, receiver, sink)
        graph.unlock()
        graph.wait()
        frames = np.array(sink.data(), np.uint8).view(rffi.frame_dtype)
        assert air.Reception(frames, {}).payloads == psdus

    def test_the_five_blocks_wired_by_hand_equal_the_receiver(self):
        samples = self.mixed_scene()
        source, short, long = blocks.vector_source_c(samples), rffi.sync_short(), rffi.sync_long()
        equalizer, sink = rffi.frame_equalizer(), blocks.vector_sink_b(rffi.frame_dtype.itemsize)
        graph = gr.top_block()
        for block in (short, long, equalizer):
            graph.connect(source, block)
        graph.connect(short, (long, 1))
        graph.connect(long, (equalizer, 1))
        graph.connect(equalizer, rffi.frame_decoder(), rffi.preamble_tap(), sink)
        graph.run()
        frames = np.array(sink.data(), np.uint8).view(rffi.frame_dtype)
        expected = air.receive(samples).frames
        for fact in FACTS:
            np.testing.assert_array_equal(frames[fact], expected[fact])

    def test_input_cut_at_any_point_keeps_the_whole_frames(self):
        psdus, sent = air.traffic(self.rng, 24, 100, 2)
        samples, starts = air.line_up(sent, 0)
        for kept in range(0, len(sent[1]) - 20, 53):
            reception = air.receive(samples[: starts[1] + kept])
            assert reception.payloads == psdus[:1]
            assert set(reception.outcomes[1:]) <= {"truncated"}
            assert kept < 440 or reception.counters["truncated"] == 1
            assert reception.counters["samples"] == starts[1] + kept

    def test_a_frame_is_kept_only_with_its_whole_preamble(self):
        psdus, (burst,) = air.traffic(self.rng, 24, 100, 1)
        assert air.receive(burst[32:]).payloads == psdus
        assert len(air.receive(burst[33:]).frames) == 0

    def test_inputs_too_short_for_anything(self):
        for count in (0, 1, 15, 16, 500):
            reception = air.receive(None, source=blocks.vector_source_c([0j] * count))
            assert (len(reception.frames), reception.counters["samples"]) == (0, count)

    def test_a_flowgraph_can_run_again(self):
        samples, _ = air.line_up(air.traffic(self.rng, 24, 100, 3)[1], 500)
        graph, source, receiver = gr.top_block(), blocks.vector_source_c(samples), rffi.receiver()
        graph.connect(source, receiver)
        for _ in range(2):
            source.rewind()
            graph.run()
        assert receiver.counters()["decoded"] == 6
        assert receiver.counters()["samples"] == 2 * len(samples)

    def two_transmitters_and_an_ack(self):
        psdus = [
            air.mpdu(self.rng, 50),
            air.mpdu(self.rng, 50, OTHER_ADDRESS),
            air.mpdu(self.rng, 14),
        ]
        return psdus, air.line_up([legacy_frame(psdu, 12) for psdu in psdus], 400)[0]

    def test_the_address_filter_selects_and_hides_nothing(self):
        _, samples = self.two_transmitters_and_an_ack()
        assert air.receive(samples).frames["selected"].tolist() == [True, True, False]
        frames = air.receive(samples, addresses=["24-D7-EB-00-00-02"]).frames
        assert frames["selected"].tolist() == [False, True, False]
        with pytest.raises(RffiError, match="not a MAC address"):
            rffi.receiver(["24:d7"])

    def test_pdus_alone(self):
        psdus, samples = self.two_transmitters_and_an_ack()
        graph, receiver, store = gr.top_block(), rffi.receiver(), blocks.message_debug()
        graph.connect(blocks.vector_source_c(samples), receiver)
        graph.msg_connect(receiver, "pdus", store, "store")
        graph.run()
        pdus = [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]
        assert [payload.tobytes() for _, payload in pdus] == psdus
        facts = pdus[1][0]
        assert facts["transmitter_address"] == 0x24D7EB000002
        np.testing.assert_array_equal(
            facts["preamble"], samples[facts["sample_index"] + 32 :][:288]
        )

    def test_rftap_records_carry_preamble_and_frame(self):
        psdus, samples = self.two_transmitters_and_an_ack()
        graph, receiver = gr.top_block(), rffi.receiver([air.ADDRESS], 2437e6)
        sink = blocks.vector_sink_b(rffi.rftap_dtype.itemsize)
        graph.connect(
            blocks.vector_source_c(samples), receiver, blocks.null_sink(rffi.frame_dtype.itemsize)
        )
        graph.connect((receiver, 1), sink)
        graph.run()
        (record,) = np.array(sink.data(), np.uint8).view(rffi.rftap_dtype)
        packet = record["packet"][: record["size_bytes"]].tobytes()
        header = packet[: 4 * int.from_bytes(packet[4:6], "little")]
        assert header.startswith(b"RFta")
        assert header.endswith(b"PRE1" + samples[432:720].tobytes())
        assert packet.endswith(psdus[0])

    def test_buffers_are_modest_and_freed(self):
        def shared_mappings():
            gc.collect()
            lines = Path("/proc/self/maps").read_text().splitlines()
            return {line for line in lines if line.split()[1] == "rw-s"}

        def added_mb():
            """Earlier tests' buffers may be freed meanwhile. Each buffer is mapped twice."""
            spans = [line.split()[0].split("-") for line in shared_mappings() - before]
            return sum(int(end, 16) - int(start, 16) for start, end in spans) / 2e6

        before, graph = shared_mappings(), gr.top_block()
        graph.connect(blocks.vector_source_c([0j] * 100), rffi.receiver())
        graph.run()
        assert 4 < added_mb() < 40
        del graph
        assert added_mb() == 0
