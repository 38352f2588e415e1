"""The Python blocks in flowgraphs of the user's own."""

import gc
import sys
import time
from pathlib import Path

import numpy as np
import pmt
import pytest

from air import shifted
from captures import (
    A,
    B,
    capture,
    device_files,
    finish,
    record_scene,
    records,
    row_count,
    rows,
    scene,
    start,
    wait_until,
    without_ids,
)
from gnuradio import blocks, gr, rffi
from rffi.dataset.folder import DatasetFolder
from rffi.errors import RffiError
from stand_in_radios import PacedSource


def flowgraph(sink, source=None):
    graph = gr.top_block()
    graph.source = source or blocks.file_source(gr.sizeof_gr_complex, "air.cf32")
    graph.connect(graph.source, rffi.receiver(), sink)
    return graph


def test_a_sink_needs_no_variable():
    record_scene("air.cf32", [A, B])
    graph = flowgraph(rffi.feature_sink("data"))
    gc.collect()
    graph.run()
    assert row_count("data") == 2


def test_the_tuner_follows_a_whole_number_and_passes_over_a_malformed_frequency():
    values = [pmt.from_long(2462_000_000), pmt.from_double(np.nan)]
    tags = [
        gr.python_to_tag({"offset": offset, "key": pmt.intern("rx_freq"), "value": value})
        for offset, value in enumerate(values)
    ]
    source = blocks.vector_source_c(scene([A, B])[0], tags=tags)
    graph = gr.top_block()
    graph.connect(source, rffi.tuner(20e6, 2412e6), rffi.receiver(), rffi.feature_sink("data"))
    graph.run()
    assert [float(row["frequency_hz"]) for row in rows("data")] == [2462e6] * 2


@pytest.mark.parametrize("max_items", [4096, 10_000_000])
def test_a_slow_sink_loses_nothing_and_writes_what_the_command_does(max_items):
    class SlowSink(rffi.feature_sink):
        def take_batch(self, rows):
            time.sleep(0.1)
            super().take_batch(rows)

    record_scene("air.cf32", [A, B] * 1500, rate_mbps=54, gap_samples=50)
    capture("--input air.cf32 --output command")
    sink = SlowSink("data")
    flowgraph(sink).run(max_items)
    sink.raise_error()
    assert row_count("data") == 3000
    assert without_ids(device_files("data")) == without_ids(device_files("command"))
    assert records("data")[0]["frames"]["decoded"] == 3000


def test_the_sink_locks_flushes_and_survives_a_restart():
    samples, _ = scene([A, B], gap_samples=2000)
    Path("roster.csv").write_text(f"7,{B}\n")
    sink = rffi.feature_sink("data", roster="roster.csv")
    graph = flowgraph(sink, PacedSource(samples, last_sample=len(samples)))
    for _ in range(2):
        graph.start()
        wait_until(lambda: row_count("data") == 1)
        wait_until(lambda: records("data")[0]["status"] == "running")
        with pytest.raises(RffiError, match="in use by another capture"):
            rffi.feature_sink("data")
        graph.stop()
        graph.wait()
    sink.raise_error()
    assert records("data")[0]["status"] == "finished"
    assert f"\n7,{B},".encode() in device_files("data")["24_d7_eb_00_00_0b_pre.csv"]


@pytest.mark.parametrize("frames", [2, 3000], ids=["at the end", "on the way"])
def test_an_exception_in_a_block_fails_the_command(frames, monkeypatch):
    monkeypatch.setattr(DatasetFolder, "append", lambda *_: 1 / 0)
    record_scene("air.cf32", [A] * frames, rate_mbps=54)
    with pytest.raises(SystemExit, match=r"air\.cf32: ZeroDivisionError"):
        capture("--input air.cf32 --output data --frame-log log.csv")
    assert "division by zero" in records("data")[0]["error"]


def test_an_exception_fails_an_endless_flowgraph_that_never_asks():
    record_scene("air.cf32", [A])
    script = """
from gnuradio import blocks, gr, rffi
graph, log = gr.top_block(), rffi.frame_log("/dev/full")
graph.connect(blocks.file_source(8, "air.cf32", True), rffi.receiver(), log)
graph.run()
"""
    status, printed = finish(start("", [sys.executable, "-c", script]))
    assert status == 1
    assert "frame_log: error: /dev/full: cannot write: No space left on device" in printed


def test_frame_plots_show_the_newest_preamble_and_each_devices_cfo():
    parts = [shifted(scene([address])[0], hz) for address, hz in ((B, 20e3), (A, -50e3))]
    samples = np.concatenate(parts).astype(np.complex64)
    samples.tofile("air.cf32")
    plots = rffi.frame_plots(3)
    graph = flowgraph(plots)
    magnitudes, offsets = blocks.vector_sink_f(288), blocks.vector_sink_f(3)
    graph.connect((plots, 0), magnitudes)
    graph.connect((plots, 1), offsets)
    graph.run()
    np.testing.assert_allclose(magnitudes.data()[-288:], np.abs(parts[1][332:620]), atol=1e-6)
    np.testing.assert_allclose(offsets.data()[-3:], [20, -50, 0], atol=2)
