"""A failure in any thread fails its recording and the run, and holds on to no buffer."""

import os
from pathlib import Path

import numpy as np
import pytest
from gnuradio.rffi.rffi_python import frame_dtype, was_cut_off

from captures import (
    A,
    B,
    capture,
    column,
    record_many,
    records,
    rows,
    scene,
)
from gnuradio import blocks, gr
from gnuradio.rffi.capture.flowgraph import CaptureFlowgraph
from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.reception import Reception
from gnuradio.rffi.inputs.recordings.source import RecordingSource

SAMPLES, STARTS = scene([A, B] * 2)


def buffer_count():
    return Path("/proc/self/maps").read_text().count("SYSV")


@pytest.mark.parametrize("logs", ["", "--frame-log log.csv --pcap air.pcap --bursts whole"])
def test_a_recordings_buffers_are_freed_before_long_even_if_it_fails(logs, monkeypatch):
    held, start_graph = [], gr.top_block.start
    monkeypatch.setattr(
        CaptureFlowgraph,
        "start",
        lambda graph: (start_graph(graph), held.append(buffer_count())),
    )
    arguments = record_many(24)
    for seed in range(0, 24, 2):
        os.truncate(f"{seed}.cf32", Path(f"{seed}.cf32").stat().st_size - 1)
    before = buffer_count()
    with pytest.raises(SystemExit, match="12 of 24 recordings failed"):
        capture(f"{arguments} --jobs 1 {logs}")
    assert len(rows("data")) == 24
    assert max(held) - before <= 3 * (held[0] - before)


@pytest.mark.parametrize(
    ("owner", "method"),
    [(CaptureFlowgraph, "start"), (RecordingSource, "__init__"), (RecordingSource, "_begin")],
)
def test_a_failure_in_any_thread_fails_its_recording_and_the_run(owner, method, monkeypatch):
    calls, works = [], getattr(owner, method)

    def fail_once(*arguments, **options):
        calls.append(None)
        if len(calls) == 1:
            raise MemoryError
        return works(*arguments, **options)

    monkeypatch.setattr(owner, method, fail_once)
    arguments = record_many(3)
    with pytest.raises(SystemExit, match=r"1 of 3 recordings failed.* 0\.cf32"):
        capture(f"{arguments} --jobs 1")
    assert column(records("data"), "status", str).count("finished") == len(rows("data")) == 2
    capture(arguments)
    assert len(rows("data")) == 3


@pytest.mark.parametrize("block", [RecordingSource, feature_sink])
@pytest.mark.parametrize("silent_samples", [0, 1 << 22])
def test_what_a_block_throws_past_its_guard_fails_its_recording(block, silent_samples, monkeypatch):
    np.r_[SAMPLES, np.zeros(silent_samples, np.complex64)].tofile("air.cf32")
    monkeypatch.setattr(block, "work", lambda *arguments: 1 / 0)
    with pytest.raises(SystemExit, match=r"air\.cf32: a block failed"):
        capture("--input air.cf32 --output data")
    assert column(records("data"), "status", str) == ["failed"]


def test_a_thread_that_cannot_start_gives_a_plain_error(monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("can't start new thread")

    SAMPLES.tofile("air.cf32")
    monkeypatch.setattr(feature_sink, "defer", refuse)
    with pytest.raises(SystemExit, match=r"air\.cf32: .*can't start new thread"):
        capture("--input air.cf32 --output data")
    assert column(records("data"), "status", str) == ["failed"]


def test_a_compiled_block_whose_thread_ends_early_fails_the_run():
    graph = Reception(open_input(InputOptions([Path("/dev/zero")])))
    graph.connect(*graph.receivers, blocks.null_sink(frame_dtype.itemsize))
    assert not was_cut_off(graph.receivers[0].to_basic_block())
    error = graph.receive([], lambda counters: graph.stop() or True)
    assert was_cut_off(graph.receivers[0].to_basic_block()) and "a block failed" in str(error)
