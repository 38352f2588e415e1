import json
from types import SimpleNamespace

import pytest

import rffi
from captures import capture
from gnuradio.rffi.cli.monitor import main
from rffi.simulate import Campaign, Fleet, Traffic, write_recording


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def network():
    """Devices 0 to 7 are enrolled in `network_model`, by their first addresses."""
    return Fleet(12, seed=5)


@pytest.fixture(scope="session")
def network_model(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    traffic = Traffic(["2", "12"], 60, frame_types=["data", "beacon"])
    write_recording(folder / "air.cf32", Campaign(network, 30, devices=range(8)), traffic)
    capture(f"--input {folder}/air.cf32 --channel 6 --output {folder}/data")
    rffi.save_model(rffi.train(rffi.load_dataset(folder / "data")), folder / "lab.model")
    return folder / "lab.model"


@pytest.fixture
def monitor(capfd):
    """Runs the command. All that it puts on standard output has to be JSON lines."""

    def run(*arguments):
        capfd.readouterr()
        main([str(argument) for argument in arguments])
        output, log = capfd.readouterr()
        return SimpleNamespace(lines=list(map(json.loads, output.splitlines())), log=log)

    return run
