"""Recordings as their recorders really save them."""

import json
import os
import shutil
import struct
import time
from pathlib import Path

import numpy as np
import pmt
import pytest
import scipy.io
import soundfile

from captures import (
    A,
    B,
    capture,
    column,
    integers,
    preamble,
    record_with_headers,
    rows,
    scene,
    table,
    write_sigmf,
)
from gnuradio import gr
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.recordings.describe import describe_recording

SAMPLES, STARTS = scene([A, B] * 2)
WORDS = integers(SAMPLES, np.int16)
PAIRS = SAMPLES.view(np.float32).reshape(-1, 2)
NOON_S = 1704110400


def captured(arguments):
    shutil.rmtree("data", ignore_errors=True)
    capture(f"--input {arguments} --output data")
    return rows("data")


def check_frames(found, tolerance=1e-4):
    assert column(found, "sample_index") == STARTS.tolist()
    np.testing.assert_allclose(preamble(found[0]), SAMPLES[332:620], atol=tolerance)


def check_place(row, frequency_hz, start_s):
    assert float(row["frequency_hz"]) == frequency_hz
    assert float(row["time_s"]) == pytest.approx(start_s + 300 / 20e6, abs=1e-6, rel=0)


def test_cases_from_public_reports(outside_data):
    folder = outside_data / "recordings"
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        options = f"--output {name} --frame-log {name}.csv {case['options']}".split()
        capture(["--input", str(folder / name / case["input"]), *options])
        decoded = [row["fcs"] for row in table(f"{name}.csv") if row["fcs_ok"] == "1"]
        assert (name, decoded, len(rows(name))) == (name, case["fcs"], len(case["fcs"]))


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content


def wav_header(data_bytes, before=b""):
    form = chunk(b"fmt ", struct.pack("<2H2I2H", 1, 2, 20_000_000, 80_000_000, 4, 16))
    riff_bytes = data_bytes and (data_bytes + 36 + len(before)) % 2**32
    return chunk(b"RIFF", b"WAVE" + form + before + chunk(b"data", b"", data_bytes), riff_bytes)


@pytest.mark.parametrize("stated", [0, 4000, 2**32 - 1])
def test_a_wav_whose_recorder_was_killed_or_piped(stated):
    Path("air.wav").write_bytes(wav_header(stated) + WORDS.tobytes())
    check_frames(captured("air.wav"))


@pytest.mark.parametrize("after", [b"", chunk(b"LIST", b"INFO")])
def test_a_wav_past_4_gib(after):
    with Path("air.wav").open("wb") as file:
        file.write(wav_header(WORDS.nbytes))
        file.seek(2**32, os.SEEK_CUR)
        file.write(WORDS.tobytes() + after)
    recording = describe_recording(Path("air.wav"), InputOptions())
    assert recording.segments[0].size_bytes == 2**32 + WORDS.nbytes
    assert not recording.damage


def test_rf64_whole_and_truncated():
    soundfile.write("air.wav", WORDS.reshape(-1, 2), 20_000_000, format="RF64")
    check_frames(captured("air.wav"))
    os.truncate("air.wav", Path("air.wav").stat().st_size - 4 * 600)
    with pytest.raises(SystemExit, match="is truncated: it ends before its header says"):
        captured("air.wav")
    assert len(rows("data")) == 3


@pytest.mark.parametrize("frequency_hz", [2462_000_000, 5180_000_000])
def test_a_wavs_auxi_chunk(frequency_hz):
    auxi = struct.pack("<8H16xI", 2024, 1, 1, 1, 12, 0, 0, 250, frequency_hz % 2**32) + bytes(32)
    Path("air.wav").write_bytes(wav_header(WORDS.nbytes, chunk(b"auxi", auxi)) + WORDS.tobytes())
    check_place(captured("air.wav")[0], frequency_hz, NOON_S + 0.25)


@pytest.mark.parametrize(
    ("name", "start_s"),
    [
        ("gqrx_20240101_120000_2412000000_20000000_fc.raw", NOON_S),
        ("name-f2.412000e+09-s2.000000e+07-t20240101120000.cfile", None),
        ("baseband_2412000000Hz_12-00-00_01-01-2024.wav", None),
    ],
)
def test_recorders_names(name, start_s):
    Path(name).write_bytes(wav_header(0) + WORDS.tobytes() if "wav" in name else SAMPLES.tobytes())
    local_s = time.mktime((2024, 1, 1, 12, 0, 0, 0, 0, -1))
    check_place(captured(name)[0], 2412e6, start_s or local_s)


def test_doubles_and_twelve_bits():
    SAMPLES.astype(complex).tofile("air.cf64")
    check_frames(captured("air.cf64"))
    np.rint(PAIRS * 2048).astype(np.int16).tofile("air.bin")
    check_frames(captured("air.bin --format sc16q11"), 5e-4)


