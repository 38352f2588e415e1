"""Several recordings in one run, and devices that are named by a label."""

import json
import os
import signal
from pathlib import Path

import pytest

import rffi
from captures import (
    A,
    B,
    C,
    capture,
    column,
    device_files,
    finish,
    record_scene,
    records,
    row_count,
    rows,
    scene,
    start,
    table,
    wait_until,
    write_sigmf,
)

ALL = "--input x.cf32 y.cf32 z.cf32 --output data"


@pytest.fixture
def three():
    """Three transmitters that share one address."""
    for seed, name in enumerate("xyz"):
        record_scene(f"{name}.cf32", [A] * (3 + seed), seed=seed)


def frames_by_label(folder):
    return rffi.load_dataset(folder).table["label"].value_counts().to_dict()


def test_each_file_is_a_device_and_a_capture(three):
    capture(f"{ALL} --label {{file}} --receiver roof --channel 11")
    assert frames_by_label("data") == {"x": 3, "y": 4, "z": 5}
    facts = ("label", "Device Number", "MAC_address", "receiver", "frequency_hz")
    found = {tuple(row[name] for name in facts) for row in rows("data")}
    assert {(*fact[:4], float(fact[4])) for fact in found} == {
        (label, number, A, "roof", 2462e6) for label, number in ("x1", "y2", "z3")
    }
    assert len(set(column(rows("data"), "capture_id", str))) == len(records("data")) == 3


@pytest.mark.parametrize("label", ["=1+1", "../up", "007", "radio ü {0}"])
def test_a_label_stays_text(label):
    record_scene("air.cf32", [A, B, C])
    capture(["--input", "air.cf32", "--output", "data", "--label", label, "--mac", A, B])
    assert frames_by_label("data") == {label: 2}
    assert sorted(path.name for path in Path().iterdir()) == ["air.cf32", "data"]


def test_a_rerun_reads_only_what_is_new_changed_or_missing(three, capsys):
    def read(options=""):
        before = len(records("data"))
        capture(f"{ALL} --label {{file}} {options}")
        return sorted(record["source"]["path"][0] for record in records("data")[before:])

    assert read("--duration 1e-4") == read() == ["x", "y", "z"]
    whole = device_files("data")
    assert read() == []
    assert "3 skipped" in capsys.readouterr().out
    Path("data/y_pre.csv").unlink()
    os.truncate("data/z_pre.csv", len(whole["z_pre.csv"]) - 500)
    assert read() == ["y", "z"]
    assert row_count("data") == 12 and device_files("data")["z_pre.csv"] == whole["z_pre.csv"]
    record_scene("x.cf32", [A] * 3, seed=9)
    assert read() == ["x"]
    assert row_count("data") == 15


def test_a_bad_recording_fails_the_run_but_not_the_others(three, capsys):
    Path("x.cf32").write_text("no samples\n" * 500)
    os.truncate("y.cf32", Path("y.cf32").stat().st_size - 3)
    with pytest.raises(SystemExit, match="2 of 3 recordings failed"):
        capture(ALL)
    assert row_count("data") == 9
    printed = capsys.readouterr().err
    assert "x.cf32: holds text" in printed and "y.cf32: is truncated" in printed
    with pytest.raises(SystemExit, match=r"typo\.cf32: No such file"):
        capture("--input z.cf32 typo.cf32 --output other")
    assert not Path("other").exists()


def test_one_log_holds_the_recordings_in_their_order(three):
    capture(f"{ALL} --frame-log log.csv --count 5")
    assert column(table("log.csv"), "input", str) == [f"{name}.cf32" for name in "xxxyyyyzzzzz"]
    assert [record["rows"]["added"] for record in records("data")] == [3, 2, 0]


def test_recordings_are_read_at_once_and_a_signal_ends_them_all():
    for name in "ab":
        os.mkfifo(name)
    process = start("--input a b --output data --jobs 2")
    with Path("b").open("wb", 0) as b, Path("a").open("wb", 0) as a:
        for seed, (pipe, address) in enumerate([(b, B), (a, A)]):
            pipe.write(scene([address], seed=seed, gap_samples=2000)[0].tobytes())
            wait_until(lambda seed=seed: row_count("data") > seed)
        process.send_signal(signal.SIGTERM)
        assert finish(process)[0] == 0
    assert [record["status"] for record in records("data")] == ["interrupted"] * 2


def test_sigmfs_own_labels_name_the_devices():
    samples, starts = scene([A, A, A, B])
    spans = [(0, starts[2], "desk"), (starts[1] + 40, 500, "phone")]
    keys = ("core:sample_start", "core:sample_count", "core:label")
    notes = [dict(zip(keys, (int(a), int(n), label), strict=True)) for a, n, label in spans]
    write_sigmf("air", samples, annotations=notes)
    capture("--input air.sigmf-data air.sigmf-meta --output data --annotate")
    assert column(rows("data"), "label", str) == ["desk", "phone", "", ""]
    assert len(json.loads(Path("air.sigmf-meta").read_text())["annotations"]) == 6
    for label, expected in [("{address}", [""] * 4), ("mine", ["mine"] * 4)]:
        capture(f"--input air.sigmf-meta --output {label} --label {label}")
        assert column(rows(label), "label", str) == expected


def test_a_simulated_recording_stays_marked():
    from rffi.cli.simulate import main as simulate

    simulate(["recording", "made.cs16", "--devices", "2", "--frames", "3"])
    Path("made.cs16").rename("renamed.sc16")
    capture("--input renamed.sc16 --output data --label lab")
    assert {name[:10] for name in column(rows("data"), "capture_id", str)} == {"simulated-"}
