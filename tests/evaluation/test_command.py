import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from rffi.cli.classify import main
from rffi.evaluation import embedding
from rffi.evaluation.classifiers import CLASSIFIER_NAMES

SECTIONS = [
    "Summary",
    "Confusion",
    "Accuracy per device",
    "CFO per device",
    "Importances",
    "Correlations",
    "t-SNE",
    "One frame",
    "Provenance",
]


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(embedding, "FRAMES_PER_DEVICE", 8)

    def run(*arguments):
        main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return " ".join(out.split()), err

    return run


def test_a_plain_folder_shows_both_sets_and_what_one_capture_cannot_show(run, places):
    out, _ = run(places / "0")
    assert "240 simulated frames of 6 devices" in out
    assert re.search("hardware gaussian time .* placement gaussian time", out)
    for words in (
        "cannot separate the radio from its position",
        "Equal-error rate",
        "Worst impostor",
    ):
        assert words in out
    assert "cannot separate" not in run(places)[0]


@pytest.mark.parametrize("classifier", CLASSIFIER_NAMES)
def test_every_classifier_tells_the_real_devices_apart(run, outside_data, tmp_path, classifier):
    result = tmp_path / "result.json"
    run(
        outside_data / "smorffi",
        "--features",
        "smorffi-v2",
        "--classifier",
        classifier,
        "--json",
        result,
    )
    (record,) = json.loads(result.read_text())["results"]
    assert (record["split"], record["decisions"]) == ("time", 6)
    assert record["interval"][0] < 0.6 < record["accuracy"]


def test_the_benchmark_from_a_zip(run, places, tmp_path):
    archive = shutil.make_archive(tmp_path / "download", "zip", places / "0")
    out, _ = run(
        "benchmark", archive, "--json", tmp_path / "b.json", "--report", tmp_path / "b.html"
    )
    record = json.loads((tmp_path / "b.json").read_text())
    assert [(r["split"], r["kalman"], r["published_accuracy"]) for r in record["results"]] == [
        ("random", None, 0.8218),
        ("random", "published", 0.8906),
        ("time", None, None),
        ("time", "causal", None),
    ]
    plain = record["results"][0]
    assert len(plain["fold_accuracies"]) == 5
    assert sum(plain["importances"].values()) == pytest.approx(1)
    assert record["correlations"]["frac_dimension_1"]["frac_dimension_2"] == pytest.approx(1)
    page = (tmp_path / "b.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == SECTIONS
    for words in (f"{plain['accuracy']:.2%}", "82.18%", "0.2199", "leak", "simulated"):
        assert words in out and words in page


def test_the_report_is_self_contained_and_keeps_text_as_text(run, places, tmp_path):
    folder = shutil.copytree(places / "0", tmp_path / "<script>[bold]")
    torn = next(folder.iterdir())
    torn.write_bytes(torn.read_bytes()[:-40])
    _, err = run(
        folder, "--features", "hardware", "--kalman", "causal", "--report", tmp_path / "r.html"
    )
    assert f"{torn}, line 41: 1 row left out" in err
    page = (tmp_path / "r.html").read_text()
    assert set(re.findall("<h2>(.*?)</h2>", page)) == {
        *SECTIONS,
        "Strangers and impostors",
        "Left out",
    }
    assert "hardware, gaussian, published Kalman" in page
    assert "<script" not in page
    assert not re.search('(href|src)="(?!#|data:)', page)


def test_every_command_reads_parquet_and_filtered_columns_are_flagged(run, places, tmp_path):
    parquet = tmp_path / "f.parquet"
    run("features", places, "--features", "paper", "--kalman", "causal", "--output", parquet)
    assert run(parquet)[0] == run(places)[0]
    out, _ = run(parquet, "--stored-features", "--classifier", "lda")
    assert "paper lda capture stored" in out
    assert "accuracy is too high" in out


def test_files_without_preambles_are_evaluated_on_their_columns(run, outside_data, tmp_path):
    table = pd.read_csv(outside_data / "smorffi-expected" / "smorffi-v1.csv")
    table.to_csv(tmp_path / "features.csv")
    assert "smorffi-v1 forest time" in run(tmp_path, "--report", tmp_path / "r.html")[0]


def test_outputs_are_checked_before_the_work(run, places, tmp_path):
    with pytest.raises(SystemExit, match="is not a file of results"):
        run("benchmark", places, "--json", next((places / "0").iterdir()))
    with pytest.raises(SystemExit, match="cannot be written"):
        run("benchmark", places, "--report", tmp_path)
    with pytest.raises(SystemExit, match="holds no file"):
        run(tmp_path)


def test_help_imports_nothing_heavy_and_names_every_classifier():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from rffi.cli.classify import main; main()",
    ]
    done = subprocess.run(
        [*command, "evaluate", "--help"], capture_output=True, text=True, check=True
    )
    assert "numpy" not in done.stderr
    assert all(name in re.sub(r"-\s+", "-", done.stdout) for name in CLASSIFIER_NAMES)


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "explore.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
