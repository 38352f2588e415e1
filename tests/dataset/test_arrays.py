"""A researcher's arrays, in memory and in .npz and .mat files."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.signal

import rffi
from air import read_cs16, receive
from dataset_files import A, load_quietly, noise, published_table, write_capture
from rffi import Dataset, RffiError, export
from rffi.dataset import array_file
from rffi.export import write_features
from rffi.simulate import Fleet

X = noise(12)
Y = np.arange(12) % 3
PAIRS = X.view(np.float32).reshape(12, 288, 2)


def save(path, **arrays):
    np.savez(path, **arrays) if path.suffix == ".npz" else scipy.io.savemat(path, arrays)
    return path


@pytest.fixture(params=["a.npz", "a.mat"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize(
    "given",
    [X, X.astype(">c16"), list(X), PAIRS, PAIRS.swapaxes(1, 2), PAIRS[:, None], X[..., None]],
    ids=["complex", "big-endian", "list", "pairs", "channels", "image", "column"],
)
def test_samples_in_any_layout(given):
    np.testing.assert_array_equal(Dataset.from_arrays(given, Y).preambles, X)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([7, 8], ["7", "8"]),
        (np.array([[7.0], [8.5]]), ["7", "8.5"]),
        (np.array([b"007", b"=1+1"]), ["007", "=1+1"]),
        (pd.Series(["NA", "ü/.."], [5, 3], "category"), ["NA", "ü/.."]),
        ([1, "x"], ["1", "x"]),
        ([A.upper(), "x"], [A, "x"]),
    ],
)
def test_labels_become_text(labels, expected):
    assert Dataset.from_arrays(X[:2], labels).table["label"].tolist() == expected


def test_further_columns_keep_their_values():
    days = np.datetime64("2026-03-01") + Y
    table = Dataset.from_arrays(
        X, Y, day=days, receiver=Y, cfo=Y / 2, indoor=Y > 0, frequency_hz=2412e6
    ).table
    row = table.iloc[1]
    assert (row["day"], row["receiver"], row["cfo"], row["indoor"]) == ("2026-03-02", "1", 0.5, 1)
    assert set(table["frequency_hz"]) == {2412e6}
    assert table["capture_id"].nunique() == 3


@pytest.mark.parametrize(
    ("given", "labels", "cause"),
    [
        (X.real, Y, "must be complex"),
        ([X[0], X[1, :200]], [1, 2], "differ in length"),
        (X, Y[1:], "not one value for each of 12"),
        (X, np.eye(3)[Y], "not one value for each of 12"),
        (X[:2], ["a", None], "row 2: the label is empty"),
        (X[:, :100], Y, "5 µs are too short"),
        (X[:, 20:200], Y, "lacks part of the short|no 802.11"),
        (np.roll(X, -16, axis=1), Y, "misaligned.*near sample 144"),
        (np.pad(X[:, 40:], [(0, 0), (40, 0)], "edge"), Y, "padded where the short"),
        (scipy.signal.resample(X, 360, axis=1), Y, "20 MS/s"),
        (np.random.default_rng(0).normal(size=(12, 288, 2)), Y, "no 802.11 training fields"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_mended_is_refused(given, labels, cause):
    with pytest.raises(RffiError, match=cause):
        Dataset.from_arrays(given, labels)


@pytest.mark.parametrize(
    "given", [X[:, :256], np.roll(X, 32, axis=1), np.pad(X[:, :256], [(0, 0), (0, 32)])]
)
def test_without_all_of_the_long_field_the_short_one_is_cut(given):
    np.testing.assert_array_equal(Dataset.from_arrays(given, Y).preambles, X[:, :128])


def test_a_few_bad_windows_keep_their_places_as_flawed_rows():
    given = X.copy()
    given[2], given[5, 7], given[6] = np.roll(X[2], 40), np.nan, X[6].conj()
    with pytest.warns(rffi.DatasetWarning, match="row 7: the samples were conjugated"):
        dataset = Dataset.from_arrays(given, Y)
    flaws = dataset.table["flaws"]
    assert flaws[flaws != ""].to_dict() == {2: "misaligned", 5: "not_finite"}
    np.testing.assert_array_equal(dataset.without_flaws().preambles, np.delete(X, [2, 5], 0))


@pytest.mark.filterwarnings("ignore::rffi.DatasetWarning")
def test_real_windows_are_cut_where_the_receiver_cuts_them(outside_data):
    rng, windows, expected = np.random.default_rng(0), [], []
    for recording in sorted((outside_data / "radios").glob("*.cs16")):
        samples = np.pad(read_cs16(recording), 900)
        frames = receive(samples).frames
        for frame in frames[frames["selected"]]:
            windows.append(samples[frame["sample_index"] - rng.integers(300) :][:900])
            expected.append(frame["preamble"])
    assert len(windows) > 50
    for given in (windows, np.conj(windows), np.pad(expected, [(0, 0), (9, 100)])):
        np.testing.assert_array_equal(Dataset.from_arrays(given, "radio").preambles, expected)


def test_text_files_are_checked_too(tmp_path):
    write_capture(tmp_path / "mirrored", A, X.conj())
    with pytest.warns(rffi.DatasetWarning, match="conjugated"):
        np.testing.assert_array_equal(rffi.load_dataset(tmp_path / "mirrored").preambles, X)
    published_table(A, np.roll(X, 32, axis=1)).to_csv(tmp_path / "early.csv")
    with pytest.raises(RffiError, match=r"(?s)early.csv.*12 rows left out.*near sample 192"):
        rffi.load_dataset(tmp_path / "early.csv")
    squelched = write_capture(tmp_path, A, X * (np.arange(288) > 30))
    assert len(rffi.load_dataset(squelched)) == 12


@pytest.mark.parametrize(
    "arrays",
    [
        {"preambles": X, "labels": Y},
        {"X": PAIRS, "y": Y.astype(float)},
        {"IQ": X.T, "Label": Y[:, None]},
        {"windows": np.pad(X, [(0, 0), (32, 80)]), "device": Y.astype(str)},
    ],
    ids=["plain", "pairs", "transposed", "wide"],
)
def test_files_of_arrays(path, arrays):
    save(path, **arrays, day=Y + 1, receiver="B210", site=["lab", "roof ", "ü"] * 4, other=[1, 2])
    dataset = rffi.load_dataset(path.parent)
    np.testing.assert_array_equal(dataset.preambles, X)
    assert dataset.table["label"].tolist() == ["0", "1", "2"] * 4
    assert dataset.table.loc[1, ["day", "receiver", "site"]].tolist() == [2, "B210", "roof"]


def test_a_large_file_is_read_in_pieces(path, monkeypatch):
    monkeypatch.setattr(array_file, "_BATCH_SAMPLES", 1200)
    dataset = rffi.load_dataset(save(path, preambles=X, labels=Y))
    np.testing.assert_array_equal(dataset.preambles, X)
    assert dataset.table["label"].tolist() == ["0", "1", "2"] * 4


def test_further_samples_that_are_not_read_are_named(path):
    with pytest.warns(rffi.DatasetWarning, match="`x` is read, and not x_test"):
        rffi.load_dataset(save(path, x=X, y=Y, x_test=X[:5]))


def test_the_fields_of_a_structure(tmp_path):
    dataset = rffi.load_dataset(save(tmp_path / "a.mat", lab={"iq": X, "labels": Y}))
    np.testing.assert_array_equal(dataset.preambles, X)


def test_a_cell_array_of_labels(tmp_path):
    path = save(tmp_path / "a.mat", preambles=X[:2], labels=np.array(["one", "seven"], object))
    assert rffi.load_dataset(path).table["label"].tolist() == ["one", "seven"]


def test_without_labels_a_file_is_a_device(path):
    save(path, iq=X.T)
    save(path.with_stem("recording"), iq=X.ravel())
    assert set(rffi.load_dataset(path.parent).table["label"]) == {"a"}
    with pytest.raises(RffiError, match=r"no array `labels`.*node"):
        rffi.load_dataset(save(path, iq=X, node=Y))


def test_no_pickle_is_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with pytest.raises(RffiError, match=r"a\.npz: `labels` holds pickled"):
        rffi.load_dataset(save(tmp_path / "a.npz", preambles=X, labels=np.full(12, Trap())))
    assert not (tmp_path / "ran").exists()


def test_a_file_cut_short_is_named(path):
    whole = save(path, preambles=X, labels=Y).read_bytes()
    for size in (0, 100, len(whole) // 2, len(whole) - 30):
        path.write_bytes(whole[:size])
        with pytest.raises(RffiError, match=path.name):
            rffi.load_dataset(path)


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_any_label_and_column_survives_export(tmp_path, output, monkeypatch):
    monkeypatch.setattr(export, "_PIECE_ROWS", 4)
    labels = ["=cmd|' /C calc'!A0", "../../up", "007", "1e5", 'a,b;"c"', "-1", "NA", "ü", ".", "A"]
    columns = {"day": np.arange(10), "cfo": np.arange(10) / 4, "note": ["@x", "y"] * 5}
    source = save(tmp_path / "a.npz", preambles=X[:10], labels=labels, **columns)
    write_features([source], tmp_path / output, "paper")
    table = load_quietly(tmp_path / output).table.sort_values("day")
    assert table["label"].tolist() == labels
    assert table["own_cfo"].tolist() == list(columns["cfo"])
    assert table["note"].tolist() == columns["note"]
    for file in (tmp_path / "out").glob("*"):
        (cell,) = pd.read_csv(file, dtype=str, keep_default_na=False)["label"]
        assert cell[0] not in "=-"
    assert {file.name for file in tmp_path.iterdir()} == {"a.npz", output}


def test_every_frame_of_a_fleet_is_found_whatever_its_channel():
    fleet = Fleet(60)
    preambles = np.concatenate([fleet.preambles(device, 20) for device in range(60)])
    assert not Dataset.from_arrays(preambles, "fleet").omissions


def test_a_damaged_tag_does_not_crash_the_program(tmp_path):
    path = save(tmp_path / "a.mat", iq=X, y=Y)
    data = bytearray(path.read_bytes())
    data[data.index(X.real.tobytes("F")) - 8] = 19
    path.write_bytes(data)
    with pytest.raises(RffiError, match=r"a\.mat: cannot be read as a MATLAB file"):
        rffi.load_dataset(path)
