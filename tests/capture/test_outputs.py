"""The frame log, the pcap file and the closing summary."""

import json
import os
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import bursts
from air import line_up, modulate, mpdu, noise, noisy, shifted
from captures import (
    A,
    B,
    capture,
    column,
    finish,
    integers,
    preamble,
    record_scene,
    records,
    row_count,
    rows,
    scene,
    start,
    table,
    wait_until,
)
from rffi.simulate.mac import a_mpdu
from rffi.simulate.transmitter import ht_frame, legacy_frame


def record_bursts(parts, rng):
    samples, starts = line_up(parts, 3000)
    (noisy(rng, shifted(samples, 40e3), 30) / 8).tofile("air.cf32")
    return starts


def mixed_traffic():
    rng = np.random.default_rng(0)
    psdus = [mpdu(rng, 100, A), mpdu(rng, 14), mpdu(rng, 60, B), mpdu(rng, 70, B)]
    corrupt = bytes([psdus[0][0] ^ 0x10]) + psdus[0][1:]
    parts = [
        legacy_frame(psdus[0], 36),
        legacy_frame(psdus[1], 6),
        ht_frame(a_mpdu(psdus[2:]), 3, aggregated=True),
        legacy_frame(corrupt, 6),
        bursts.vht(rng, mcs=9),
    ]
    return psdus, record_bursts(parts, rng)


