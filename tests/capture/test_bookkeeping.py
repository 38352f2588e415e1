"""No part of a recording is passed over in silence or filed under another's label."""

import gzip
import io
import lzma
import os
import shutil
import stat
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pmt
import pytest
import scipy.io
import scipy.io.wavfile
import scipy.signal

import rffi
from air import line_up, noisy, traffic
from captures import (
    A,
    B,
    capture,
    column,
    finish,
    record_many,
    record_scene,
    record_with_headers,
    records,
    rows,
    scene,
    start,
    table,
    wait_until,
    write_sigmf,
)
from gnuradio import gr
from gnuradio.rffi.cli.monitor import main as monitor
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.recordings import digest
from rffi.export import write_features
from rffi.files import write_output

SAMPLES, STARTS = scene([A, B] * 2)


def frames_by_label(folder="data"):
    return rffi.load_dataset(folder).table["label"].value_counts().to_dict()


@pytest.mark.parametrize("suffix", ["cf32", "npy"])
def test_recordings_with_a_shared_lead_in_are_separate_captures(suffix):
    for name, seed in zip("xyz", (1, 2, 1), strict=True):
        samples = np.r_[SAMPLES, scene([A], seed=seed)[0]]
        samples.tofile(f"{name}.cf32")
        np.save(f"{name}.npy", samples)
    capture(f"--input x.{suffix} y.{suffix} z.cf32 --output data")
    x, y, z = column(records("data"), "capture_id", str)
    assert x == z != y


def test_a_long_recording_is_known_by_pieces_from_all_over(monkeypatch):
    monkeypatch.setattr(digest, "PIECE_BYTES", 80)
    monkeypatch.setattr(digest, "MOST_PIECES", 10)

    def digest_with(changed, segment_starts=(0,)):
        samples = np.zeros(1000, np.complex64)
        samples[changed] = 1
        write_sigmf("air", samples, captures=[{"sample_start": n} for n in segment_starts])
        return open_input(InputOptions([Path("air.sigmf-meta")])).digest()

    assert len({digest_with(slice(n, n + 100)) for n in range(0, 1000, 100)}) == 10
    assert digest_with(905) == digest_with(905, (0, 55, 903)) != digest_with(906)


@pytest.mark.parametrize("mode", [12, "1"])
def test_recordings_that_begin_with_the_same_test_frame_are_separate_captures(mode):
    sent, _ = line_up(traffic(np.random.default_rng(0), mode, 40, 1)[1], 2000)
    for seed in range(6):
        (noisy(np.random.default_rng(seed), sent, 40) / 8).tofile(f"{seed}.cf32")
    shutil.copy("0.cf32", "6.cf32")
    capture(f"--input {' '.join(f'{seed}.cf32' for seed in range(7))} --output data --jobs 1")
    ids = column(records("data"), "capture_id", str)
    assert len(set(ids)) == 6 and ids[0] == ids[6]
    assert len(rffi.load_dataset("data")) == 6 and records("data")[6]["rows"]["added"] == 0


def test_a_rerun_restores_a_device_whose_label_is_an_address_in_another_spelling():
    notes = [{"sample_start": 0, "sample_count": 1000, "label": "AA-BB-CC-00-00-01"}]
    write_sigmf("air", SAMPLES, annotations=notes)
    record_scene("other.cf32", [B], seed=1)
    capture(arguments := "--input air.sigmf-meta other.cf32 --output data")
    Path("data/aa_bb_cc_00_00_01_pre.csv").unlink()
    capture(arguments)
    assert frames_by_label()["aa:bb:cc:00:00:01"] == 1


def test_a_rerun_restores_deleted_rows_although_another_label_has_the_same_frames():
    arguments = record_many(2)
    for label in "xy":
        capture(f"{arguments} --label {label} --jobs 1")
    header, _, last = Path("data/x_pre.csv").read_bytes().splitlines(keepends=True)
    Path("data/x_pre.csv").write_bytes(header + last)
    capture(f"{arguments} --label x")
    assert len(table("data/x_pre.csv")) == 2


@pytest.mark.parametrize("layout", ["rows", "columns", "pairs"])
def test_every_row_of_an_array_is_read(layout):
    takes = np.array([scene([A], seed=seed)[0] for seed in range(40)])
    pairs = np.stack([takes.real, takes.imag], axis=-1)
    np.save("air.npy", {"rows": takes, "columns": takes.T, "pairs": pairs}[layout])
    capture("--input air.npy --output data")
    assert column(rows("data"), "sample_index") == [300 + n * takes.shape[1] for n in range(40)]
    capture("--input air.npy --output one --antenna 7")
    assert column(rows("one"), "preamble", str) == [rows("data")[7]["preamble"]]