@pytest.mark.parametrize(
    "array",
    [
        SAMPLES.astype(">c16"),
        SAMPLES[None],
        np.c_[SAMPLES, 0 * SAMPLES],
        PAIRS,
        PAIRS.T,
        WORDS.reshape(-1, 2),
        WORDS,
    ],
    ids=["big_doubles", "row", "antennas", "pairs", "two_rows", "words", "in_turn"],
)
def test_arrays(array):
    np.save("air.npy", array)
    check_frames(captured("air.npy"))
    scipy.io.savemat("air.mat", {"rx": array, "gain": 3, "note": "lab"}, do_compression=True)
    check_frames(captured("air.mat"))
    np.savez("air.npz", array, gain=3)
    check_frames(captured("air.npz"))


@pytest.mark.parametrize("in_structure", [False, True])
def test_a_mat_file_with_parts_rate_and_centre(in_structure):
    variables = {"I": PAIRS[:, 0], "Q": PAIRS[:, 1], "Fs": 20e6, "fc": 2412e6}
    scipy.io.savemat("air.mat", {"rx": variables} if in_structure else variables)
    check_frames(found := captured("air.mat"))
    check_place(found[0], 2412e6, 0)


def test_loading_an_array_runs_no_code():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    np.save("air.npy", np.array([Trap()]))
    with pytest.raises(SystemExit, match="cannot be read as a NumPy array"):
        captured("air.npy")
    assert not Path("ran").exists()


@pytest.mark.parametrize("detached", [False, True])
def test_a_file_meta_sinks_file(detached):
    def tag(index, key, value):
        return gr.tag_utils.python_to_tag((int(index), pmt.intern(key), value))

    tags = [
        tag(index, "rx_time", pmt.make_tuple(pmt.from_uint64(time_s), pmt.from_double(0)))
        for index, time_s in [(0, NOON_S), (STARTS[2] - 300, NOON_S + 60)]
    ]
    tags.append(tag(0, "rx_freq", pmt.from_double(2412e6)))
    record_with_headers(SAMPLES, detached, tags)
    check_frames(found := captured("air.dat"))
    check_place(found[0], 2412e6, NOON_S)
    check_place(found[2], 2412e6, NOON_S + 60)


def test_each_sigmf_segment_has_its_own_time_and_a_retune_is_another_capture(capsys):
    places = [(2412e6, "2024-01-01T13:00:00+01:00"), (2412e6, "2024-01-01T12:00:05Z")]
    places += [(5180e6, "2024-01-01T12:00:09"), (5180e6, None)]
    segments = [
        {"sample_start": int(start) - 300, "frequency": hz, "datetime": date}
        for start, (hz, date) in zip(STARTS, places, strict=True)
    ]
    write_sigmf("air", SAMPLES, captures=segments, sample_rate=19_999_999.96)
    check_frames(found := captured("air.sigmf-meta"), 0)
    offsets_s = [0, 5, 9, 9 + (STARTS[3] - STARTS[2]) / 20e6]
    for row, (hz, _), offset_s in zip(found, places, offsets_s, strict=True):
        check_place(row, hz, NOON_S + offset_s)
    first, second, third, fourth = column(found, "capture_id", str)
    assert first == second != third == fourth
    assert "Overflows" not in capsys.readouterr().out
    assert column(captured("air.sigmf-meta --channel 36"), "sample_index") == STARTS[2:].tolist()


def test_sigmf_with_several_antennas():
    write_sigmf("air", np.c_[SAMPLES, scene([B] * 4)[0]], num_channels=2)
    check_frames(captured("air.sigmf-meta"))
    assert column(captured("air.sigmf-meta --antenna 1"), "MAC_address", str) == [B] * 4
    with pytest.raises(SystemExit, match="has 2 antennas"):
        captured("air.sigmf-meta --antenna 2")


def test_options_win_over_metadata_and_over_the_look_of_the_samples():
    write_sigmf("air", SAMPLES.astype(complex), captures=[{"frequency": 1e9}], sample_rate=5e6)
    options = "--format cf64 --sample-rate 20e6 --center-frequency 2412e6"
    check_place(captured(f"air.sigmf-meta {options}")[0], 2412e6, 0)
    np.r_[SAMPLES, np.tile(WORDS, 30).view(np.complex64)].tofile("air.cf32")
    with pytest.raises(SystemExit, match="looks like cs16"):
        captured("air.cf32")
    check_frames(captured("air.cf32 --format cf32"))


def test_annotating_beside_an_annotation_with_no_start():
    write_sigmf("air", SAMPLES, annotations=[{"comment": "all of it"}])
    captured("air.sigmf-meta --annotate")
    notes = json.loads(Path("air.sigmf-meta").read_text())["annotations"]
    assert notes[0] == {"core:comment": "all of it"}
    assert [note["core:sample_start"] for note in notes[1:]] == STARTS.tolist()


@pytest.mark.parametrize("key", ["sample_start", "header_bytes", "global_index", "frequency"])
@pytest.mark.parametrize("value", [-5, 1e30, "n/a", [1]])
def test_a_senseless_sigmf_field_is_named(key, value):
    write_sigmf("air", SAMPLES, captures=[{key: value}])
    with pytest.raises(SystemExit, match=f"air.sigmf-meta: .* core:{key} is"):
        captured("air.sigmf-meta")