def tshark(path, *arguments):
    command = ["tshark", "-r", path, "-o", "wlan.check_checksum:TRUE", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_frame_that_began_before_the_recording_has_no_negative_time_or_annotation():
    samples, starts = scene([A, B])
    samples[starts[0] + 10 :].tofile("late.cf32")
    capture("--input late.cf32 --output data --pcap air.pcap --annotate")
    assert row_count("data") == 2
    times_s = tshark("air.pcap", "-T", "fields", "-e", "frame.time_epoch").split()
    assert float(times_s[0]) == 0 < float(times_s[1]) < 1e-3
    annotations = json.loads(Path("late.cf32.sigmf-meta").read_text())["annotations"]
    assert [annotation["core:label"] for annotation in annotations] == [B]


def test_the_frame_log_has_a_row_for_each_mpdu_or_empty_burst():
    psdus, starts = mixed_traffic()
    capture(f"--input air.cf32 --output data --frame-log log.csv --mac {B}")
    log = table("log.csv")
    assert column(log, "sample_index") == starts[[0, 1, 2, 2, 3, 4]].tolist()
    assert column(log, "format", str) == ["legacy", "legacy", "ht", "ht", "legacy", "vht"]
    assert column(log, "rate_mbps", float)[:5] == [36, 6, 26, 26, 6]
    assert column(log, "length")[:5] == [100, 14, 60, 70, 100]
    assert column(log, "fcs_ok") == [1, 1, 1, 1, 0, 0]
    assert column(log, "fcs", str)[:4] == [f"{zlib.crc32(psdu[:-4]):08x}" for psdu in psdus]
    assert column(log, "mac_address", str) == [A, "", B, B, "", ""]
    assert column(log, "cfo_hz", float) == pytest.approx([40e3] * 6, abs=2e3)
    assert column(log, "snr_db", float) == pytest.approx([30] * 6, abs=2)
    assert column(rows("data"), "sample_index") == [starts[2]]


def test_payloads_reach_the_disk_only_in_the_pcap_file():
    psdus, _ = mixed_traffic()
    capture("--input air.cf32 --output data --frame-log data/log.csv --pcap air.pcap")
    secret = psdus[0][50:58]
    assert secret in Path("air.pcap").read_bytes()
    for path in Path("data").iterdir():
        assert secret not in path.read_bytes()
        assert secret.hex() not in path.read_text()


def test_stock_tshark_dissects_the_pcap_file():
    _, starts = mixed_traffic()
    capture("--input air.cf32 --channel 11 --output data --pcap air.pcap")
    fields = "wlan.ta wlan_radio.data_rate wlan.fcs.status rftap.nomfreq rftap.freqofs rftap.power"
    fields += " rftap.snr rftap.time frame.time_epoch _ws.malformed"
    lines = tshark("air.pcap", "-Tfields", *(f"-e{name}" for name in fields.split())).splitlines()
    address, *numbers, malformed = zip(*(line.split("\t") for line in lines), strict=True)
    rate, fcs, frequency, offset, power, snr, time_s, arrival_s = np.array(numbers, float)
    assert address == (A, "", B, B)
    assert malformed == ("",) * 4
    assert (rate.tolist(), set(fcs), set(frequency)) == ([36, 6, 26, 26], {1}, {2462e6})
    assert offset == pytest.approx(40e3, abs=2e3)
    assert power == pytest.approx(-18, abs=1)
    assert snr == pytest.approx(30, abs=2)
    assert time_s == pytest.approx(starts[[0, 1, 2, 2]] / 20e6, abs=1e-9)
    assert arrival_s == pytest.approx(time_s, abs=1e-9)
    assert preamble(rows("data")[0]).tobytes() in Path("air.pcap").read_bytes()


@pytest.mark.parametrize("tuning", ["", "--channel 36"])
def test_tshark_knows_802_11ac(tuning):
    rng = np.random.default_rng(0)
    record_bursts([modulate(mpdu(rng, 5000, A), mode, rng) for mode in ("vht4-short", "vht3")], rng)
    capture(f"--input air.cf32 --output data --pcap air.pcap {tuning}")
    fields = [
        "-ewlan.ta",
        "-ewlan.fcs.status",
        "-ewlan_radio.11ac.mcs",
        "-ewlan_radio.11ac.short_gi",
    ]
    assert tshark("air.pcap", "-Tfields", *fields).split() == [A, "1", "4", "1", A, "1", "3", "0"]
    assert column(rows("data"), "format", str) == ["vht"] * 2


def test_tshark_reads_a_named_pipe():
    record_scene("air.cf32", [A, B] * 100)
    os.mkfifo("pipe")
    process = start("--input air.cf32 --output data --pcap pipe")
    assert tshark("pipe", "-Tfields", "-ewlan.ta").split() == [A, B] * 100
    assert finish(process)[0] == 0


def test_the_capture_outlives_the_pipes_reader():
    record_scene("air.cf32", [A] * 200)
    os.mkfifo("pipe")
    process = start("--input air.cf32 --output data --pcap pipe")
    with Path("pipe").open("rb") as pipe:
        pipe.read(100)
    status, printed = finish(process)
    assert (status, row_count("data")) == (0, 200)
    assert "The reader of pipe has gone" in printed


def test_a_signal_ends_a_capture_whose_reader_is_stuck():
    record_scene("air.cf32", [A] * 200)
    os.mkfifo("pipe")
    process = start("--input air.cf32 --output data --pcap pipe")
    with Path("pipe").open("rb"):
        wait_until(lambda: row_count("data"))
        process.send_signal(signal.SIGINT)
        status, printed = finish(process)
    assert status == 0
    assert "has stopped reading" in printed


@pytest.mark.parametrize("option", ["--frame-log", "--pcap"])
def test_no_file_is_destroyed(option):
    record_scene("air.cf32", [A, B])
    capture(f"--input air.cf32 --output data {option} out.x")
    first = Path("out.x").read_bytes()
    capture(f"--input air.cf32 --output data {option} out.x --duration 1e-4")
    capture(f"--input air.cf32 --output data {option} out.x")
    assert Path("out.1.x").read_bytes() == Path("out.x").read_bytes() == first
    assert Path("out.2.x").read_bytes() != first

    Path("notes.txt").write_text("mine")
    os.link("air.cf32", "linked")
    for path in map(Path, ("notes.txt", "air.cf32", "linked", "data/24_d7_eb_00_00_0a_pre.csv")):
        before = path.read_bytes()
        with pytest.raises(SystemExit, match=f"error: {path}: "):
            capture(f"--input air.cf32 --output data {option} {path}")
        assert path.read_bytes() == before


def without_long_field(rng):
    return bursts.join(legacy_frame(mpdu(rng, 50), 6)[:160], np.zeros(100))


@pytest.mark.parametrize(
    ("make_burst", "expected"),
    [
        (
            lambda rng: noise(rng, 1000, 60),
            "Lost at detection: no 802.11 preamble was found. Check --channel",
        ),
        (without_long_field, "Lost at synchronisation"),
        (lambda rng: bursts.with_signal(rng, symbols=5, flip=[17]), "most bursts were bad_signal"),
        (lambda rng: legacy_frame(rng.bytes(50), 6), "most bursts were bad_fcs"),
        (bursts.ht_two_streams, "several streams, not decoded). Set the transmitter"),
        (bursts.he, "802.11ax"),
        (lambda rng: legacy_frame(mpdu(rng, 14), 6), "Lost at labelling"),
        (lambda rng: legacy_frame(mpdu(rng, 50, B), 6), f"from a listed device. Heard: {B}."),
    ],
)
def test_an_empty_run_says_where_the_frames_were_lost(make_burst, expected, capsys):
    rng = np.random.default_rng(0)
    record_bursts([make_burst(rng) for _ in range(3)], rng)
    capture(f"--input air.cf32 --output data --mac {A}")
    assert expected in " ".join(capsys.readouterr().out.partition("Nothing was")[2].split())


@pytest.mark.parametrize(
    ("name", "level", "clipped"),
    [("cs16", 1.2, 5), ("cs16", 0.3, 0), ("limited.cf32", 1.2, 5), ("cf32", 1.2, 0)],
)
def test_clipping_is_reported_with_advice(name, level, clipped, capsys):
    samples, _ = scene([A] * 5, level=level)
    samples.tofile("air.cf32")
    samples.view(np.float32).clip(-1, 1).tofile("air.limited.cf32")
    integers(samples, np.int16).tofile("air.cs16")
    capture(f"--input air.{name} --output data")
    assert records("data")[0]["clipped_frames"] == clipped
    advice = "5 clipped the receiver reached its limit: lower the gain"
    assert (advice in " ".join(capsys.readouterr().out.split())) == bool(clipped)


def test_a_large_roster_with_any_names_is_summed_up_briefly_on_an_ascii_terminal():
    record_scene("air.cf32", [A])
    silent = "".join(f"02:00:00:00:01:{n:02x},other\n" for n in range(200))
    Path("roster.csv").write_text(f"address,name\n{A},Büro\n{silent}", "utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    process = start("--input air.cf32 --output data --devices roster.csv", env=environment)
    status, printed = finish(process)
    assert status == 0
    assert "B\\xfcro" in printed and "and 180 more" in printed
    assert len(printed.splitlines()) < 30


@pytest.mark.parametrize("from_the_start", [False, True])
def test_closed_standard_streams_end_no_capture(from_the_start):
    record_scene("air.cf32", [A, B])
    capture("--input air.cf32 --output first --frame-log log.csv")  # Setting it aside is told.
    closing = (lambda: os.closerange(1, 3)) if from_the_start else None
    process = start("--input - --output data --frame-log log.csv", preexec_fn=closing)
    process.stdout.close()
    process.stderr.close()
    process.stdin.write(Path("air.cf32").read_bytes())
    process.stdin.close()
    assert process.wait(60) == 0
    assert (row_count("data"), len(table("log.csv"))) == (2, 2)


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("lacking", "advice"),
    [
        ("gnuradio.gr", "capturing needs GNU Radio 3.10"),
        ("gnuradio.rffi.rffi_python", "gr-rffi was installed without its GNU Radio blocks"),
    ],
)
def test_without_gnu_radio_help_works_and_the_lack_is_explained(lacking, advice):
    hidden = f"import sys; sys.modules[{lacking!r}] = sys.modules['numpy'] = None\n"
    hidden += "from gnuradio.rffi.cli.capture import main\n"
    status, printed = run_python(hidden + "main(['--help'])")
    assert status == 0
    assert "--each-device CMD" in printed
    status, printed = run_python(hidden + "main('--input a.cf32 --output data'.split())")
    assert status == 1
    assert printed.startswith(f"rffi_capture: error: {advice}")


def test_a_plain_capture_imports_no_heavy_library():
    record_scene("air.cf32", [A])
    _, printed = run_python(
        "import sys; from gnuradio.rffi.cli.capture import main\n"
        "main('--input air.cf32 --output data'.split())\n"
        "print({'pandas', 'sklearn', 'scipy', 'matplotlib', 'rich', 'sigmf'} & set(sys.modules))"
    )
    assert printed.endswith("\nset()\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "--count 0",
        "--duration nan",
        "--channel 15",
        "--mac 24:d7",
        "--each-device true",
        "--frames 4",
    ],
)
def test_senseless_options_are_refused(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        capture(f"--input air.cf32 --output data {arguments}")
    assert arguments.split()[0] in capsys.readouterr().err.partition("error")[2]
