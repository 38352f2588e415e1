"""The conda recipe repeats facts that are kept elsewhere."""

import re
from pathlib import Path

import rffi

ROOT = Path(__file__).resolve().parents[2]
RECIPE = (ROOT / ".conda" / "recipe" / "recipe.yaml").read_text()
CONDA_NAMES = {
    "confusable-homoglyphs": "confusable_homoglyphs",
    "matplotlib": "matplotlib-base",
    "prometheus-client": "prometheus_client",
    "soundfile": "pysoundfile",
    "xxhash": "python-xxhash",
}


def test_the_recipe_has_this_version():
    assert f"\n  version: {rffi.__version__}\n" in RECIPE


def test_the_recipe_has_the_same_requirements():
    lines = (ROOT / "requirements.txt").read_text().split()
    minimums = dict(line.split(">=") for line in lines)
    assert dict(re.findall(r"- (\S+) >=(\S+)", RECIPE)) == {
        CONDA_NAMES.get(name, name): version for name, version in minimums.items()
    }
