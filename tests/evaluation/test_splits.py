import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import rffi
from dataset_files import A, B, C, load_quietly, noise, published_table, write_capture
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.copies import original_rows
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
    return pd.DataFrame(rows, columns=["label", "capture_id"])


@settings(max_examples=15, deadline=None)
@given(capture_sizes.filter(lambda devices: max(map(len, devices)) > 1))
def test_no_capture_is_on_both_sides_and_each_is_tested_once(devices):
    table = table_of(devices)
    captures = table["label"] + table["capture_id"]
    folds = list(rffi.CaptureSplit().split(table))
    for fold in folds:
        assert not set(captures[fold.train]) & set(captures[fold.test])
        assert table["label"][fold.train].nunique() == len(devices)
    tested = [row for fold in folds for row in fold.test]
    assert len(tested) == len(set(tested)) == sum(sum(sizes) for sizes in devices if len(sizes) > 1)


@settings(max_examples=15, deadline=None)
@given(capture_sizes, st.integers(0, 99))
def test_random_folds_take_a_fifth_of_every_device(devices, seed):
    table = table_of(devices)
    folds = list(rffi.RandomSplit(seed).split(table))
    assert sorted(row for fold in folds for row in fold.test) == list(table.index)
    for fold in folds:
        counts = table["label"][fold.test].value_counts().sort_index()
        assert np.abs(counts - [sum(sizes) / 5 for sizes in devices]).max() < 1


def test_the_time_split_follows_the_clock_not_the_file(tmp_path):
    for seed, address in enumerate([A, B]):
        table = published_table(address, noise(10, seed)).assign(time_s=np.arange(10)[::-1])
        table.to_csv(tmp_path / f"{seed}.csv")
    trial = split_trial(load_quietly(tmp_path))
    (fold,) = trial.folds
    assert trial.dataset.table["time_s"][fold.test].tolist() == [8, 9, 8, 9]
    assert (trial.split.name, trial.notes) == ("time", [notes.ONE_CAPTURE])


def test_captures_are_held_out_by_default_where_there_are_several(places):
    assert split_trial(load_quietly(places)).split.name == "capture"
    assert split_trial(load_quietly(places), "time").notes == [notes.SHARED_CAPTURES]


def test_a_resumed_run_is_no_second_capture(tmp_path):
    for seed, address in enumerate([A, B]):
        write_capture(tmp_path / "first", address, noise(40, seed))
        write_capture(tmp_path / "resumed", address, noise(2, 9 + seed), "c2")
    trial = split_trial(load_quietly(tmp_path))
    assert (trial.split.name, trial.notes) == ("time", [notes.MOSTLY_ONE_CAPTURE])


def test_passers_by_are_left_out_however_often_they_repeat(tmp_path):
    write_capture(tmp_path, A, noise(6))
    write_capture(tmp_path, B, noise(6, 1))
    write_capture(tmp_path, C, np.tile(noise(2, 2), (3, 1)))
    dataset = split_trial(load_quietly(tmp_path), "random").dataset
    assert (len(dataset), [omission.rows for omission in dataset.omissions]) == (12, [6])


@pytest.mark.parametrize("split", [None, "time", "random", "day", KFold(3, shuffle=True)])
def test_copies_stay_on_one_side_and_are_spoken_of(arrays, split):
    count = len(arrays["labels"])
    rounded = (arrays["preambles"] * 0.37).round(5)
    dataset = rffi.Dataset.from_arrays(
        np.concatenate([arrays["preambles"], rounded]),
        np.tile(arrays["labels"], 2),
        day=np.concatenate([arrays["day"], arrays["day"] % 3 + 1]),
    )
    trial = split_trial(dataset, split)
    assert len(trial.dataset) == 2 * count and notes.copies(count) in trial.notes
    folds = [[trial.positions[side] for side in fold] for fold in trial.folds]
    for train, test in [*folds, *rffi.RandomSplit().split(dataset)]:
        assert len(test) and not set(train % count) & set(test % count)


def test_a_copy_is_no_second_capture(tmp_path):
    for seed, address in enumerate([A, B]):
        write_capture(tmp_path / "first", address, noise(10, seed))
        write_capture(tmp_path / "quieter", address, noise(10, seed) / 3, "c2")
    assert split_trial(rffi.load_dataset(tmp_path)).split.name == "time"
    with pytest.raises(RffiError, match=r"only one capture.*copies: 20 frames"):
        split_trial(rffi.load_dataset(tmp_path), "capture")


