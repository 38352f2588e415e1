import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_demo_catches_the_impostor_and_nobody_else(tmp_path):
    demo = [ROOT / "examples" / "demo.sh", tmp_path / "kept"]
    output = subprocess.run(demo, stdout=subprocess.PIPE, text=True, check=True).stdout
    alerts = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert {alert["mac_address"] for alert in alerts} == {"02:00:00:00:00:04"}
    assert "SIMULATED" in output and "Accuracy" in output
    assert (tmp_path / "kept" / "fleet.model").is_file()
