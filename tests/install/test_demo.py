import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_demo_catches_both_imitators_and_nobody_else(tmp_path):
    demo = [ROOT / "examples" / "demo.sh", tmp_path / "kept"]
    output = subprocess.run(demo, stdout=subprocess.PIPE, text=True, check=True).stdout
    alerts = map(json.loads, (tmp_path / "kept" / "alerts.jsonl").read_text().splitlines())
    assert [(alert["alert"], alert["label"][-2:]) for alert in alerts] == [
        ("evil_twin", "04"),
        ("spoofed_address", "02"),
    ]
    assert output.count("ALERT") == 2 and "--http" in output
    assert "SIMULATED" in output and "Accuracy" in output and len(output.splitlines()) < 50
    assert (tmp_path / "kept" / "fleet.model").is_file()
