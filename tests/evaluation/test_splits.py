import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_files import A, B, C, load_quietly, noise, published_table, write_capture
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.splits import make_folds
from rffi.evaluation.trial import split_trial, transfer_trial

capture_sizes = st.lists(
    st.lists(st.integers(5, 12), min_size=1, max_size=7), min_size=2, max_size=4
)


def table_of(devices):
    rows = [
        (f"d{device}", f"c{capture}")
        for device, sizes in enumerate(devices)
        for capture, size in enumerate(sizes)
        for _ in range(size)
    ]
    return pd.DataFrame(rows, columns=["mac_address", "capture_id"])


@given(capture_sizes)
def test_no_capture_is_on_both_sides_and_each_is_tested_once(devices):
    table = table_of(devices)
    captures = table["mac_address"] + table["capture_id"]
    folds = make_folds(table, "capture", seed=0)
    for fold in folds:
        assert not set(captures[fold.train]) & set(captures[fold.test])
        assert table["mac_address"][fold.train].nunique() == len(devices)
    tested = [row for fold in folds for row in fold.test]
    assert len(tested) == len(set(tested)) == sum(sum(sizes) for sizes in devices if len(sizes) > 1)


@given(capture_sizes, st.integers(0, 99))
def test_random_folds_take_a_fifth_of_every_device(devices, seed):
    table = table_of(devices)
    folds = make_folds(table, "random", seed)
    assert sorted(row for fold in folds for row in fold.test) == list(table.index)
    for fold in folds:
        counts = table["mac_address"][fold.test].value_counts().sort_index()
        assert np.abs(counts - [sum(sizes) / 5 for sizes in devices]).max() < 1


def test_the_time_split_follows_the_clock_not_the_file(tmp_path):
    for seed, address in enumerate([A, B]):
        table = published_table(address, noise(10, seed)).assign(time_s=np.arange(10)[::-1])
        table.to_csv(tmp_path / f"{seed}.csv")
    trial = split_trial(load_quietly(tmp_path))
    (fold,) = trial.folds
    assert trial.dataset.table["time_s"][fold.test].tolist() == [8, 9, 8, 9]
    assert (trial.split, trial.notes) == ("time", [notes.ONE_CAPTURE])


def test_captures_are_held_out_by_default_where_there_are_several(places):
    assert split_trial(load_quietly(places)).split == "capture"
    assert split_trial(load_quietly(places), "time").notes == [notes.SHARED_CAPTURES]


def test_a_resumed_run_is_no_second_capture(tmp_path):
    for seed, address in enumerate([A, B]):
        write_capture(tmp_path / "first", address, noise(40, seed))
        write_capture(tmp_path / "resumed", address, noise(2, 9 + seed), "c2")
    trial = split_trial(load_quietly(tmp_path))
    assert (trial.split, trial.notes) == ("time", [notes.MOSTLY_ONE_CAPTURE])


def test_repeats_and_passers_by_are_left_out(tmp_path):
    write_capture(tmp_path, A, np.tile(noise(6), (3, 1)))
    write_capture(tmp_path, B, noise(6, 1))
    write_capture(tmp_path, C, noise(2, 2))
    dataset = split_trial(load_quietly(tmp_path), "random").dataset
    assert len(dataset) == 12
    assert [omission.rows for omission in dataset.omissions] == [12, 2]


def test_test_frames_that_are_training_frames_are_left_out(places):
    training = load_quietly(places / "0")
    trial = transfer_trial(training, load_quietly(places))
    assert all("/1/" in file for file in trial.dataset.table["file"][trial.folds[0].test])
    assert sum(omission.rows for omission in trial.dataset.omissions) == 240
    with pytest.raises(RffiError, match="also training data"):
        transfer_trial(load_quietly(places), training)


def test_copies_are_known_by_their_features_where_preambles_are_gone(places, tmp_path):
    training = load_quietly(places / "0", "smorffi-v1")
    table = training.features["smorffi-v1"].assign(mac=training.table["mac_address"])
    table.to_csv(tmp_path / "copy.csv", float_format="%.9g")
    with pytest.raises(RffiError, match="also training data"):
        transfer_trial(training, load_quietly(tmp_path, "smorffi-v1"))


@pytest.mark.parametrize(
    ("rows", "split", "words"),
    [
        ([9], None, "only one device"),
        ([9, 4], None, "too few rows"),
        ([9, 9], "capture", "only one capture"),
    ],
)
def test_too_little_data_is_said_plainly(tmp_path, rows, split, words):
    for seed, (address, count) in enumerate(zip([A, B], rows, strict=False)):
        write_capture(tmp_path, address, noise(count, seed))
    with pytest.raises(RffiError, match=words):
        split_trial(load_quietly(tmp_path), split)