def test_what_is_not_read_is_said(capsys):
    np.savez("air.npz", iq=SAMPLES, t=np.arange(len(SAMPLES)))
    write_sigmf("two", np.c_[SAMPLES, SAMPLES], num_channels=2)
    scipy.io.wavfile.write("air.wav", 20_000_000, SAMPLES.view("f4").reshape(-1, 2))
    Path("air.wav").write_bytes(Path("air.wav").read_bytes() + b"LIST\4\0\0\0INFO" + bytes(800))
    tunings = [{"frequency": 2412e6}, {"sample_start": 2000, "frequency": 2437e6}]
    write_sigmf("hop", SAMPLES, captures=tunings)
    for number, (arguments, part) in enumerate(
        [
            ("air.npz", "the array `t`"),
            ("air.wav", "its last 800 bytes"),
            ("two.sigmf-meta", "all but the first of 2 antennas; see --antenna"),
            ("hop.sigmf-meta --channel 6", "1 segment tuned away from the channel"),
        ]
    ):
        capture(f"--input {arguments} --output {number}")
        assert f"Not read: {part}." in capsys.readouterr().out
        assert records(str(number))[0]["not_read"] == [part]
        monitor(f"--input {arguments}".split())
        assert f"Not read: {part}." in capsys.readouterr().err


def test_an_analysers_mat_file_gives_its_rate_and_centre():
    fast = scipy.signal.resample_poly(SAMPLES, 5, 4)[:, None]
    scipy.io.savemat("air.mat", {"Y": fast, "XDelta": 1 / 25e6, "InputCenter": 5180e6})
    capture("--input air.mat --output data")
    assert column(rows("data"), "frequency_hz", float) == [5180e6] * 4
    assert records("data")[0]["source"]["sample_rate_hz"] == 25e6


def test_no_damaged_mat_file_crashes():
    scipy.io.savemat("air.mat", {"x": SAMPLES[:300], "rx": {"fs": 20e6, "note": "lab"}})
    whole = Path("air.mat").read_bytes()
    refused = 0
    for place in (*range(128, 184, 8), *range(len(whole) - 256, len(whole), 8)):
        Path("air.mat").write_bytes(whole[:place] + b"\x7f" + whole[place + 1 :])
        try:
            capture("--input air.mat --output data")
        except SystemExit as stop:
            assert "error: air.mat: " in str(stop)
            refused += 1
    assert refused > 10


@pytest.fixture
def archive():
    with tarfile.open("air.sigmf", "w") as tar:
        for seed, name in enumerate("xy"):
            notes = [{"sample_start": 0, "label": f"radio {name}"}]
            write_sigmf(name, scene([A] * (2 + seed), seed=seed)[0], annotations=notes)
            for suffix in ("meta", "data"):
                tar.add(f"{name}.sigmf-{suffix}", f"lab/{name}.sigmf-{suffix}")


def test_each_recording_of_an_archive_keeps_its_own_label(archive):
    capture("--input air.sigmf --output data")
    assert frames_by_label() == {"radio x": 2, "radio y": 3}
    capture("--input air.sigmf/lab/x.sigmf-meta --output named --label {folder}-{file}")
    capture("--input air.sigmf --output named --label {folder}-{file}")
    assert frames_by_label("named") == {"lab-x": 2, "lab-y": 3}
    capture("--input air.sigmf/lab/y.sigmf-meta --output one")
    assert frames_by_label("one") == {"radio y": 3}
    with pytest.raises(SystemExit, match=r"holds 2 recordings; name one, such as air\.sigmf/lab/x"):
        monitor(["--input", "air.sigmf"])


def test_an_archive_that_is_cut_between_its_recordings_is_refused(archive):
    with tarfile.open("air.sigmf") as tar:
        second = tar.getmember("lab/y.sigmf-meta").offset
    os.truncate("air.sigmf", second + 100)
    with pytest.raises(SystemExit, match=f"air.sigmf: is damaged or cut short at byte {second:,}"):
        capture("--input air.sigmf --output data")


def test_an_annotation_without_a_count_ends_with_its_segment():
    segments = [{}, {"sample_start": int(STARTS[2]) - 300}]
    write_sigmf("air", SAMPLES, captures=segments, annotations=[{"sample_start": 0, "label": "x"}])
    capture("--input air.sigmf-meta --output data")
    assert frames_by_label() == {"x": 2, A: 1, B: 1}


@pytest.mark.parametrize("options", ["", "--channel 6"])
@pytest.mark.parametrize("stated", [{}, {"frequency": 2437e6}])
def test_edges_at_baseband_count_from_the_centre(stated, options):
    keys = ("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge", "label")
    spans = [(0, 9999, -10e6, 10e6, "ours"), (0, 9000, 5e6, 10e6, "beside")]
    notes = [dict(zip(keys, span, strict=True)) for span in spans]
    write_sigmf("air", SAMPLES, captures=[stated], annotations=notes)
    capture(f"--input air.sigmf-meta --output data {options}")
    assert frames_by_label() == {"ours": 4}


