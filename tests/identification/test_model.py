from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

import rffi
from fleets import accuracy, capture_of, dataset_of, share
from rffi.errors import RffiError
from rffi.features import MODEL_SETS
from rffi.identification import (
    GaussianClassifier,
    group_frames,
)
from rffi.identification.gallery import nearest
from rffi.model_settings import Settings
from rffi.simulate import Fleet


def test_a_fleet_of_123_is_known_after_a_move_and_strangers_are_not():
    fleet = Fleet.simple(123, 77)
    enrolled = rffi.train(capture_of(fleet, 300, devices=range(93)))
    everyone = enrolled.extended(capture_of(fleet, 300, devices=range(93, 123)))
    moved = capture_of(fleet, 40, place=1)
    assert accuracy(everyone.predict(moved)) > 0.92
    assert accuracy(everyone.predict(moved, 4)) > 0.98

    predictions = enrolled.predict(moved, 4)
    known = predictions["mac_address"].isin(enrolled.addresses)
    assert share(predictions[known], "match") > 0.9
    assert share(predictions[~known], "unknown") > 0.85


def test_placement_tells_apart_radios_that_only_stand_apart():
    fleet = Fleet.simple(1, 3)
    places = [fleet.preambles(0, 100, place=place) for place in range(8)]
    addresses = np.array([f"02:00:00:00:00:0{place}" for place in range(8)])
    early = dataset_of(np.concatenate([rows[:80] for rows in places]), addresses.repeat(80))
    later = dataset_of(np.concatenate([rows[80:] for rows in places]), addresses.repeat(20))
    assert accuracy(rffi.train(early, "placement").predict(later)) > 0.97
    assert accuracy(rffi.train(early, "hardware").predict(later)) < 0.35


@pytest.mark.parametrize("frames", [1, 4])
def test_the_claimed_address_decides_the_verdict_and_never_the_best_match(model, fleet, frames):
    preambles = fleet.preambles(3, 40, place=1)
    own, other, nobody = (
        model.predict(dataset_of(preambles, [fleet.address(device)] * 40), frames)
        for device in (3, 5, 15)
    )
    for claimed in (other, nobody):
        pd.testing.assert_frame_equal(
            claimed[["best_match", "score"]], own[["best_match", "score"]]
        )
        assert share(claimed, "mismatch") > 0.85
    assert share(own, "match") > 0.85


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_the_false_rejection_rate_is_kept_and_a_higher_one_refuses_more(fleet, rate):
    model = rffi.train(capture_of(fleet, 300), settings=Settings(rate))
    own = capture_of(fleet.under(snr_db=17), 100, place=1)
    swapped = dataset_of(own.preambles, np.roll(own.table["label"], 100))
    laxer = rffi.train(capture_of(fleet, 300), settings=Settings(rate / 3))
    assert share(model.predict(own), "match") > 1 - rate
    assert share(model.predict(swapped), "match") < share(laxer.predict(swapped), "match")


def test_radios_with_long_tails_keep_their_frames(fleet):
    def shaky(place):
        dataset = capture_of(fleet, 300, place)
        kicks_rad = 2e-3 * np.random.default_rng(place).standard_t(2, (len(dataset), 1))
        kicked = dataset.preambles * np.exp(1j * kicks_rad * np.minimum(np.arange(288), 64))
        return replace(dataset, preambles=kicked)

    assert share(rffi.train(shaky(0)).predict(shaky(1)), "unknown") < 0.06


def test_a_noisy_frame_counts_for_less(model, fleet):
    clean = capture_of(fleet, 30, place=1, devices=range(12))
    noisy = capture_of(fleet.under(snr_db=6), 90, 1, range(12))
    groups = np.hstack([clean.preambles[:, None], noisy.preambles.reshape(-1, 3, 288)])
    mixed = dataset_of(groups.reshape(-1, 288), noisy.table["mac_address"][::3].repeat(4))
    assert accuracy(model.predict(noisy)) < 0.8
    assert accuracy(model.predict(mixed, 4)) > accuracy(model.predict(clean)) - 0.01
    assert share(model.predict(noisy), "unknown") < 0.15


def test_stray_frames_of_another_radio_spoil_neither_enrolment_nor_a_decision(fleet):
    preambles = fleet.preambles(0, 200)
    preambles[::10] = fleet.preambles(2, 20)
    mixed = dataset_of(preambles, [fleet.address(0)] * 200)
    model = rffi.train(mixed)
    assert share(model.predict(mixed, 5), "match") > 0.9
    assert share(model.predict(capture_of(fleet, 50, 1, [2])), "unknown") > 0.95


