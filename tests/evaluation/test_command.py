import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import rffi
from rffi.cli.classify import main
from rffi.evaluation import embedding
from rffi.evaluation.classifiers import CLASSIFIER_NAMES
from rffi.report import figures
from rffi.simulate import Campaign, Fleet, write_dataset

ROOT = Path(__file__).parents[2]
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
def run(capsys, monkeypatch, small_forest):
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
        "match mismatch unknown undecided False alerts",
        "impostors",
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
    assert not any(result["receiver_corrected"] for result in record["results"])
    plain = record["results"][0]
    assert len(plain["fold_accuracies"]) == 5
    assert sum(plain["importances"].values()) == pytest.approx(1)
    assert record["correlations"]["frac_dimension_1"]["frac_dimension_2"] == pytest.approx(1)
    page = (tmp_path / "b.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == SECTIONS
    for words in (f"{plain['accuracy']:.2%}", "82.18%", "0.2199", "leak", "simulated"):
        assert words in out and words in page


def test_a_split_by_receiver_keeps_labels_as_text_everywhere(run, arrays, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["<script>", "[bold]x", r"$\nosuch$", "_x", "=1+1", "`a` & b", "日本", "007"]
    labels = np.array(names)[np.unique(arrays["labels"], return_inverse=True)[1]]
    receivers = np.char.replace(arrays["receiver"], "rx", "$[/b]$<b>")
    flaws = np.where(np.arange(len(labels)) < 2, "clipped", "")
    np.savez("d.npz", **arrays | {"labels": labels, "receiver": receivers, "flaws": flaws})
    options = ["--split", "receiver", "--features", "hardware", "--classifier", "lda"]
    outputs = ["--report", "r.html", "--json", "r.json", "--figures", "f", "--figure-format", "svg"]
    out, err = run("d.npz", *options, *outputs)

    record = json.loads(Path("r.json").read_text())
    (result,) = record["results"]
    assert record["command"] == " ".join(["rffi_classify evaluate d.npz", *options, *outputs])
    assert sorted(result["per_device"]) == sorted(names)
    row = result["matrix"]["$[/b]$<b>1"]
    assert " ".join(["$[/b]$<b>1", *(f"{share:.1%}" for share in row.values())]) in out
    assert "flawed (clipped)" in err

    page = Path("r.html").read_text()
    more = {"Transfer", "Strangers and impostors", "Left out", "Reliability"}
    more |= {"Accuracy against SNR", "Accuracy against frames enrolled"}
    assert set(re.findall("<h2>(.*?)</h2>", page)) == {*SECTIONS, *more}
    assert not re.search('<script|<b>|(href|src)="(?!#|data:)', page)
    assert len(list(Path("f").iterdir())) == page.count("<figure>") == 12
    for figure in ("confusion", "cfo-per-device", "t-sne"):
        texts = [text.strip() for text in ElementTree.parse(f"f/{figure}.svg").getroot().itertext()]
        assert set(names) <= set(texts)
        assert any(record["inputs"][0]["sha256"] in text for text in texts)


def test_every_set_is_corrected_unless_that_is_switched_off(run, places):
    options = ["--features", "paper", "--features", "paper:-crystal+csi", "--classifier", "lda"]
    for switch, word in (([], "corrected"), (["--no-correction"], "uncorrected")):
        out, _ = run(places, *options, *switch)
        assert re.search(rf"paper lda capture none {word} .*csi lda capture none {word} ", out)


def test_the_cfo_figure_shows_training_and_test_apart(receivers):
    figure = figures.cfo_per_device(rffi.evaluate(receivers, classifier="lda", split="day"), fold=1)
    training_khz, test_khz = (bars.lines[0].get_xdata() for bars in figure.axes[0].containers)
    cfo_hz = rffi.feature_set("hardware").transform(receivers.preambles)["cfo_hz"]
    sides = cfo_hz.groupby([receivers.table["day"] == 2, receivers.table["label"]]).median() / 1e3
    assert list(training_khz) == pytest.approx(sorted(sides[False]))
    assert sorted(test_khz) == pytest.approx(sorted(sides[True]))


@pytest.mark.parametrize(
    ("first_dsss_row", "decisions"),
    [
        (39, {"whole-frame": 6 * 8, "placement": 6 * 7}),
        (30, {"whole-frame": 6 * 8}),
        (0, {"whole-frame": 6 * 8}),
    ],
)
def test_whole_frames_are_the_default_and_802_11b_counts(
    run, places, tmp_path, first_dsss_row, decisions
):
    for path in (places / "0").iterdir():
        rows = pd.read_csv(path, dtype={"preamble": object})
        cfo_hz = rffi.load_dataset(path, "hardware").features["hardware"]["cfo_hz"]
        rows = rows.assign(frame_cfo_hz=cfo_hz, frame_cfo_error_hz=700)
        rows.loc[first_dsss_row:, ["format", "preamble"]] = "dsss", ""
        rows.to_csv(tmp_path / path.name, index=False)
    run(tmp_path, "--false-rejection", 0.2, "--json", tmp_path / "r.json")
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert {result["features"]: result["decisions"] for result in results} == decisions
    assert {result["false_rejection"] for result in results} == {0.2}


@pytest.mark.parametrize("command", ["evaluate", "features", "train"])
def test_preambles_alone_give_nothing_under_the_name_whole_frame(run, places, tmp_path, command):
    option = "--json" if command == "evaluate" else "--output"
    with pytest.raises(SystemExit, match=r"preambles alone.*use the features `hardware`"):
        run(command, places, "--features", "whole-frame", option, tmp_path / "out.parquet")
    assert list(tmp_path.iterdir()) == []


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
    assert "smorffi-v1 forest time" in run(tmp_path)[0]


def test_outputs_are_checked_before_the_work(run, places, tmp_path):
    with pytest.raises(SystemExit, match="is not a file of results"):
        run("benchmark", places, "--json", next((places / "0").iterdir()))
    rffi.save_model(rffi.train(rffi.load_dataset(places)), tmp_path / "confusion.pdf")
    model = (tmp_path / "confusion.pdf").read_bytes()
    for option, name in (
        ("--json", "confusion.pdf"),
        ("--report", "confusion.pdf"),
        ("--figures", ""),
    ):
        with pytest.raises(SystemExit, match="so it is not replaced"):
            run(places, option, tmp_path / name)
    assert (tmp_path / "confusion.pdf").read_bytes() == model
    with pytest.raises(SystemExit, match="two outputs"):
        run(places, "--json", tmp_path / "a", "--figures", tmp_path / "a")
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
    notebook = nbformat.read(ROOT / "examples" / "explore.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert "Warning" not in str(outputs)


def test_the_manuals_examples_run(arrays, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.savez("frames.npz", **arrays)
    for place, day in enumerate(("monday", "tuesday")):
        write_dataset(day, Campaign(Fleet(3), 12, place), jobs=1)
    pages = [(ROOT / "docs" / name).read_text() for name in ("experiments.md", "python-api.md")]
    blocks = re.findall(r"```python\n(.*?)```", "".join(pages), re.DOTALL)
    exec("".join(blocks), {})
    assert len(blocks[0].splitlines()) < 20
    assert re.search(r"test receiver +rx0 +rx1 +rx2", capsys.readouterr().out)
    assert Path("receivers.pdf").read_bytes().startswith(b"%PDF")


def test_the_citation_file_has_this_version():
    assert f"\nversion: {rffi.__version__}\n" in (ROOT / "CITATION.cff").read_text()
