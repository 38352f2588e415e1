"""A disk that stalls must not hold the receiver back."""

import threading
from pathlib import Path

import pytest

import rffi
from captures import A, B, capture, record_scene, row_count, table, wait_until
from gnuradio.rffi import backlog
from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.frame_rows import FACTS_DTYPE
from rffi.dataset.capture_record import CaptureRecord
from rffi.dataset.device_file import DeviceFile
from rffi.output_file import OutputFile

FRAMES = 2500
FLOOD_FRAMES_PER_S = 22_700


@pytest.mark.parametrize("options", ["", "--model fleet.model"])
def test_all_frames_are_received_while_no_write_returns(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    record_scene("air.cf32", [A, B] * (FRAMES // 2), rate_mbps=54, gap_samples=50)
    if options:
        capture("--input air.cf32 --output enrolled --count 20")
        rffi.save_model(rffi.train(rffi.load_dataset("enrolled")), "fleet.model")
    received = threading.Event()

    def stalled(write):
        def call(*arguments):
            if threading.current_thread() is not threading.main_thread():
                assert received.wait(30), "the receiver waited for the disk"
            return write(*arguments)

        return call

    def take(sink, frames, take=feature_sink.take):
        take(sink, frames)
        if sink.tally.frames == FRAMES:
            received.set()

    for kind, name in ((DeviceFile, "append"), (CaptureRecord, "write"), (OutputFile, "write")):
        monkeypatch.setattr(kind, name, stalled(getattr(kind, name)))
    monkeypatch.setattr(feature_sink, "take", take)
    capture(f"--input air.cf32 --output data --frame-log log.csv --pcap air.pcap {options}")
    assert row_count("data") == len(table("log.csv")) == FRAMES
    assert not options or len(table(Path("data/verdicts.csv"))) == FRAMES


def test_the_backlog_holds_two_seconds_of_the_busiest_air_and_no_more():
    held, done, disk = backlog.Backlog(), [], threading.Event()
    held.add(disk.wait, 2 * FLOOD_FRAMES_PER_S * FACTS_DTYPE.itemsize)
    held.add(lambda: done.append(1), backlog.MOST_BYTES)
    late = threading.Thread(target=held.add, args=(lambda: done.append(2), 0))
    late.start()
    late.join(0.05)
    assert late.is_alive()
    disk.set()
    wait_until(lambda: done == [1, 2])
