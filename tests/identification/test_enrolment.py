from dataclasses import replace

import numpy as np
import pytest

import rffi
from fleets import accuracy, capture_of, dataset_of, relabelled, share
from rffi.dataset.dataset import concatenate
from rffi.errors import RffiError
from rffi.simulate import Receiver


def test_addresses_heard_in_passing_are_not_enrolled(model, fleet):
    addresses = [f"06:00:00:00:00:{number:02x}" for number in range(200)]
    extended = model.extended(
        concatenate([capture_of(fleet, 9, 2, [1]), dataset_of(fleet.preambles(0, 200), addresses)])
    )
    assert list(extended.labels) == list(model.labels)
    assert "200 devices" in extended.remarks()[0]


def test_one_radio_with_two_addresses_is_reported_and_matches_under_both(model, fleet):
    second = relabelled(capture_of(fleet, 60, take=1, devices=[3]), "06:00:00:00:00:01")
    both = model.extended(second)
    assert model.remarks() == []
    assert both.remarks() == [
        f"Cannot be told apart, and may be one radio: {fleet.address(3)} and 06:00:00:00:00:01."
    ]
    moved = capture_of(fleet, 40, place=1, devices=[3])
    for frames in (moved, relabelled(moved, "06:00:00:00:00:01")):
        assert share(both.predict(frames), "match") == 1


def test_a_label_owns_every_address_that_it_used(fleet, tmp_path):
    addresses = ["02:00:00:00:00:0a", "06:00:00:00:00:0a"]
    heard = dataset_of(fleet.preambles(0, 42), ["", "0a:00:00:00:00:01", *addresses * 20])
    heard.table["label"] = "lobby"
    rffi.save_model(rffi.train(heard), tmp_path / "model")
    model = rffi.load_model(tmp_path / "model")
    assert list(model.addresses) == addresses
    assert list(model.renamed(addresses[1], "hall").labels) == ["hall"]
    later = dataset_of(fleet.preambles(0, 20, place=1), addresses * 10)
    assert share(model.predict(later), "match") == 1


def test_a_device_with_only_flawed_frames_is_named_as_text(fleet):
    heard = capture_of(fleet, 20, devices=[0, 1])
    heard.table.loc[20:, ["label", "flaws"]] = "\x1b[2J", "clipped"
    assert rffi.train(heard).remarks() == [
        "Not enrolled, with fewer than 3 sound frames, 1 device: \\x1b[2J."
    ]


def test_two_radios_under_one_address_are_reported_and_the_rarer_is_left_out(fleet):
    preambles = fleet.preambles(0, 90)
    preambles[::3] = fleet.preambles(2, 30)
    model = rffi.train(dataset_of(preambles, [fleet.address(0)] * 90))
    assert f"Two radios seem to have sent at once as {fleet.address(0)}" in model.remarks()[0]
    assert model.profiles["frame_count"].sum() == 60


def test_new_hardware_is_refused_until_the_old_is_removed(model, fleet):
    new = relabelled(capture_of(fleet, 40, 1, [13]), fleet.address(0))
    with pytest.raises(RffiError, match=f"--remove {fleet.address(0)}"):
        model.extended(new)
    assert accuracy(model.without(fleet.address(0)).extended(new).predict(new)) > 0.9


def test_nobody_is_advised_to_replace_an_owner_with_its_impostor(model, fleet):
    preambles = fleet.preambles(13, 90, place=1)
    preambles[::3] = fleet.preambles(0, 30, place=1)
    with pytest.raises(RffiError, match=r"two radios sent .* nobody is spoofing$"):
        model.extended(dataset_of(preambles, [fleet.address(0)] * 90))


def test_a_radio_keeps_each_of_its_modes(fleet):
    def in_two_modes(place):
        preambles = fleet.preambles(0, 60, place=place)
        power = abs(preambles[::2]) ** 2
        preambles[::2] *= 1 - 0.2 * power / power.mean(axis=1, keepdims=True)
        return dataset_of(preambles, [fleet.address(0)] * 60, f"place{place}")

    model = rffi.train(in_two_modes(0))
    assert list(model.profiles["frame_count"]) == [30, 30]
    assert share(model.predict(in_two_modes(1)), "match") == 1


def test_more_captures_through_any_receiver_make_nothing_worse(model, fleet):
    other = fleet.under(channel=36, receiver=Receiver.numbered(1))
    more = model.extended(capture_of(other, 40, 2, range(12)))
    more = more.extended(capture_of(fleet.under(snr_db=10), 300, 3, range(12)))
    moved = capture_of(fleet, 40, 1, range(12))
    assert accuracy(more.predict(moved)) >= accuracy(model.predict(moved)) - 0.01
    assert share(more.predict(moved), "match") >= share(model.predict(moved), "match")


def test_one_odd_device_does_not_blur_the_others(model, fleet):
    shaky = fleet.under(cfo_jitter_hz=20e3, transient_jitter=0.4)
    moved = capture_of(fleet, 40, 1, range(12))
    with_it = model.extended(capture_of(shaky, 3000, devices=[15])).predict(moved)
    assert accuracy(with_it) >= accuracy(model.predict(moved)) - 0.01
    assert with_it["claim_score"].median() == pytest.approx(
        model.predict(moved)["claim_score"].median(), abs=1e-3
    )


def test_flawed_and_foreign_rows_are_not_enrolled(fleet):
    dataset = capture_of(fleet, 30, devices=[0])
    flaws = np.repeat(["", "foreign", "clipped"], 10)
    model = rffi.train(replace(dataset, table=dataset.table.assign(flaws=flaws)))
    assert model.profiles["frame_count"].sum() == 10
