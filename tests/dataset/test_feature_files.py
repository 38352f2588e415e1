import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import rffi
from dataset_files import A, B, capture_text, load_quietly, noise, published_table, write_capture
from rffi.dataset import limits
from rffi.errors import RffiError
from rffi.export import write_features
from rffi.kalman import filter_published

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def raw(tmp_path):
    write_capture(tmp_path / "raw", A, noise(8))
    (tmp_path / "raw" / f"{B}_pre.csv").write_text(
        published_table(B, noise(6, 1)).to_csv(index=False)
    )
    return tmp_path / "raw"


def without_preambles(source, target, name, **options):
    """A feature file as another program would write it."""
    dataset = rffi.load_dataset(source, name)
    table = dataset.features[name].assign(mac_address=dataset.table["mac_address"])
    table.to_csv(target, index=False, **options)
    return dataset.features[name]


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_feature_files_read_back_exactly(raw, tmp_path, output):
    write_features([raw], tmp_path / output, "paper", vectors=True)
    sets = ["paper", "smorffi-v2"]
    before = rffi.load_dataset(raw, sets).in_time_order()
    after = rffi.load_dataset(tmp_path / output, sets, stored_features=True).in_time_order()
    assert after.preambles.tobytes() == before.preambles.tobytes()
    pd.testing.assert_frame_equal(
        after.table.drop(columns="file"), before.table.drop(columns="file")
    )
    for name in sets:
        pd.testing.assert_frame_equal(after.features[name], before.features[name], check_exact=True)
    with pytest.raises(RffiError, match="'paper/1' features, not 'smorffi-v1/1'"):
        rffi.load_dataset(tmp_path / output, "smorffi-v1", stored_features=True)


@pytest.mark.parametrize(("name", "bins"), [("paper", 52), ("smorffi-v1", 64)])
def test_vector_columns_agree_with_the_scalars(raw, tmp_path, name, bins):
    write_features([raw], tmp_path / "out", name, vectors=True)
    row = pd.read_csv(tmp_path / "out" / "24_d7_eb_00_00_0a_pre.csv").iloc[2]
    errors = np.array(ast.literal_eval(row["phase_error_vec_2"]))
    assert (len(errors), errors.var()) == (bins, pytest.approx(row["phase_error_var_2"]))
    first, second = np.reshape(ast.literal_eval(row["iq_preamble"]), (2, 64))
    assert np.abs(first + second).sum() == pytest.approx(2 * 52)


def test_kalman_runs_over_all_of_a_devices_files(raw, tmp_path):
    write_capture(raw / "later", A, noise(5, 2), "c2")
    write_features([raw], tmp_path / "out.parquet", "smorffi-v1", kalman_mode="published")
    dataset = rffi.load_dataset(raw, "smorffi-v1").in_time_order()
    expected = filter_published(dataset.features["smorffi-v1"], dataset.table["mac_address"])
    written = pd.read_parquet(tmp_path / "out.parquet").sort_values("MAC_address", kind="stable")
    np.testing.assert_array_equal(written[expected.columns], expected)
    assert set(written["kalman"]) == {"published"}


def test_only_an_earlier_output_is_ever_replaced(raw, tmp_path):
    other = write_capture(tmp_path / "other", A, noise(2, 5))
    (tmp_path / "link").symlink_to(raw)
    before = {path: path.read_bytes() for path in [*raw.iterdir(), other]}
    for output, cause in [
        (raw, "input"),
        (tmp_path / "link", "input"),
        (other.parent, "not a feature"),
    ]:
        with pytest.raises(RffiError, match=cause):
            write_features([raw], output, "paper")
    assert {path: path.read_bytes() for path in [*raw.iterdir(), other]} == before

    for name in ("paper", "smorffi-v1"):
        write_features([raw], tmp_path / "out.parquet", name)
    assert set(pd.read_parquet(tmp_path / "out.parquet")["feature_set"]) == {"smorffi-v1/1"}
    with pytest.raises(RffiError, match="input"):
        write_features([tmp_path / "out.parquet"], tmp_path / "out.parquet", "paper")


def test_a_failed_run_leaves_nothing(raw, tmp_path):
    (raw / "z.csv").write_text("preamble\n[1+2j]\n")
    with pytest.raises(RffiError, match=r"z\.csv"):
        write_features([raw], tmp_path / "out", "paper")
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_without_preambles_gives_its_columns(raw, tmp_path, options):
    expected = without_preambles(raw, tmp_path / "v1.csv", "smorffi-v1", **options)
    dataset = rffi.load_dataset(tmp_path / "v1.csv", "smorffi-v1")
    pd.testing.assert_frame_equal(dataset.features["smorffi-v1"], expected)
    for other in ("paper", "hardware"):
        with pytest.raises(RffiError, match=r"no `preamble` column.*holds the features smorffi-v1"):
            rffi.load_dataset(tmp_path / "v1.csv", other)


