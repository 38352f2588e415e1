from pathlib import Path

import pandas as pd
import pytest

import rffi
from fleets import accuracy, share
from rffi.cli.classify import main
from rffi.simulate import Campaign, write_dataset


@pytest.fixture(autouse=True)
def folders(fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset("first", Campaign(fleet, 40, devices=[0, 1, 2]), jobs=1)
    write_dataset("moved", Campaign(fleet, 22, place=1, devices=[0, 3], impostors={2: 1}), jobs=1)


def run(line):
    main(line.split())


def verdicts(fleet, device):
    return pd.read_csv("out.csv").loc[lambda rows: rows["mac_address"] == fleet.address(device)]


def test_train_predict_and_add_a_device(fleet, capsys):
    run("train first --output models/fleet --false-rejection 0.02")
    run("predict models/fleet moved --frames 4 --output out.csv")
    assert list(pd.read_csv("out.csv"))[:4] == ["mac_address", "best_match", "score", "verdict"]
    assert list(verdicts(fleet, 0)["verdict"]) == ["match"] * 5
    assert list(verdicts(fleet, 1)["best_match"]) == [fleet.address(2)] * 5
    assert share(verdicts(fleet, 1), "mismatch") == share(verdicts(fleet, 3), "unknown") == 1
    printed = capsys.readouterr().out
    assert "Left out: 6 frames" in printed
    assert printed.count("ALERT") == 1
    assert (
        f"{fleet.address(1)} is being used by the radio enrolled as {fleet.address(2)}" in printed
    )

    write_dataset("new", Campaign(fleet, 40, devices=[3]), jobs=1)
    Path("first").rename("gone")
    run("train new --add-to models/fleet --output models/fleet")
    run("predict models/fleet moved --frames 4 --output out.csv")
    assert share(verdicts(fleet, 0), "match") == share(verdicts(fleet, 3), "match") == 1
    assert rffi.load_model("models/fleet").settings.false_rejection == 0.02


def test_published_rows_leave_unknown_times_empty(outside_data):
    run(f"train {outside_data / 'smorffi'} --output model")
    run(f"predict model {outside_data / 'smorffi'} --output out.csv")
    assert accuracy(pd.read_csv("out.csv")) == 1
    assert Path("out.csv").read_text().splitlines()[1].split(",")[4:6] == ["", ""]


def test_stored_features_of_another_version_are_refused():
    run("train first --output model")
    run("features moved --output features.parquet")
    table = pd.read_parquet("features.parquet").drop(columns="preamble")
    table.to_parquet("bare.parquet")
    run("predict model bare.parquet --output out.csv")
    table.assign(feature_set="hardware/0").to_parquet("bare.parquet")
    with pytest.raises(SystemExit, match=r"bare\.parquet"):
        run("predict model bare.parquet --output out.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train first --output notes.txt", "notes.txt: exists and is not a model"),
        ("predict model moved --output model", "model: exists and is not a file of predictions"),
        ("train first --output moved", "moved: cannot be written"),
        ("train first --output new --false-rejection 5", "such as 0.05 for 5%"),
        ("train moved --output new --add-to model", "other hardware.*model MODEL --remove"),
        (
            "train first --output new --add-to model --features paper",
            "hardware features, not paper",
        ),
        ("train missing --output new", "missing: no such"),
        ("predict missing moved --output out.csv", "missing: cannot read the model"),
        ("predict moved model --output out.csv", "moved: cannot read the model"),
        ("predict model moved --output out.csv --frames 2000000000", "no address has"),
    ],
)
def test_mistakes_get_a_message_and_cost_nothing(line, message):
    run("train first --output model")
    Path("notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    with pytest.raises(SystemExit, match=message):
        run(line)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
