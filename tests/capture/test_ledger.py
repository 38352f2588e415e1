"""Recordings from outside whose every frame is accounted for."""

import json

import pytest

import rffi
from captures import capture, finish, records, rows, start

CASES = [
    "analyser-mat",
    "archive-of-two",
    "copy-in-one-run",
    "label-at-baseband",
    "label-ends-with-its-segment",
    "label-template",
    "silence-shifted",
    "triggered-dsss",
]


@pytest.mark.parametrize("name", CASES)
def test_each_label_has_its_rows_also_after_a_rerun(outside_data, name):
    cases = json.loads((outside_data / "ledger" / "cases.json").read_text())
    assert sorted(cases) == CASES
    files = sorted(map(str, (outside_data / "ledger" / name).iterdir()))
    for _ in range(2):
        capture(["--input", *files, "--output", "data", *cases[name]["options"].split()])
        labels = rffi.load_dataset("data").table["label"]
        assert labels.value_counts().to_dict() == cases[name]["rows"]
    assert sum(record["rows"]["added"] for record in records("data")) == len(labels)


def test_other_tags_in_a_file_meta_sinks_file_are_no_gaps(outside_data):
    capture(["--input", str(outside_data / "ledger/file-meta-with-tags/air.dat"), "--output", "d"])
    assert len(rows("d")) == 10
    assert records("d")[0]["counters"]["gaps"] == 0


def test_a_damaged_mat_file_is_named(outside_data):
    folder = outside_data / "ledger" / "damaged-mat"
    status, printed = finish(start(f"--input {folder}/air.mat --output data"))
    message = f"{folder}/air.mat: cannot be read as a MATLAB file"
    assert status == 1 and message in printed and printed.count("\n") == 1
    with pytest.raises(rffi.RffiError, match=message):
        rffi.load_dataset(folder)