def test_no_frame_is_loaded_twice(raw, tmp_path):
    assert len(rffi.load_dataset([raw, raw, raw / ".." / "raw"])) == 14

    write_features([raw], raw / "features", "paper", kalman_mode="published")
    (raw / "reversed.csv").write_bytes(capture_text(A, noise(8)[::-1], "c2"))
    for name in ("smorffi-v1", "hardware"):
        assert len(load_quietly(raw, name)) == 14
    stored = load_quietly([raw / "features", raw], "paper", stored_features=True)
    assert stored.table["kalman"].tolist() == ["published"] * 14


def test_rows_that_only_resemble_others_are_loaded(raw):
    without_preambles(raw, raw / "bare.csv", "smorffi-v1")
    (raw / "rounded.csv").write_text(published_table(A, noise(8).round(5)).to_csv(index=False))
    assert len(rffi.load_dataset(raw, "smorffi-v1")) == 14 + 14 + 8


def test_parquet_that_pandas_wrote(raw, tmp_path):
    write_features([raw], tmp_path / "ours.parquet", "paper")
    pd.read_parquet(tmp_path / "ours.parquet").to_parquet(tmp_path / "again.parquet")
    published_table(A, noise(8)).to_parquet(tmp_path / "text.parquet")
    for name in ("again.parquet", "text.parquet"):
        dataset = rffi.load_dataset(tmp_path / name).in_time_order()
        np.testing.assert_allclose(dataset.preambles[:8], noise(8), atol=1e-8)


def test_parquet_limits_and_later_versions(raw, tmp_path, monkeypatch):
    path = tmp_path / "out.parquet"
    write_features([raw], path, "paper")
    later = pq.read_table(path).replace_schema_metadata({"rffi_format_version": "2"})
    pq.write_table(later, tmp_path / "later.parquet")
    with pytest.raises(RffiError, match="version 2 needs a later"):
        rffi.load_dataset(tmp_path / "later.parquet")
    bomb = pd.DataFrame({"mac": A, "preamble": pd.Categorical.from_codes([0] * 50, ["1" * 10**6])})
    bomb.to_parquet(tmp_path / "bomb.parquet")
    with pytest.raises(RffiError, match="a cell passes the limit"):
        rffi.load_dataset(tmp_path / "bomb.parquet")
    monkeypatch.setattr(limits, "MAX_ROW_GROUP_BYTES", 1000)
    with pytest.raises(RffiError, match="bytes in a row group; the limit is 1,000"):
        rffi.load_dataset(path)


def test_damaged_parquet_gives_rows_or_a_plain_error(tmp_path):
    whole, rng = np.fromfile(STORED / "features-1.parquet", np.uint8), np.random.default_rng(0)
    refused = 0
    for _ in range(80):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        damaged.tofile(tmp_path / "damaged.parquet")
        try:
            load_quietly(tmp_path / "damaged.parquet", "paper")
        except RffiError as error:
            assert "damaged.parquet" in str(error)
            refused += 1
    assert 0 < refused < 80


@pytest.mark.parametrize("name", ["capture-1.csv", "features-1.csv", "features-1.parquet"])
def test_files_of_every_format_version_still_open(name):
    dataset = rffi.load_dataset(STORED / name, "paper", stored_features=True)
    assert dataset.table["mac_address"].tolist() == [A, A]
    assert dataset.table["sample_index"].tolist() == [0, 1000]
    recomputed = rffi.feature_set("paper").transform(dataset.preambles)
    np.testing.assert_allclose(dataset.features["paper"], recomputed, rtol=1e-6)


@pytest.mark.parametrize("name", ["capture-2", "features-2.parquet"])
def test_files_with_labels_and_measurements_still_open(name):
    dataset = rffi.load_dataset(STORED / name, "whole-frame", stored_features="." in name)
    table = dataset.table.sort_values("sample_index")
    assert table["format"].tolist() == ["legacy", "dsss"]
    assert table[["label", "mac_address", "receiver"]].iloc[0].tolist() == ["007", A, "bench"]
    assert table["frequency_hz"].tolist() == [2437e6] * 2
    assert dataset.features["whole-frame"]["frame_cfo_hz"].tolist() == pytest.approx(
        [2e4] * 2, 0.02
    )
