"""`--bursts` keeps each labelled frame's own samples, and nothing else."""

import time
from pathlib import Path

import numpy as np
import pytest
import sigmf

from captures import A, B, capture, column, record_scene, rows, scene, write_sigmf
from gnuradio.rffi.capture import burst_cutter


def test_the_library_reads_each_frames_own_samples(capsys):
    samples, starts = scene([A, B, A] * 20)
    write_sigmf("air", samples, captures=[{"frequency": 2412e6, "datetime": "2024-01-01T00:00Z"}])
    capture(f"--input air.sigmf-meta --output data --bursts whole.sigmf-meta --mac {A}")
    assert (
        "Whole frames: 40, in whole.sigmf-meta. They hold the payloads" in capsys.readouterr().out
    )
    whole = sigmf.fromfile("whole")
    whole.validate()
    assert "payloads" in whole.get_global_field("core:description")
    wanted, length = np.delete(starts, np.s_[1::3]), starts[1] - starts[0] - 300
    for note, start in zip(whole.get_annotations(), wanted, strict=True):
        assert (note["core:label"], note["core:sample_count"]) == (A, length)
        kept = whole.read_samples(note["core:sample_start"] - 100, length + 200)
        np.testing.assert_array_equal(kept, samples[start - 100 : start + length + 100])

    capture("--input whole.sigmf-meta --output again")
    for name in ("preamble", "frequency_hz", "label"):
        assert column(rows("again"), name, str) == column(rows("data"), name, str)
    times_s = [column(rows(folder), "time_s", float) for folder in ("again", "data")]
    np.testing.assert_allclose(*times_s, rtol=0, atol=2e-6)


def test_labels_and_several_recordings_share_one_file():
    record_scene("x.cf32", [A] * 2)
    samples, starts = scene([A] * 3, seed=1)
    samples[starts[0] + 10 : -290].tofile("y.cf32")
    capture("--input x.cf32 y.cf32 --label {file} --output data --bursts whole")
    sigmf.fromfile("whole").validate()
    capture("--input whole.sigmf-meta --output again")
    assert column(rows("again"), "label", str) == list("xxyy")  # One began too early.


def test_frames_that_come_late_still_find_their_samples(monkeypatch):
    take = burst_cutter.BurstCutter.take
    monkeypatch.setattr(
        burst_cutter.BurstCutter, "take", lambda *given: time.sleep(0.3) or take(*given)
    )
    samples, starts = scene([A])
    with Path("air.cf32").open("wb") as file:
        samples.tofile(file)
        file.truncate(8 * 6 * burst_cutter.REACH_SAMPLES)
    capture("--input air.cf32 --output data --bursts whole")
    kept = np.fromfile("whole.sigmf-data", np.complex64)
    np.testing.assert_array_equal(kept, samples[starts[0] - 100 : -200])


def test_no_recording_is_replaced():
    write_sigmf("mine", record_scene("air.cf32", [A, B])[0])
    for options in ("", f"--mac {B}"):
        capture(f"--input air.cf32 --output data --bursts whole {options}")
    assert [len(sigmf.fromfile(n).get_annotations()) for n in ("whole.1", "whole")] == [2, 1]
    before = {path: path.read_bytes() for path in Path().glob("*.sigmf-*")}
    for source, target in [("air.cf32", "mine"), ("whole.sigmf-data", "whole")]:
        with pytest.raises(SystemExit, match=f"{target}.sigmf-meta: "):
            capture(f"--input {source} --output data --bursts {target}")
    assert {path: path.read_bytes() for path in Path().glob("*.sigmf-*")} == before
