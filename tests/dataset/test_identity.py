"""A frame is known by its exact samples, and nothing is dropped for resembling something."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import air
import rffi
from captures import A, B, capture, integers
from dataset_files import load_quietly
from rffi.dataset.stored_frames import Multiset, StoredFrames
from rffi.evaluation.copies import original_rows

FAMILIES = pytest.mark.parametrize("mode", [12, 11], ids=["ofdm", "dsss"])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sent(mode, frames=6, seed=0):
    rng = np.random.default_rng(seed)
    bursts = [air.modulate(air.mpdu(rng, 60, (A, B)[n % 2]), mode, rng) for n in range(frames)]
    return air.shifted(air.line_up(bursts, 300)[0], 20e3)


def heard(samples, seed=0, snr_db=30, level=0.125):
    return air.noisy(np.random.default_rng(seed), samples, snr_db) * np.float32(level)


def rows_on_disk(folder):
    return sum(len(pd.read_csv(path)) for path in Path(folder).glob("*.csv"))


def count_originals(*folders):
    return len(set(original_rows(load_quietly(list(folders)))))


@FAMILIES
@pytest.mark.parametrize("snr_db", [20, 45])
def test_triggered_recordings_of_one_test_frame_are_all_kept(mode, snr_db):
    frame = sent(mode, frames=1)
    for take in range(30):
        heard(frame, take, snr_db).tofile(f"{take}.cf32")
    capture(f"--input {' '.join(f'{take}.cf32' for take in range(30))} --output data")
    assert rows_on_disk("data") == len(rffi.load_dataset("data")) == count_originals("data") == 30


@FAMILIES
def test_frames_without_noise_differ_by_their_bytes(mode):
    for seed in (0, 1):
        (sent(mode, frames=1, seed=seed) / 8).astype(np.complex64).tofile("air.cf32")
        capture("--input air.cf32 --output data")
        capture(f"--input air.cf32 --output only-{seed}")
    assert rows_on_disk("data") == len(rffi.load_dataset(["only-0", "only-1"])) == 2


@FAMILIES
def test_a_true_copy_is_stored_and_loaded_once(mode):
    samples = heard(sent(mode))
    samples.tofile("air.cf32")
    samples.tofile("copy.cf32")
    samples[100:].tofile("cut.cf32")
    capture("--input air.cf32 copy.cf32 cut.cf32 --output data")
    capture("--input cut.cf32 --output cut")
    assert rows_on_disk("data") == len(load_quietly(["data", "cut"])) == 6


@FAMILIES
def test_rows_of_earlier_releases_are_known_without_an_id(mode):
    heard(sent(mode)).tofile("air.cf32")
    shutil.copy("air.cf32", "copy.cf32")
    capture("--input air.cf32 --output new")
    Path("old").mkdir()
    for path in Path("new").glob("*.csv"):
        pd.read_csv(path).drop(columns="frame_id")[:2].to_csv(Path("old", path.name), index=False)
    assert len(load_quietly(["old", "new"])) == 6
    capture("--input air.cf32 copy.cf32 --output old")
    assert rows_on_disk("old") == 6


@pytest.mark.parametrize(("mode", "level"), [(12, 0.02), (12, 0.125), (11, 0.125)])
def test_converted_copies_are_kept_and_evaluation_knows_them(mode, level):
    samples = heard(sent(mode, frames=20), level=level)
    samples.tofile("air.cf32")
    (samples * np.float32(0.37))[100:].tofile("quiet.cf32")
    integers(samples, np.int8).tofile("coarse.cs8")
    heard(air.shifted(sent(mode, frames=20, seed=1), 500), seed=1, level=level).tofile("again.cf32")
    capture("--input air.cf32 quiet.cf32 coarse.cs8 again.cf32 --output data")
    assert rows_on_disk("data") == len(rffi.load_dataset("data")) == 80
    assert count_originals("data") == 40


@pytest.mark.parametrize("case", ["triggered-dsss", "copy-in-one-run"])
def test_the_ledger(outside_data, case):
    expected = json.loads((outside_data / "ledger" / "cases.json").read_text())[case]["rows"]
    files = " ".join(map(str, sorted((outside_data / "ledger" / case).iterdir())))
    capture(f"--input {files} --output data")
    assert rffi.load_dataset("data").table["label"].value_counts().to_dict() == expected
    assert rows_on_disk("data") == count_originals("data") == sum(expected.values())


@given(st.lists(st.lists(st.lists(st.integers(-3, 3), max_size=20), max_size=4), max_size=4))
def test_a_frame_is_held_as_often_as_any_one_input_has_it(inputs):
    stored, kept, expected = StoredFrames(), Counter(), Counter()
    for batches in inputs:
        offered = Multiset()
        for keys in (np.array(batch, np.int64) for batch in batches):
            new = keys[stored.lacks(keys, offered)]
            stored.add(new)
            kept.update(new.tolist())
        expected |= Counter(key for batch in batches for key in batch)
    assert kept == expected