def test_a_label_may_hold_the_address(capsys):
    SAMPLES.tofile("air.cf32")
    options = f"--label {{file}}-{{address}} --mac {A} {B} --count 2 --bursts whole"
    capture(f"--input air.cf32 --output data {options}")
    assert "Fell short" not in capsys.readouterr().out
    capture("--input whole.sigmf-meta --output again")
    assert frames_by_label() == frames_by_label("again") == {f"air-{A}": 2, f"air-{B}": 2}
    with pytest.raises(SystemExit):
        capture("--input air.cf32 --output data --label dev-{mac}")
    assert "{mac} is not {address}" in capsys.readouterr().err


@pytest.mark.parametrize("detached", [False, True])
def test_other_tags_in_a_file_meta_sinks_file_break_no_frame(detached):
    places = [0, *(STARTS + 500).tolist()]
    tags = [gr.tag_utils.python_to_tag((place, pmt.intern("burst"), pmt.PMT_T)) for place in places]
    record_with_headers(SAMPLES, detached, tags)
    capture("--input air.dat --output data")
    assert column(rows("data"), "time_s", float) == pytest.approx(STARTS / 20e6)


@pytest.mark.parametrize("extra_bytes", [0, 70, 149])
def test_samples_that_no_header_describes_fail_the_run(extra_bytes):
    record_with_headers(SAMPLES, detached=True)
    os.truncate("air.dat.hdr", 3 * 150 + extra_bytes)
    rest = f"{8 * (len(SAMPLES) - 3000):,}"
    with pytest.raises(SystemExit, match=f"no whole header describes its last {rest} bytes"):
        capture("--input air.dat --output data")
    assert len(rows("data")) == 2


def test_silence_may_be_negative_zeros():
    silence = np.full(100_000, -0.0, np.float32)
    silence[::3] = 0
    np.r_[silence.view(np.complex64), SAMPLES].tofile("air.cf32")
    capture("--input air.cf32 --output data")
    assert len(rows("data")) == 4


def as_tar(data):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        member = tarfile.TarInfo("air.complex.1ch.float32")
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize("options", ["", "--format cf32"])
@pytest.mark.parametrize(
    ("name", "pack", "kind"),
    [
        ("air.cf32.gz", gzip.compress, "gzip"),
        ("air.sigmf.xz", lzma.compress, "xz"),
        ("air.iq.tar", as_tar, "iq.tar"),
        ("air.cs16", lambda data: b"RIFF\0\0\0\0WAVE" + data, "WAV"),
        ("air.cf32", lambda data: b"\x93NUMPY" + data, "NumPy"),
        ("air.tmp", lambda data: b"BLUEEEEIEEEI".ljust(512, b"\0") + data, "BLUE"),
    ],
)
def test_a_kind_that_is_not_read_is_named(name, pack, kind, options):
    Path(name).write_bytes(pack(SAMPLES.tobytes()))
    with pytest.raises(SystemExit, match=f"{name}: is .*{kind}"):
        capture(f"--input {name} --output data {options}")


def test_only_their_owner_can_read_payloads():
    SAMPLES.tofile("air.cf32")
    Path("air.pcap").touch(0o644)
    capture("--input air.cf32 --output data --pcap air.pcap --bursts whole")
    for name in ("air.pcap", "whole.sigmf-data"):
        assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600


def test_the_next_run_removes_the_drafts_of_a_killed_one():
    SAMPLES.tofile("air.cf32")
    process = start("--input - --output data --bursts whole")
    wait_until(lambda: records("data"))
    (draft,) = Path().glob(".whole.sigmf-data.*.draft")
    assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    process.kill()
    finish(process)
    Path(f"data/.capture_1.json.{process.pid}.draft").touch()
    capture("--input air.cf32 --output data --bursts whole")
    assert list(Path().rglob(".*")) == []


def test_a_running_programs_draft_stays():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        (draft := Path(f".out.txt.{other.pid}.draft")).touch()
        write_output(Path("out.txt"), None, b"text")
    assert draft.exists()


@pytest.mark.parametrize("suffix", [".cf32", ".wav", ".npy", ".mat", ".sigmf-meta"])
def test_file_names_need_not_be_utf_8(suffix):
    stems = [os.fsdecode(name) for name in (b"caf\xe9", b"caf\xe8")]
    for seed, stem in enumerate(stems):
        samples, _ = record_scene(f"{stem}.cf32", [A, B], seed=seed)
        scipy.io.wavfile.write(f"{stem}.wav", 20_000_000, samples.view("f4").reshape(-1, 2))
        np.save(f"{stem}.npy", samples)
        scipy.io.savemat(f"{stem}.mat", {"iq": samples})
        write_sigmf(stem, samples)
    names = " ".join(stem + suffix for stem in stems)
    capture(f"--input {names} --output {stems[0]} --label {{file}} --frame-log log.csv --bursts b")
    assert frames_by_label(stems[0]) == {r"caf\xe9": 2, r"caf\xe8": 2}
    assert len(set(column(table("log.csv"), "input", str))) == 2
    write_features([stems[0]], Path(f"{stems[0]}.parquet"), "paper")
    assert frames_by_label(f"{stems[0]}.parquet") == frames_by_label(stems[0])
