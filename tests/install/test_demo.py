import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_demo_catches_the_evil_twin_and_nobody_else(tmp_path):
    demo = [ROOT / "examples" / "demo.sh", tmp_path / "kept"]
    output = subprocess.run(demo, stdout=subprocess.PIPE, text=True, check=True).stdout
    alerts = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert [(alert["alert"], alert["ssid"]) for alert in alerts] == [("evil_twin", "simulated-0-4")]
    assert "SIMULATED" in output and "Accuracy" in output and len(output.splitlines()) < 50
    assert (tmp_path / "kept" / "fleet.model").is_file()
