"""Nothing is lost, repeated or overwritten, whatever happened to the run before."""

import json
import os
import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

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
    wait_until,
    without_ids,
)
from endurance import kill_repeatedly
from rffi.address import format_address

FILE_OF_A = Path("data/24_d7_eb_00_00_0a_pre.csv")
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def whole():
    """What one undisturbed run makes of air.cf32."""
    record_scene("air.cf32", [A, B, A, C] * 10)
    capture("--input air.cf32 --output whole")
    assert row_count("whole") == 40
    return device_files("whole")


def test_a_replay_adds_nothing(whole, capsys):
    shutil.copy("air.cf32", "renamed.fc32")
    Path("later_part.cf32").write_bytes(Path("air.cf32").read_bytes()[8 * 5003 :])
    for name in ("air.cf32", "renamed.fc32", "later_part.cf32"):
        capture(f"--input {name} --output whole")
    assert finish(start("--input - --output whole"), Path("air.cf32").read_bytes())[0] == 0
    assert device_files("whole") == whole
    assert "The folder holds these frames already" in capsys.readouterr().out
    assert len(records("whole")) == 5


@pytest.mark.parametrize("first_run", ["--duration 0.0005", "--count 3", f"--mac {A} --count 7"])
def test_a_replay_continues_where_the_last_stopped(whole, first_run):
    capture(f"--input air.cf32 --output data {first_run}")
    assert 0 < row_count("data") < 40
    capture("--input air.cf32 --output data")
    assert device_files("data") == whole


def test_replays_for_other_addresses_are_one_capture(whole):
    for address in (C, B, A):
        capture(f"--input air.cf32 --output data --mac {address}")
    for name in ("sample_index", "capture_id"):
        assert column(rows("data"), name, str) == column(rows("whole"), name, str)


def test_another_recording_under_the_same_name_is_another_capture(whole):
    record_scene("air.cf32", [A, B, A, C] * 10, seed=1)
    capture("--input air.cf32 --output whole")
    assert row_count("whole") == 80
    ids = {record["capture_id"] for record in records("whole")}
    assert set(column(rows("whole"), "capture_id", str)) == ids
    assert len(ids) == 2


def test_a_recording_that_repeats_itself_keeps_every_frame():
    samples, _ = scene([A, B])
    for repeats in (3, 3, 5):
        np.tile(samples, repeats).tofile("air.cf32")
        capture("--input air.cf32 --output data")
        indices = column(rows("data"), "sample_index")
        assert len(set(indices)) == len(indices) == 2 * repeats


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(0, 1) | st.integers(1, 400) | st.integers(-20, -1), min_size=3, max_size=3)
)
def test_files_cut_anywhere_are_mended_and_completed(whole, cuts):
    shutil.rmtree("data", ignore_errors=True)
    Path("data").mkdir()
    for (name, data), cut in zip(whole.items(), cuts, strict=True):
        Path("data", name).write_bytes(
            data[: cut if isinstance(cut, int) else int(cut * len(data))]
        )
    Path("roster.csv").write_text(f"number,address\n1,{A}\n2,{B}\n3,{C}\n")
    capture("--input air.cf32 --output data --devices roster.csv")
    assert device_files("data") == whole


def test_a_whole_last_row_without_its_line_end_is_kept(whole):
    shutil.copytree("whole", "data")
    os.truncate(FILE_OF_A, FILE_OF_A.stat().st_size - 1)
    record_scene("other.cf32", [B], seed=1)
    capture("--input other.cf32 --output data")
    assert FILE_OF_A.read_bytes() == whole[FILE_OF_A.name]


def test_kills_at_random_moments():
    assert kill_repeatedly(Path(), kills=4, frames=3000) > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_drains_and_closes_everything(whole, number):
    process = start("--input - --output data")
    wait_until(lambda: records("data"))
    process.stdin.write(Path("air.cf32").read_bytes() + b"cut")
    process.stdin.flush()
    process.send_signal(number)
    assert process.wait(30) == 0
    assert "Rows added: 40" in finish(process)[1]
    assert without_ids(device_files("data")) == without_ids(whole)
    assert records("data")[0]["status"] == "interrupted"


def test_rows_reach_the_disk_while_the_input_pauses_and_the_folder_is_locked(whole):
    process = start("--input - --output data")
    process.stdin.write(Path("air.cf32").read_bytes() + bytes(8000))
    process.stdin.flush()
    wait_until(lambda: row_count("data") == 40)
    with pytest.raises(SystemExit, match="data: in use by another capture"):
        capture("--input air.cf32 --output data")
    process.kill()
    finish(process)
    assert without_ids(device_files("data")) == without_ids(whole)
    assert [record["status"] for record in records("data")] == ["running"]
    capture("--input air.cf32 --output data")


def test_a_full_disk_ends_the_run_and_the_next_one_continues():
    record_scene("air.cf32", [A, B] * 1100, rate_mbps=54, gap_samples=50)
    capture("--input air.cf32 --output whole")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))

    status, printed = finish(start("--input air.cf32 --output data", preexec_fn=limit_file_size))
    assert status == 1
    assert f"error: {FILE_OF_A}: cannot write: File too large" in printed
    assert FILE_OF_A.read_bytes().endswith(b"\n")
    assert records("data")[0]["status"] == "failed"
    capture("--input air.cf32 --output data")
    assert device_files("data") == device_files("whole")


def test_a_file_with_other_columns_is_left_alone(whole):
    Path("data").mkdir()
    published = f'Device Number,MAC_address,preamble\n1,{A},"[1+1j\n 2+2j'
    FILE_OF_A.write_text(published)
    with pytest.raises(SystemExit, match=f"{FILE_OF_A}: its columns are not a capture's"):
        capture("--input air.cf32 --output data")
    assert [path.read_text() for path in Path("data").iterdir()] == [published]


@pytest.mark.parametrize("folder", ["air.cf32", "air.cf32/data", "/proc/data"])
def test_an_unwritable_folder(whole, folder):
    with pytest.raises(SystemExit, match=f"error: {folder}: (cannot write|is a file)"):
        capture(f"--input air.cf32 --output {folder}")


def test_many_addresses_need_no_more_file_handles():
    addresses = [format_address(0x020000000000 + 7919 * n) for n in range(1500)]
    record_scene("air.cf32", addresses, rate_mbps=54, gap_samples=50)

    def limit_handles():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    status, printed = finish(start("--input air.cf32 --output data", preexec_fn=limit_handles))
    assert status == 0, printed
    assert len(printed.splitlines()) < 40
    assert column(rows("data"), "MAC_address", str) == addresses
    assert column(rows("data"), "Device Number") == list(range(1, 1501))


def test_a_folder_of_format_1_is_still_read_and_continued():
    shutil.copytree(STORED, "data")
    record_scene("air.cf32", [A, A], seed=9)
    capture("--input air.cf32 --output data --count 2")
    assert len(rffi.load_dataset("data").preambles) == 2
    stored = json.loads(next(STORED.glob("*.json")).read_text())
    assert stored["format_version"] == 1
    assert stored.keys() <= records("data")[-1].keys()
