from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rffi
from captures import capture
from rffi.cli.classify import main as classify
from rffi.simulate import FIELD_TRAFFIC, Campaign, Fleet, Role, write_dataset, write_recording


def pairwise_f1(found, true):
    def pairs(*keys):
        sizes = pd.Series(0, range(len(true))).groupby([np.asarray(k) for k in keys]).size()
        return (sizes * (sizes - 1)).sum()

    return 2 * pairs(found, true) / (pairs(found) + pairs(true))


def grouped(campaign):
    write_recording("air.cf32", campaign, FIELD_TRAFFIC, truth_path="truth.csv")
    capture("--input air.cf32 --channel 6 --output data")
    classify(["group", "data", "--output", "groups.csv"])
    found, truth = pd.read_csv("groups.csv"), pd.read_csv("truth.csv")
    assert list(found) == ["mac_address", "radio"] and found["mac_address"].is_unique
    return found.merge(truth[["mac_address", "device_number"]].drop_duplicates())


def test_five_addresses_on_each_of_thirty_radios():
    found = grouped(Campaign(Fleet(30, seed=41, addresses_per_radio=5), 15))
    assert len(found) == 150
    assert pairwise_f1(found["radio"], found["device_number"]) >= 0.95


def test_a_flood_of_forged_sources_is_one_radio():
    found = grouped(Campaign(Fleet(9, seed=42), 4, roles={8: Role.flood(300)}))
    assert found["radio"].nunique() == 9
    assert pairwise_f1(found["radio"], found["device_number"]) == 1


def test_real_radios_are_kept_apart_and_mostly_together(outside_data):
    """Every three frames of a real radio get an address of their own."""
    recordings = sorted((outside_data / "radios").glob("*.cs16"))
    recordings += sorted((outside_data / "openofdm").glob("*.cs16"))
    capture(["--input", *map(str, recordings), "--output", "data", "--jobs", "1"])
    dataset = rffi.load_dataset("data").in_time_order()
    table = dataset.table
    true = table["mac_address"].copy()
    threes = table.groupby(["mac_address", "capture_id"]).cumcount() // 3
    table["mac_address"] += "/" + table["capture_id"] + "#" + threes.astype(str)
    found = rffi.group_addresses(dataset)
    radios = found["mac_address"].str.partition("/")[0]
    assert radios.nunique() == true.nunique() >= 5
    assert (radios.groupby(found["radio"]).nunique() == 1).all()
    assert pairwise_f1(found["radio"], radios) >= 0.75  # by cable and by air, on other days
    in_capture = found["mac_address"].str.partition("#")[0]
    assert pairwise_f1(in_capture + found["radio"].astype(str), in_capture) >= 0.95


@pytest.fixture
def model():
    write_dataset("enrol", Campaign(Fleet(3), 20))
    rffi.save_model(rffi.train(rffi.load_dataset("enrol")), "lab.model")
    return Path("lab.model")


def test_group_takes_preambles_alone_and_replaces_only_its_own_files(model):
    for _ in range(2):
        classify(["group", "enrol", "--output", "groups.csv"])
    assert pd.read_csv("groups.csv")["radio"].tolist() == [1, 2, 3]
    with pytest.raises(SystemExit, match="not replaced"):
        classify(["group", "enrol", "--output", str(model)])


def test_a_model_is_listed_and_edited(model, capsys):
    stored = model.read_bytes()
    classify(["model", "lab.model"])
    listing = capsys.readouterr().out
    assert all(word in listing for word in ("02:00:00:00:00:03", "simulated", "2437", "crystal"))
    with pytest.raises(SystemExit, match=r"lab\.model: the model has no device called 'attic'"):
        classify(["model", "lab.model", "--remove", "020000000001", "--rename", "attic", "hall"])
    assert model.read_bytes() == stored

    classify(["model", "lab.model", "--remove", "02-00-00-00-00-01"])
    classify(["model", "lab.model", "--rename", "02:00:00:00:00:02", "[red]hall\x1b"])
    assert list(rffi.load_model(model).labels) == ["02:00:00:00:00:03", "[red]hall\x1b"]
    classify(["model", "lab.model"])
    printed = capsys.readouterr().out
    assert printed.count("[red]hall\\x1b") == 2 and "\x1b" not in printed
