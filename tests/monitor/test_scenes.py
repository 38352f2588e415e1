"""The outside scenes of attacks on an office, and of innocents who look like them."""

import json
from pathlib import Path

import pytest

import rffi
from captures import capture
from rffi.cli.classify import main as classify
from rffi.dataset.roster import read_roster
from rffi.monitoring.replay import replay

SPOOFED, TWIN = "spoofed_address", "evil_twin"
SCENES = {
    "paced-deauth": [SPOOFED],
    "clone-owner-silent": [SPOOFED],
    "clone-other-channel": [SPOOFED],
    "channel-switch": [SPOOFED],
    "perfect-copy": [SPOOFED],
    "second-attacker": [SPOOFED, SPOOFED],
    "twin-same-model": [TWIN],
    "twin-owner-unheard": [TWIN],
    "twin-on-a-client": [TWIN],
    "twin-look-alike": [TWIN],
    "twin-multiple-bssid": [TWIN],
    "copy-without-security": [TWIN],
    "dirty-preambles": ["unverifiable"],
    **{name: [] for name in ("wifi-direct", "partner", "new-channel", "walking", "two-antennas")},
}


@pytest.fixture(scope="module")
def scenes(outside_data):
    return outside_data / "attacks"


@pytest.fixture(scope="module")
def office(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    capture(f"--input {scenes}/enrol.sigmf-meta --output {folder}/rows")
    classify(["train", f"{folder}/rows", "--output", f"{folder}/model"])
    return folder / "model"


def test_the_scenes_are_all_here(scenes):
    expected = json.loads((scenes / "alerts.json").read_text())
    assert {name: len(kinds) for name, kinds in SCENES.items()} == expected


@pytest.mark.parametrize("name", SCENES)
def test_the_monitor_gets_each_scene_right(scenes, office, monitor, name):
    recording, roster = scenes / f"{name}.sigmf-meta", scenes / "roster.csv"
    alerts = monitor("--input", recording, "--model", office, "--devices", roster).lines
    alerts = [alert for alert in alerts if alert["alert"] != "deaf"]
    assert [alert["alert"] for alert in alerts] == SCENES[name]
    assert len({alert["incident"] for alert in alerts}) == len(alerts)
    assert all(alert["reason"] and -30 < alert["level_dbfs"] < -10 for alert in alerts)


@pytest.mark.parametrize("name", ["perfect-copy", "twin-on-a-client", "dirty-preambles"])
def test_a_capture_and_its_rows_raise_what_the_monitor_does(scenes, office, name, capfd):
    capture(f"--input {scenes}/{name}.sigmf-meta --output rows --model {office}")
    live = [
        json.loads(line)["alert"] for line in Path("rows/alerts.jsonl").read_text().splitlines()
    ]
    roster = read_roster(scenes / "roster.csv")
    found = replay(rffi.load_model(office), rffi.load_dataset("rows"), roster=roster)
    assert live == [alert.kind for alert in found.alerts] == SCENES[name]
    capfd.readouterr()
    classify(["predict", str(office), "rows", "--output", "verdicts.csv"])
    assert capfd.readouterr().out.count("ALERT") == 1


def test_the_fingerprint_says_whose_radio_a_twin_is(scenes, office, monitor):
    (alert,) = monitor("--input", scenes / "twin-on-a-client.sigmf-meta", "--model", office).lines
    assert (alert["severity"], alert["best_match"]) == ("high", "02:00:00:00:00:15")


def test_the_model_shows_its_networks(office, capsys):
    classify(["model", str(office)])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["office", "wpa2_personal", "access_point", *["02:00:00:00:00:02"] * 2] in rows
