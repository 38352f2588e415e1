"""The example flowgraphs, compiled by grcc and run as Companion would run them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from captures import capture, device_files, finish, row_count, start, table, without_ids
from rffi.cli import classify, simulate

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    subprocess.run(["grcc", "--output", folder, *EXAMPLES], check=True)
    return folder


def test_every_example_compiles(compiled):
    assert sorted(path.stem for path in compiled.glob("*.py")) == [path.stem for path in EXAMPLES]
    assert "type=b200" in (compiled / "capture_usrp.py").read_text()


def test_the_recording_example_writes_what_the_command_does(compiled):
    simulate.main(["recording", "air.cf32", "--devices", "3", "--frames", "10"])
    status, printed = finish(start("", [sys.executable, compiled / "capture_recording.py"]))
    assert status == 0, printed
    capture("--input air.cf32 --output command")
    assert row_count("dataset") == len(table("frames.csv")) == 30
    assert without_ids(device_files("dataset")) == without_ids(device_files("command"))


@pytest.fixture
def impostor():
    """The address that a stranger uses in air.cf32, which lab.model should catch."""
    simulate.main(["dataset", "enrol", "--devices", "3", "--jobs", "1"])
    classify.main(["train", "enrol", "--output", "lab.model"])
    simulate.main(
        ["recording", "air.cf32", "--devices", "3", "--frames", "40", "--impostor", "4:2"]
    )
    return "02:00:00:00:00:02"


def test_the_live_example_catches_an_impostor(compiled, impostor):
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    process = start("", [sys.executable, compiled / "identify_live.py"], env=environment)
    alert = next(line for line in process.stdout if line.startswith(b'{"alert"'))
    process.send_signal(signal.SIGTERM)
    status, printed = finish(process)
    assert impostor in alert.decode()
    assert status == 0, printed


def test_so_does_the_command(impostor, capsys):
    capture("--input air.cf32 --output data --model lab.model --frames 4")
    assert len(table("data/verdicts.csv")) == 40
    assert impostor in Path("data/alerts.jsonl").read_text()
    assert "Verdicts: " in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"error: air\.cf32: "):
        capture("--input air.cf32 --output other --model air.cf32")
    assert not Path("other").exists()
