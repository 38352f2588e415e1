"""`rffi_classify export`: a file that others can load, and that names nobody if asked."""

import re
import struct
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import rffi
from rffi.cli.classify import main
from rffi.dataset.columns import COLUMNS, MEASUREMENTS
from rffi.evaluation.splits import splitter_of

UNIX_TIME_S, SERIAL = 1_790_000_000.0, 3_141_592_653


def export(*arguments):
    main(["export", *map(str, arguments)])


def card_of(path):
    return pq.read_metadata(path).metadata[b"data_card"].decode()


@pytest.fixture(scope="module")
def private(places, tmp_path_factory):
    """A collection with the word `secret` wherever text can stand, and every measurement."""
    folder, rng = tmp_path_factory.mktemp("secret-folder"), np.random.default_rng(0)
    for number, path in enumerate(sorted(places.glob("*/*.csv"))):
        place, rows = int(path.parent.name), pd.read_csv(path, dtype={"preamble": object})
        texts = [c.name for c in COLUMNS if c.type is str and c.name != "mac_address"]
        own = {name: f"secret-{name}-{place}" for name in [*texts, "day", "file", "secret_column"]}
        own |= {column.name: rng.normal(size=len(rows)) for column in MEASUREMENTS}
        own |= {
            "label": f"secret-phone-{number % 6}",
            "serial": SERIAL,
            "note": "secret " * 99 + ".",
        }
        own |= {"frame_id": [f"secret{number}-{row:08}" for row in rows.index]}
        own |= {"flaws": np.where(rows.index == 3, "clipped secret", "")}
        own |= {"time_s": UNIX_TIME_S + rows.index, "sample_index": SERIAL + 4000 * rows.index}
        rows = rows.assign(**own)
        rows.loc[39, ["format", "preamble"]] = "dsss", ""
        rows.to_csv(folder / f"secret-{number}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def files(private, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    export(private, "--output", folder / "secret-plain.parquet")
    export(private, "--output", folder / "secret-anonymous.parquet", "--anonymise")
    return folder / "secret-plain.parquet", folder / "secret-anonymous.parquet"


def test_it_loads_back_whole_at_under_3_kb_a_frame(private, files):
    original, back = rffi.load_dataset(private).in_time_order(), rffi.load_dataset(files[0])
    np.testing.assert_array_equal(back.preambles, original.preambles)
    columns = original.table.columns.drop("file")
    pd.testing.assert_frame_equal(back.table[columns], original.table[columns])
    assert max(path.stat().st_size for path in files) <= 3000 * len(original)


def test_no_byte_of_an_anonymous_file_names_anything(private, files):
    plain, anonymous = (path.read_bytes() for path in files)
    addresses = rffi.load_dataset(private).table["mac_address"].unique()
    traces = [b"secret", struct.pack("<d", UNIX_TIME_S), struct.pack("<q", SERIAL)]
    traces += [address.encode() for address in addresses]
    assert all(trace in plain for trace in traces)
    traces += [bytes.fromhex(address.replace(":", "")) for address in addresses]
    traces += [private.parent.name.encode()]
    assert [trace for trace in traces if trace in anonymous] == []
    assert "secret" not in str(pq.read_schema(files[1]).metadata)  # Arrow keeps a copy in Base64.
    assert "A fingerprint itself identifies a radio" in card_of(files[1])


def test_anonymous_frames_keep_their_device_capture_and_flaws(files):
    plain, anonymous = (pd.read_parquet(path).query("format != 'dsss'") for path in files)
    both = plain.merge(anonymous, on="preamble")
    assert len(both) == len(plain)
    for name, count in (("label", 6), ("capture_id", 2), ("receiver", 2), ("day", 2), ("flaws", 2)):
        assert len(both.groupby([f"{name}_x", f"{name}_y"])) == both[f"{name}_y"].nunique() == count
    assert (both["time_s_x"] - both["time_s_y"] == UNIX_TIME_S).all()


@pytest.mark.parametrize("options", [[], ["--anonymise"]])
def test_an_inferred_label_stays_marked_and_in_no_split(arrays, tmp_path, options):
    is_inferred = np.arange(len(arrays["labels"])) % 4 == 0
    sources = np.where(is_inferred, "exchange", "header")
    np.savez(tmp_path / "d.npz", **arrays, label_source=sources)
    export(tmp_path / "d.npz", "--output", tmp_path / "a.parquet", *options)
    back = rffi.load_dataset(tmp_path / "a.parquet")
    assert back.is_inferred().sum() == is_inferred.sum()
    folds = pd.read_parquet(tmp_path / "a.parquet")["test_fold_random"]
    np.testing.assert_array_equal(folds.isna(), back.is_inferred())


def test_the_devices_numbers_do_not_follow_their_addresses(arrays, tmp_path):
    np.savez(tmp_path / "d.npz", preambles=arrays["preambles"][:30], labels=np.arange(30) + 100)
    export(tmp_path / "d.npz", "--output", tmp_path / "a.parquet", "--anonymise")
    given, back = (rffi.load_dataset(tmp_path / name) for name in ("d.npz", "a.parquet"))
    assert not np.array_equal(back.preambles, given.preambles)
    assert back.table["label"].is_monotonic_increasing


@pytest.mark.parametrize("split", ["time", "capture", "random", "receiver", "day"])
def test_its_folds_are_those_that_evaluate_takes(files, split):
    dataset, folds = rffi.load_dataset(files[1]), pd.read_parquet(files[1])[f"test_fold_{split}"]
    for number, (train, test) in enumerate(splitter_of(split, dataset.table, 0).split(dataset)):
        assert sorted(test) == np.flatnonzero(folds == number).tolist()
        assert sorted(train) == np.flatnonzero(folds.notna() & (folds != number)).tolist()


def test_the_cards_own_program_loads_it_without_gr_rffi(files, monkeypatch):
    expected, names = rffi.load_dataset(files[1]).preambles, {"path": files[1]}
    monkeypatch.setitem(sys.modules, "rffi", None)
    exec(re.search(r"```python\n(.*?)```", card_of(files[1]), re.DOTALL)[1], names)
    np.testing.assert_array_equal(names["preambles"], expected)
    assert len(names["train"]) + len(names["test"]) == 12 * 39


def test_simulated_frames_stay_marked(places, tmp_path):
    export(places, "--output", tmp_path / "a.parquet", "--anonymise")
    assert "from no real radio: 480 frames" in card_of(tmp_path / "a.parquet")
    assert rffi.load_dataset(tmp_path).table["capture_id"].str.startswith("simulated-").all()


def test_it_replaces_only_an_export_that_it_is_not_reading(places, files, tmp_path):
    (tmp_path / "mine.parquet").write_text("mine")
    for source, output, words in (
        (places, tmp_path / "mine.parquet", "is not an export"),
        (places, tmp_path / "x.h5", "must end in .parquet"),
        (files[0], files[0], "is one of the input files"),
    ):
        with pytest.raises(SystemExit, match=words):
            export(source, "--output", output)
    for source in (places, files[0]):
        export(source, "--output", tmp_path / "again.parquet")
    assert pq.read_schema(tmp_path / "again.parquet").names == pq.read_schema(files[0]).names
