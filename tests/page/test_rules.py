"""The rules for several sensors, as Prometheus itself evaluates them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

RULES = Path(__file__).parents[2] / "examples/prometheus/rules.yml"
SSID = 'our "lab"'


def level(sensor, values, status="new"):
    labels = f'alert="evil_twin", subject={json.dumps(SSID)}, status="{status}"'
    return f'rffi_incident_level_dbfs{{instance="{sensor}", {labels}}}', values


def check(folder, series, name, *alerts):
    """After three minutes, with a value for each."""
    if not shutil.which("promtool"):
        pytest.skip("needs promtool, which comes with Prometheus")
    expected = [{"exp_labels": a, "exp_annotations": {"summary": text}} for a, text in alerts]
    test = {
        "interval": "1m",
        "input_series": [{"series": each, "values": values} for each, values in series],
        "alert_rule_test": [{"eval_time": "3m", "alertname": name, "exp_alerts": expected}],
    }
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    subprocess.run(["promtool", "test", "rules", folder / "test.yml"], check=True)


def test_three_sensors_raise_one_alert_that_names_the_loudest(tmp_path):
    series = [level("a", "-30 -30 -30 -60"), level("b", "-40+0x3"), level("c", "-50+0x3")]
    text = f"evil_twin on {SSID}: loudest at b (-40 dBFS), then c (-50 dBFS), then a (-60 dBFS)"
    check(tmp_path, series, "WifiAttack", ({"alert": "evil_twin", "subject": SSID}, text))


def test_an_acknowledged_incident_raises_none(tmp_path):
    check(tmp_path, [level("a", "-30+0x3", "acknowledged")], "WifiAttack")


def test_a_sensor_is_silent_if_it_is_deaf_or_down_for_long(tmp_path):
    up = {"down": "1 0 0 0", "deaf": "1+0x3", "restarting": "1 1 1 0"}
    series = [(f'up{{job="rffi", instance="{name}"}}', values) for name, values in up.items()]
    series.append(('rffi_hearing{job="rffi", instance="deaf"}', "1 0 0 0"))
    alerts = (
        ({"instance": name}, f"{name} is deaf or does not answer, and guards nothing")
        for name in ("deaf", "down")
    )
    check(tmp_path, series, "SensorSilent", *alerts)