def test_no_real_frame_is_taken_for_a_copy(outside_data):
    dataset = rffi.load_dataset(outside_data / "smorffi")
    assert original_rows(dataset).tolist() == list(range(27))


def test_test_frames_that_are_training_frames_are_left_out(places):
    training = load_quietly(places / "0")
    trial = transfer_trial(training, load_quietly(places))
    assert all("/1/" in file for file in trial.dataset.table["file"][trial.folds[0].test])
    assert sum(omission.rows for omission in trial.dataset.omissions) == 240
    with pytest.raises(RffiError, match="also training data"):
        transfer_trial(load_quietly(places), training)


def test_copies_are_known_by_their_features_where_preambles_are_gone(places, tmp_path):
    training = load_quietly(places / "0", "smorffi-v1")
    table = training.features["smorffi-v1"].assign(mac=training.table["label"])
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


def test_each_value_of_a_column_is_held_out_in_the_rows_as_given(receivers):
    shuffled = receivers.select(np.random.default_rng(0).permutation(len(receivers)))
    table = shuffled.table
    table.loc[:9, "flaws"], table.loc[10:19, "receiver"] = "clipped", ""
    folds = list(rffi.ColumnSplit("Receiver").split(shuffled))
    assert [set(table["receiver"][test]) for _, test in folds] == [{"rx0"}, {"rx1"}, {"rx2"}]
    sound = set(np.flatnonzero(table["flaws"] == "")) - set(range(20))
    for train, test in folds:
        assert table["receiver"][train].nunique() == 2
        assert sorted([*train, *test]) == sorted(sound)


@pytest.mark.parametrize(
    "split", [rffi.TimeSplit(), rffi.RandomSplit(3), rffi.CaptureSplit(), rffi.ColumnSplit("day")]
)
def test_splitters_serve_scikit_learn(split):
    labels, days = np.tile(np.repeat([4, 7], 10), 2), np.repeat([1, 2], 20)
    values = labels[:, None] + np.linspace(0, 1, 40)[:, None]
    scores = cross_val_score(KNeighborsClassifier(), values, labels, groups=days, cv=split)
    assert scores.tolist() == [1] * split.get_n_splits(values, labels, days)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=split)
    assert search.fit(values, labels, groups=days).best_score_ == 1


def test_a_users_splitter_or_folds_are_taken_unless_they_overlap(places):
    dataset = load_quietly(places)
    assert split_trial(dataset, GroupKFold(2)).notes == [notes.HELD_OUT_CAPTURES]
    assert split_trial(dataset, KFold(3, shuffle=True)).notes == [notes.SHARED_CAPTURES]
    trial = split_trial(dataset, [(np.arange(240), np.arange(250, 300))])
    assert sorted(trial.positions[trial.folds[0].test]) == list(range(250, 300))
    with pytest.raises(RffiError, match="both train and test"):
        split_trial(dataset, [(np.arange(240), np.arange(239, 300))])


def test_a_split_that_mixes_receivers_or_channels_says_so(receivers):
    of_receivers = notes.not_held_out("receiver", "receiver", 3)
    assert split_trial(receivers, "time").cautions == [of_receivers]
    assert split_trial(receivers, "day").cautions == []
    with pytest.warns(rffi.DatasetWarning, match="spans 3 receivers"):
        assert of_receivers in rffi.evaluate(receivers, classifier="lda", split="time").notes
    hopping = receivers.select(np.arange(len(receivers)))
    hopping.table["frequency_hz"] = np.resize([2412e6, 2437e6], len(hopping))
    of_channels = notes.not_held_out("frequency_hz", "channel", 2)
    assert split_trial(hopping, "receiver").cautions == [of_channels]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("dya", "choose from capture, time, random, receiver.*day"),
        ("label", "none of the devices in a held-out `label`"),
        ("frequency_hz", "has 0 values"),
    ],
)
def test_a_column_that_cannot_be_held_out_is_refused(receivers, column, words):
    with pytest.raises(RffiError, match=words):
        split_trial(receivers, column)
