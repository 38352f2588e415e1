"""Every kind of recording gives the same rows, and a bad one gives a plain message."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import scipy.signal
import sigmf

from captures import (
    A,
    B,
    capture,
    column,
    device_files,
    finish,
    integers,
    preamble,
    record_scene,
    records,
    rows,
    scene,
    start,
    table,
    without_ids,
)

INTEGER_TYPES = {"cs16": np.int16, "cs8": np.int8, "cu8": np.uint8}


def stored_as(name, samples):
    return samples if name == "cf32" else integers(samples, INTEGER_TYPES[name])


def write_sigmf(name, data, datatype, **fields):
    data.tofile(f"{name}.sigmf-data")
    info = {"core:datatype": datatype, "core:sample_rate": 20e6, **fields}
    meta = sigmf.SigMFFile(global_info=info, data_file=f"{name}.sigmf-data")
    meta.add_capture(0, {"core:frequency": 2412e6, "core:datetime": "2024-01-01T00:00:00.5Z"})
    meta.add_annotation(5, 10, {"core:label": "the user's own"})
    meta.tofile(name)
    return meta


@pytest.mark.parametrize(
    ("name", "zero", "scale"),
    [("cf32", 0, 1), ("cs16", 0, 32768), ("cs8", 0, 128), ("cu8", 128, 128)],
)
def test_preambles_are_the_inputs_own_samples(name, zero, scale):
    samples, starts = scene([A, B] * 40)
    stored = stored_as(name, samples)
    stored.tofile(f"air.{name}")
    capture(f"--input air.{name} --output data")
    found = rows("data")
    assert column(found, "sample_index") == starts.tolist()
    assert column(found, "MAC_address", str) == [A, B] * 40
    parts = stored.view(np.float32) if name == "cf32" else stored.astype(np.float32)
    exact = ((parts - zero) / np.float32(scale)).view(np.complex64)
    for row, first in zip(found, starts, strict=True):
        np.testing.assert_array_equal(preamble(row), exact[first + 32 : first + 320])


def test_real_captures_give_one_row_for_each_labelled_burst(outside_data):
    for number, path in enumerate(sorted((outside_data / "openofdm").glob("*.cs16"))):
        capture(["--input", str(path), "--output", f"{number}", "--frame-log", f"{number}.csv"])
        labelled = [row for row in table(f"{number}.csv") if row["mac_address"]]
        assert labelled
        named = [row for row in rows(f"{number}") if row["label_source"] == "header"]
        assert column(named, "sample_index") == column(labelled, "sample_index")


def test_the_standards_example_gives_no_row(outside_data, capsys):
    capture(["--input", str(outside_data / "annex-g" / "packet.cf32"), "--output", "data"])
    assert rows("data") == []
    assert "Lost at decoding: most bursts were bad_fcs" in capsys.readouterr().out


@pytest.mark.parametrize("rate_hz", [20e6, 25e6, 30.72e6, 40e6])
def test_indices_count_the_inputs_own_samples_from_first_to_last(rate_hz):
    samples, starts = scene([A] * 20, rate_mbps=54)
    up, down = int(rate_hz / 1e4), 2000
    fast = scipy.signal.resample_poly(samples[300:-300], up, down, window=("kaiser", 5.0))
    fast.astype(np.complex64).tofile("air.cf32")
    capture(f"--input air.cf32 --sample-rate {rate_hz} --output data --frame-log log.csv")
    expected = np.floor((starts - 300) * up / down + 0.5).tolist()
    assert column(rows("data"), "sample_index") == expected
    assert column(table("log.csv"), "sample_index") == expected
    assert column(rows("data"), "time_s", float) == pytest.approx((starts - 300) / 20e6)
    source = records("data")[0]["source"]
    assert source["sample_rate_hz"] == rate_hz
    assert source["resampled_to_hz"] == (None if rate_hz == 20e6 else 20e6)


def test_standard_input_gives_the_same_files():
    stored = stored_as("cs16", scene([A, B] * 20)[0])
    stored.tofile("air.cs16")
    capture("--input air.cs16 --output file")
    assert finish(start("--input - --format cs16 --output piped"), stored.tobytes())[0] == 0
    assert without_ids(device_files("piped")) == without_ids(device_files("file"))


@pytest.mark.parametrize("name", ["cf32", "cs16"])
def test_a_pipe_may_pause_inside_a_sample(name):
    data = stored_as(name, scene([A, B] * 3)[0]).tobytes()
    Path(f"air.{name}").write_bytes(data)
    os.mkfifo(f"pipe.{name}")

    def trickle():
        with Path(f"pipe.{name}").open("wb", buffering=0) as pipe:
            for first in range(0, len(data), 1001):
                pipe.write(data[first : first + 1001])
                threading.Event().wait(0.001)

    threading.Thread(target=trickle).start()
    capture(f"--input pipe.{name} --output piped")
    capture(f"--input air.{name} --output file")
    assert without_ids(device_files("piped")) == without_ids(device_files("file")) != {}


@pytest.mark.parametrize("dtype", [np.int16, np.uint8, np.int32, np.float32])
def test_wav(dtype):
    samples, starts = scene([A] * 4)
    parts = samples.view(dtype) if dtype == np.float32 else integers(samples, dtype)
    scipy.io.wavfile.write("air.WAV", 20_000_000, parts.reshape(-1, 2))
    capture("--input air.WAV --output data")
    assert column(rows("data"), "sample_index") == starts.tolist()
    np.testing.assert_allclose(preamble(rows("data")[0]), samples[332:620], atol=0.006)


@pytest.mark.parametrize("name", ["air.sigmf-meta", "air.sigmf-data", "packed.sigmf"])
@pytest.mark.parametrize(("datatype", "dtype"), [("ci16_be", ">i2"), ("cu8", "u1")])
def test_sigmf_reads_as_the_library_does(name, datatype, dtype):
    samples, starts = scene([A] * 4)
    meta = write_sigmf("air", integers(samples, np.dtype(dtype)), datatype)
    meta.archive("packed.sigmf")
    capture(f"--input {name} --output data")
    found = rows("data")
    assert column(found, "sample_index") == starts.tolist()
    np.testing.assert_array_equal(preamble(found[0]), meta.read_samples(332, 288))
    assert float(found[0]["time_s"]) == pytest.approx(1704067200.5 + 300 / 20e6, abs=1e-6, rel=0)
    assert records("data")[0]["source"]["frequency_hz"] == 2412e6


def test_annotations_join_the_users_own_once():
    samples, starts = scene([A, B])
    write_sigmf("air", samples, "cf32_le")
    for _ in range(2):
        capture("--input air.sigmf-meta --output data --annotate")
    meta = sigmf.fromfile("air")
    meta.validate()
    found = [(a["core:sample_start"], a["core:label"]) for a in meta.get_annotations()]
    assert found == [(5, "the user's own"), (starts[0], A), (starts[1], B)]
    assert meta.get_annotations()[1]["core:sample_count"] == starts[1] - starts[0] - 300


@pytest.mark.parametrize("name", ["air.cs16", "air.wav"])
def test_annotations_describe_other_files_where_they_lie(name):
    stored = stored_as("cs16", scene([A])[0])
    stored.tofile("air.cs16")
    scipy.io.wavfile.write("air.wav", 20_000_000, stored.reshape(-1, 2))
    capture(f"--input {name} --output data --annotate")
    meta = sigmf.fromfile(f"{name}.sigmf-meta")
    meta.validate()
    first = meta.get_annotations()[0]["core:sample_start"]
    np.testing.assert_array_equal(meta.read_samples(first + 32, 288), preamble(rows("data")[0]))


def test_duration_counts_signal_time():
    _, starts = record_scene("air.cf32", [A] * 10)
    capture(f"--input air.cf32 --output data --duration {starts[4] / 20e6}")
    assert column(rows("data"), "sample_index") == starts[:4].tolist()
    assert records("data")[0]["counters"]["samples"] == starts[4]


@pytest.mark.parametrize("name", ["air.cf32", "air.wav", "air.sigmf-data"])
def test_frames_before_a_truncation_are_kept(name):
    samples, starts = record_scene("air.cf32", [A] * 5)
    scipy.io.wavfile.write("air.wav", 20_000_000, samples.view(np.float32).reshape(-1, 2))
    write_sigmf("air", samples, "cf32_le")
    os.truncate(name, (starts[3] + 500) * 8 + 3)
    with pytest.raises(SystemExit, match=f"{name}: is truncated"):
        capture(f"--input {name} --output data")
    assert column(rows("data"), "sample_index") == starts[:3].tolist()


@pytest.mark.parametrize(
    ("real", "declared"),
    [("cs16", "cf32"), ("cf32", "cs16"), ("cu8", "cs8"), ("cs8", "cu8"), ("cs16", "cs8")],
)
def test_a_wrong_format_is_named(real, declared):
    stored_as(real, scene([A] * 5)[0]).tofile(f"air.{declared}")
    with pytest.raises(SystemExit, match=f"looks like {real}, not {declared}"):
        capture(f"--input air.{declared} --output data")
    assert not Path("data").exists()


@pytest.mark.parametrize("name", ["cf32", *INTEGER_TYPES])
@pytest.mark.parametrize("level", [1e-3, 0.4, 3])
def test_no_level_is_mistaken_for_a_wrong_format(name, level):
    stored_as(name, scene([A] * 5, level=level, gap_samples=0)[0]).tofile(f"air.{name}")
    capture(f"--input air.{name} --output data")
    assert records("data")[0]["status"] == "finished"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input missing.cf32", "missing.cf32: No such file"),
        ("--input empty.cf32", "empty.cf32: the file is empty"),
        ("--input .", "is a folder"),
        ("--input air.bin", "give --format"),
        ("--input text.cs8", "holds text"),
        ("--input random.cf32", "does not hold cf32"),
        ("--input air.cf32 --sample-rate 10e6", "10 MS/s is too low"),
        ("--input air.cf32 --sample-rate 1e9", "above the limit"),
        ("--input text.wav", "cannot be read as WAV"),
        ("--input mono.wav", "I and Q need two"),
        ("--input audio.wav", "0.048 MS/s is too low"),
        ("--input text.sigmf-meta", "cannot be read as SigMF"),
        ("--input text.sigmf", "cannot be read as SigMF"),
        ("--input real.sigmf-meta", "holds real samples"),
        ("--input lone.sigmf-meta", "lone.sigmf-data is missing"),
    ],
)
def test_a_bad_recording_is_refused_before_anything_is_written(arguments, message):
    samples, _ = record_scene("air.cf32", [A])
    samples.tofile("air.bin")
    Path("empty.cf32").touch()
    Path("random.cf32").write_bytes(np.random.default_rng(0).bytes(8000))
    for name in ("text.cs8", "text.wav", "text.sigmf-meta", "text.sigmf"):
        Path(name).write_text("0.125,-0.5\n" * 500)
    scipy.io.wavfile.write("mono.wav", 20_000_000, np.zeros(100, np.int16))
    scipy.io.wavfile.write("audio.wav", 48_000, np.zeros((100, 2), np.int16))
    if "sigmf" in arguments:
        write_sigmf("air", samples, "cf32_le")
        write_sigmf("real", samples, "rf32_le")
    Path("lone.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "cf32_le"}}))
    with pytest.raises(SystemExit, match=message):
        capture(f"{arguments} --output data")
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "standard input: is empty"), (stored_as("cs16", scene([A])[0]).tobytes(), "like cs16")],
    ids=["empty", "cs16"],
)
def test_bad_standard_input(data, message):
    status, printed = finish(start("--input - --output data"), data)
    assert status == 1
    assert message in printed
    assert "Traceback" not in printed
