"""Whole frames of the simulated field fleet, through the receiver and with default settings."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rffi
from fleets import accuracy, relabelled, share
from rffi.models.review import twins
from rffi.monitoring.replay import replay
from rffi.simulate import N210, NO_TRANSIENT, Campaign, Fleet, Receiver, Role, Traffic
from situations import SITUATIONS, Situation, heard

RADIOS, SEED = 24, 41
FLEET = Fleet(RADIOS + 8, SEED)
BOTH_SETS = pytest.mark.parametrize("features", ["whole-frame", "hardware"])


@cache
def enrolment():
    return Situation().enrolment(RADIOS, SEED)


@cache
def model_of(features=None):
    return rffi.train(enrolment(), features)


def later(frames, devices=range(RADIOS), traffic=None, **conditions):
    campaign = Campaign(FLEET.under(**conditions), frames, place=1, devices=devices)
    return heard(campaign, *filter(None, [traffic]))


def off_by(ppm, **receiver):
    return replace(N210, crystal_ppm=ppm, **receiver)


@pytest.mark.parametrize("name", SITUATIONS)
def test_nobody_is_accused_and_owners_match(name):
    situation = SITUATIONS[name]
    enrolled = situation.enrolment(RADIOS, SEED) if situation.fleet else enrolment()
    frames = situation.later(RADIOS, SEED, 24)
    for features in ("whole-frame", "hardware"):
        judgement = replay(rffi.train(enrolled, features), frames, 4)
        excused = situation.spoils_frames and features == "hardware"
        good = judgement.predictions["verdict"].isin(["match", *["undecided"] * excused])
        assert good.mean() > 0.95
        assert judgement.alerts == []


def test_the_strays_of_a_mode_that_was_not_enrolled_are_no_second_sender():
    situation, seed = SITUATIONS["Two transmit chains"], 4004
    model = rffi.train(situation.enrolment(RADIOS, seed), "hardware")
    assert replay(model, situation.later(RADIOS, seed, 48)).alerts == []


def test_whole_frames_are_the_default_and_know_radios_far_better():
    frames = later(16, channel=11, receiver=Receiver.numbered(1))
    assert model_of().feature_set.name == "whole-frame"
    whole, preamble = (accuracy(model_of(name).predict(frames)) for name in (None, "hardware"))
    assert whole > 0.98
    assert 1 - whole < (1 - preamble) / 2


def test_radios_with_no_transient_are_told_apart():
    situation = Situation(fleet={"makes": [NO_TRANSIENT]})
    model = rffi.train(situation.enrolment(RADIOS, SEED))
    assert accuracy(model.predict(situation.later(RADIOS, SEED, 16))) > 0.95


def test_a_radio_is_known_on_the_other_modulation():
    dsss = Traffic(["1", "11"], (40, 80))
    from_dsss = rffi.train(heard(Campaign(Fleet(RADIOS, SEED), 20), dsss))
    for model, frames in ((model_of(), later(8, traffic=dsss)), (from_dsss, later(8))):
        judgement = replay(model, frames, 4)
        assert accuracy(judgement.predictions) > 0.9
        assert share(judgement.predictions, "match") > 0.95
        assert judgement.alerts == []


def test_strangers_on_a_third_of_the_addresses_are_caught_and_drag_nobody():
    impostors = {RADIOS + number: 3 * number for number in range(8)}
    fleet = FLEET.under(receiver=off_by(2))
    frames = heard(Campaign(fleet, 12, place=1, impostors=impostors))
    judgement = replay(model_of(), frames)
    accused = {alert.mac_address for alert in judgement.alerts}
    assert accused <= {FLEET.address(victim) for victim in impostors.values()}
    assert len(accused) >= 7
    assert not any(alert.best_match for alert in judgement.alerts)
    is_stranger = frames.table["sender"].to_numpy()[judgement.rows[:, 0]] >= RADIOS
    assert share(judgement.predictions[is_stranger], "unknown") > 0.85
    assert share(judgement.predictions[~is_stranger], "match") > 0.98


@BOTH_SETS
def test_wrong_claims_leave_the_best_match_as_it_is(features):
    frames = later(12, receiver=off_by(3))
    others = frames.table["sender"].map(lambda device: FLEET.address((device + 1) % RADIOS))
    judgement = replay(model_of(features), relabelled(frames, others))
    senders = frames.table["label"].to_numpy()[judgement.rows[:, 0]]
    right = np.mean(judgement.predictions["best_match"] == senders)
    assert right >= accuracy(model_of(features).predict(frames)) - 0.01 > 0.8


@BOTH_SETS
@pytest.mark.parametrize("devices", [[0], [1], [2, 3]])
def test_with_few_radios_on_the_air_an_unknown_receiver_accuses_nobody(features, devices):
    judgement = replay(model_of(features), later(80, devices, receiver=off_by(-6)), 4)
    assert share(judgement.predictions, "match") > 0.9
    assert judgement.alerts == []


@pytest.mark.parametrize(("warming_ppm", "count"), [(0, 0), (3, 1)])
def test_a_drifting_receiver_is_reported_once(warming_ppm, count):
    notices = replay(model_of(), later(24, receiver=off_by(0, warming_ppm=warming_ppm))).notices
    assert [notice.kind for notice in notices] == ["receiver_drift"] * count


def test_an_unknown_frequency_is_assumed_and_said():
    frames = later(4)
    frames.table["frequency_hz"] = np.nan
    judgement = replay(model_of(), frames)
    assert "taken to be 2437 MHz" in str(judgement.notices[0])
    assert share(judgement.predictions, "match") > 0.98


def test_spoilt_frames_are_no_hiding_place():
    roles = {RADIOS + 2: Role(40, address_of=0)}
    fleet = FLEET.under(receiver=replace(N210, squelch_share=1))
    frames = heard(Campaign(fleet, 8, place=1, devices=range(1, RADIOS), roles=roles))
    assert [alert.mac_address for alert in replay(model_of(), frames).alerts] == [FLEET.address(0)]
    (notice,) = replay(model_of("hardware"), frames).notices
    assert (notice.kind, notice.mac_address) == ("undecided_frames", FLEET.address(0))


@BOTH_SETS
def test_train_names_the_addresses_that_are_one_radio(features):
    model = rffi.train(Situation(fleet={"addresses_per_radio": 2}).enrolment(12, SEED), features)
    pairs = [sorted(model.labels[pair]) for pair in twins(model.gallery)]
    assert {first[3:] for first, second in pairs if first[3:] == second[3:]} == {
        address[3:] for address in FLEET.addresses[:12]
    }
    assert len(pairs) == 12
