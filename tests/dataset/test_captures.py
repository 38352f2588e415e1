"""Folders that are resumed, edited, copied and deleted."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import rffi
from captures import A, B, capture, record_scene
from dataset_files import load_quietly, noise, published_table, write_capture
from rffi.dataset.folder import DatasetFolder, RowCounts
from rffi.dataset.roster import read_roster
from rffi.errors import RffiError
from rffi.export import write_features

FILE_OF_A = Path("data/24_d7_eb_00_00_0a_pre.csv")
RELEASED = Path(__file__).parents[1] / "capture" / "stored"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def append(folder, count=2, seed=9, format="legacy", label=A):
    text = {"mac_address": A, "label": label, "format": format, "flaws": "", "capture_id": "c" * 13}
    rows = {name: np.full(count, value, object) for name, value in text.items()}
    rows |= {"sample_index": seed + np.arange(count), "snr_db": np.full(count, 20.5)}
    rows |= {"preamble": noise(count, seed), "frame_cfo_hz": np.full(count, 1e3)}
    rows["frame_id"] = np.array([f"x{seed + row}" for row in range(count)], object)
    folder.append(rows, RowCounts())


def add_rows(**options):
    folder = DatasetFolder(Path("data"), 0, ())
    append(folder, **options)
    folder.unlock()


RESAVED = {
    "pandas": lambda table, path: table.to_csv(path),
    "quoted": lambda table, path: table.to_csv(path, index=False, quoting=csv.QUOTE_ALL),
    "reordered": lambda table, path: table.iloc[:, ::-1].to_csv(path, index=False),
    "spreadsheet": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
}


@pytest.mark.parametrize("released", [True, False], ids=["released", "current"])
@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_folder_resumes_and_keeps_the_users_columns(form, released):
    shutil.copytree(RELEASED, "data") if released else add_rows(count=1, seed=1)
    before = rffi.load_dataset("data")
    RESAVED[form](pd.read_csv(FILE_OF_A).assign(room="Büro, 2; left", metres=1.5), FILE_OF_A)
    for _ in range(2):
        add_rows()
    after = rffi.load_dataset("data")
    np.testing.assert_array_equal(after.preambles, [*before.preambles, *noise(2, 9)])
    kept = before.table.columns.drop("time_s")
    pd.testing.assert_frame_equal(after.table[kept][:1], before.table[kept])
    assert after.table["room"].tolist() == ["Büro, 2; left", "", ""]
    assert after.table["metres"][0] == 1.5


@pytest.mark.parametrize("label", ["007", "1e3", "1.10", "14-7", "'5.0", "NA", "=A1"])
def test_a_label_outlasts_a_program_that_takes_it_for_something_else(label):
    add_rows(label=label, seed=1)
    (path,) = Path("data").iterdir()
    pd.read_csv(path).to_csv(path, index=False)
    assert set(rffi.load_dataset("data").table["label"]) == {label}
    add_rows(label=label)
    assert rffi.load_dataset("data").table["label"].tolist() == [label] * 4


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_own_columns_that_only_some_files_have_survive_export(output):
    write_capture(Path("data"), B, noise(2, 1))
    table = published_table(A, noise(3)).assign(day=[1, 2, 2], serial="007", file="a.cf32")
    table.to_csv(FILE_OF_A, index=False)
    write_features([Path("data")], Path(output), "hardware")
    table = rffi.load_dataset(output).in_time_order().table
    assert table["day"].fillna(0).tolist() == [1, 2, 2, 0, 0]
    assert table["serial"].tolist() == ["007"] * 3 + [""] * 2
    assert table["own_file"][0] == "a.cf32"


def test_80211b_rows_stand_beside_the_others():
    add_rows()
    add_rows(format="dsss", seed=50)
    assert sorted(path.name[18:] for path in Path("data").iterdir()) == ["dsss.csv", "pre.csv"]
    assert len(load_quietly("data", "hardware")) == 2
    assert len(load_quietly("data", "hardware", keep_dsss=True)) == 4
    for output in ("out", "out.parquet"):
        write_features([Path("data")], Path(output), "whole-frame")
        assert len(rffi.load_dataset(output, "whole-frame", stored_features=True)) == 4


def test_of_two_copies_the_one_with_whole_frame_measurements_stays():
    record_scene("air.cf32", [A, B] * 5)
    capture("--input air.cf32 --output new")
    Path("old").mkdir()
    for path in Path("new").glob("*.csv"):
        kept = ["MAC_address", "preamble", "sample_index"]
        pd.read_csv(path)[kept].to_csv(Path("old", path.name), index=False)
    for paths in (["old", "new"], ["new", "old"]):
        assert list(load_quietly(paths).table["frame_cfo_hz"].notna()) == [True] * 10


@pytest.mark.parametrize("frequency", [6, 2.437, 2437, 2437e3, -2437e6])
def test_a_frequency_in_another_unit_is_not_believed(frequency):
    with pytest.raises(RffiError, match="frequency_hz must be in hertz"):
        rffi.Dataset.from_arrays(np.ones((1, 288), complex), [A], frequency_hz=frequency)


@pytest.mark.parametrize("label", ["AA-BB-CC-00-11-22", "aa_bb_cc_00_11_22", "bench ", " a\nb"])
def test_a_folder_resumes_whatever_its_label_looks_like(label):
    for seed in (1, 1, 5):
        add_rows(label=label, seed=seed)
    labels = rffi.load_dataset("data").table["label"]
    assert (len(labels), labels.nunique(), len(list(Path("data").iterdir()))) == (4, 1, 1)


def test_a_released_folder_with_80211b_rows_resumes_whole():
    shutil.copytree(Path(__file__).with_name("stored") / "capture-2", "data")
    before = rffi.load_dataset("data").table
    for seed, format in ((1, "legacy"), (5, "dsss")):
        add_rows(label="007", format=format, seed=seed)
    after = rffi.load_dataset("data").table
    assert len(after) == 6
    pd.testing.assert_frame_equal(after[after["frame_id"] == ""].reset_index(drop=True), before)


def test_a_name_that_promises_a_file_gets_no_folder():
    add_rows()
    with pytest.raises(RffiError, match=r"x.npz: no .npz file can be written.*\.parquet"):
        write_features([Path("data")], Path("x.npz"), "paper")
    with pytest.raises(RffiError, match=r"x.CSV: no .CSV file can be written"):
        DatasetFolder(Path("x.CSV"), 0, ())
    assert list(Path().iterdir()) == [Path("data")]


def test_features_of_the_preamble_are_not_claimed_for_80211b():
    add_rows(format="dsss")
    with pytest.raises(RffiError, match=r"(?s)no usable rows.*2 rows left out: they are 802.11b"):
        write_features([Path("data")], Path("csi.parquet"), "csi")
    add_rows(count=3, seed=50)
    export = write_features([Path("data")], Path("csi.parquet"), "csi")
    assert (export.rows, export.omissions[0].rows) == (3, 2)


def test_no_rows_can_be_selected():
    add_rows()
    none = rffi.load_dataset("data", "hardware").select([])
    assert len(none.in_time_order().without_flaws()) == len(none.features["hardware"]) == 0
    assert "0 frames" in repr(none)


def test_a_file_without_capture_ids_is_known_by_its_content(tmp_path, monkeypatch):
    ids = []
    for folder, seed in (("monday", 1), ("tuesday", 2), ("copy", 1)):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        published_table(A, noise(3, seed)).to_csv(f"{A}_pre.csv", index=False)
        ids += set(rffi.load_dataset(".").table["capture_id"])
    assert ids[2] == ids[0] != ids[1]


@pytest.mark.parametrize("ending", [append, DatasetFolder.check])
@pytest.mark.parametrize("lose", [FILE_OF_A.unlink, lambda: shutil.rmtree("data")])
def test_deleting_a_running_captures_files_is_an_error(lose, ending):
    folder = DatasetFolder(Path("data"), 0, ())
    append(folder, seed=1)
    lose()
    with pytest.raises(RffiError, match=f"{FILE_OF_A}: was deleted"):
        ending(folder)
    folder.unlock()


def test_a_damaged_parquet_page_is_noticed():
    write_capture(Path("data"), A, noise(4))
    write_features([Path("data")], path := Path("out.parquet"), "paper")
    data = bytearray(path.read_bytes())
    data[pq.read_metadata(path).row_group(0).column(2).data_page_offset + 3000] ^= 1
    path.write_bytes(data)
    with pytest.raises(RffiError, match=r"out.parquet: .*checksum"):
        rffi.load_dataset(path)


def test_a_roster_that_is_not_utf8_is_refused():
    Path("roster.csv").write_bytes(f"address,name\n{A},Büro\n".encode("cp1252"))
    with pytest.raises(RffiError, match=r"roster.csv, line 2: not UTF-8"):
        read_roster(Path("roster.csv"))


def test_labels_that_are_not_utf8_do_not_merge():
    table = published_table(A, noise(3)).assign(label=["Bär", "Bör", "Bar"])
    table.to_csv("a.csv", encoding="cp1252")
    with pytest.warns(rffi.DatasetWarning, match="2 rows left out: the label is not UTF-8"):
        assert rffi.load_dataset("a.csv").table["label"].tolist() == ["Bar"]


def test_editing_an_address_renames_the_device():
    add_rows()
    write_features([Path("data")], Path("out"), "paper")
    for path in (FILE_OF_A, Path("out", FILE_OF_A.name)):
        pd.read_csv(path).assign(MAC_address=B).to_csv(path, index=False)
        assert set(rffi.load_dataset(path).table["label"]) == {B}