def test_adding_devices_gives_the_model_of_all_of_them(model, fleet):
    added = rffi.train(capture_of(fleet, 150, devices=[0]))
    for device in range(1, 12):
        added = added.extended(capture_of(fleet, 150, devices=[device]))
    moved = capture_of(fleet, 20, place=1)
    pd.testing.assert_frame_equal(added.predict(moved), model.predict(moved), atol=1e-3)


def test_a_capture_that_is_added_again_takes_its_own_place(model, fleet):
    again = model.extended(capture_of(fleet, 150, devices=[2]))
    further = model.extended(capture_of(fleet, 150, place=1, devices=[2]))
    frame_counts = [each.profiles["frame_count"].sum() for each in (model, again, further)]
    assert frame_counts == pytest.approx([1800, 1800, 1950], abs=3)
    moved = capture_of(fleet, 20, place=1)
    pd.testing.assert_frame_equal(again.predict(moved), model.predict(moved), atol=1e-5)
    assert list(further.addresses) == list(model.addresses)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("features", [name for name in MODEL_SETS if name != "whole-frame"])
@pytest.mark.parametrize(("devices", "count"), [(1, 3), (1, 8), (2, 3), (3, 8)])
def test_tiny_enrolments_work(fleet, tmp_path, features, devices, count):
    enrolled = capture_of(fleet, count, devices=range(devices))
    rffi.save_model(rffi.train(enrolled, features), tmp_path / "model")
    model = rffi.load_model(tmp_path / "model")
    assert share(model.predict(enrolled), "match") >= (
        0.85 if features in ("hardware", "placement") else 0.75
    )
    assert share(model.predict(capture_of(fleet, 20, 1, range(8, 16)), 4), "unknown") > 0.8


def test_unusable_and_filtered_frames(model, fleet):
    dataset = capture_of(fleet, 5, devices=[0])
    dataset.preambles[1] = 0
    predictions = model.predict(dataset)
    assert list(predictions["verdict"]) == ["match", "undecided", "match", "match", "match"]
    assert predictions["best_match"][1] == ""
    with pytest.raises(RffiError, match="no usable frame"):
        rffi.train(dataset.select([1]))
    dataset.table["kalman"] = "published"
    with pytest.raises(RffiError, match="Kalman"):
        model.predict(dataset)


def test_noise_matches_no_radio_even_if_there_is_only_one(fleet):
    noise = np.random.default_rng(0).normal(size=(200, 576)).view(complex)
    model = rffi.train(capture_of(fleet, 50, devices=[0]))
    assert share(model.predict(dataset_of(noise, [fleet.address(0)] * 200)), "undecided") == 1


def test_placement_follows_a_wandering_channel(tmp_path):
    dataset = capture_of(Fleet.simple(123, 6), 200)
    early = dataset.table.index % 200 < 150
    rffi.save_model(rffi.train(dataset.select(early), "placement"), tmp_path / "model")
    assert accuracy(rffi.load_model(tmp_path / "model").predict(dataset.select(~early))) > 0.995
    assert (tmp_path / "model").stat().st_size < 5e6


@given(st.integers(1, 700), st.integers(1, 16), st.integers(0, 99))
def test_the_shortlist_holds_the_least_distances(width, count, seed):
    distances = np.random.default_rng(seed).random((3, width), np.float32)
    found = np.take_along_axis(distances, nearest(distances, count), axis=1)
    assert (np.sort(found) == np.sort(distances)[:, :count]).all()


def test_groups_keep_to_one_address_and_capture():
    table = pd.DataFrame({"label": list("abaabbaab"), "capture_id": list("111111222")})
    assert group_frames(table, 2).tolist() == [[0, 2], [1, 4], [6, 7]]
    assert group_frames(table, 4).shape == (0, 4)


def test_the_default_classifier_works_as_scikit_learn_expects():
    rng = np.random.default_rng(0)
    labels = np.repeat([7, 8, 9], 40)
    features = rng.normal(labels[:, None] * [5, 1e-9, 0], [1, 1e-9, 0])
    assert cross_val_score(GaussianClassifier(), features, labels).min() > 0.9
    assert GaussianClassifier().fit(features, labels).predict_proba(features).sum(
        1
    ) == pytest.approx(1)
