"""Impostors who try, and the owners whom they resemble: simulated, with default settings."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rffi
from fleets import accuracy, capture_of, relabelled, share
from rffi.dataset.dataset import concatenate
from rffi.features import priors
from rffi.features.traits import Size
from rffi.monitoring.replay import replay
from rffi.simulate import ESP32, MAKES, Campaign, Fleet, Role, Spreads, Traffic
from situations import (
    UNLIKE_FLEETS,
    Situation,
    calibration_error,
    heard,
    lda_accuracy,
    two_days_and_another_receiver,
)

OWNERS, SEED = 12, 43
FLEET = Fleet(2 * OWNERS, SEED)
OTHER_MAKES = replace(FLEET, makes=[ESP32] * OWNERS + list(MAKES.values())[4:] * OWNERS)
SOME_DEAUTHENTICATIONS = ["data"] * 4 + ["deauthentication"]
OFDM_AND_DSSS = pytest.mark.parametrize("rate", ["12", "2"])


@cache
def model():
    return rffi.train(Situation().enrolment(OWNERS, SEED))


@cache
def model_at(rate):
    return rffi.train(heard(Campaign(FLEET, 24, devices=range(OWNERS)), Traffic([rate], 100)))


def accused(found):
    return {alert.mac_address for alert in found.alerts}


@pytest.mark.parametrize("rung", ["carrier", "clock"])
def test_another_make_is_caught_on_its_victims_crystal(rung):
    roles = {OWNERS + victim: Role(12, victim, imitates=rung) for victim in range(8)}
    found = replay(model(), heard(Campaign(OTHER_MAKES, 0, 1, devices=[], roles=roles)))
    assert accused(found) == set(FLEET.addresses[:8])
    assert share(found.predictions, "match") < 0.05


def test_an_imitator_has_what_it_copied_and_nothing_more():
    def measured(rung):
        roles = {OWNERS: Role(30, 0, imitates=rung)}
        table = heard(Campaign(OTHER_MAKES, 30, 1, devices=[0], roles=roles)).table
        names = ["frame_cfo_hz", "clock_ppm", "frame_compression_re", "frame_ramp_db"]
        apart = table.groupby("sender")[names].median().diff().iloc[1].abs()
        return list(apart < [400, 0.8, 0.002, 0.2])

    for copied, rung in enumerate(["nothing", "carrier", "clock", "chain", "everything"]):
        assert measured(rung) == [index < copied for index in range(4)]
    assert measured("replay")[:2] == [True, True]


@pytest.mark.parametrize("rung", ["everything", "replay"])
def test_a_perfect_copy_is_caught_by_its_place_while_the_owner_is_heard(rung):
    roles = {OWNERS + v: replace(Role.deauthenticator(v), imitates=rung) for v in range(10)}
    found = replay(model(), heard(Campaign(FLEET, 24, 1, devices=range(OWNERS), roles=roles)))
    assert accused(found) <= set(FLEET.addresses[:10])
    assert len(accused(found)) >= 9
    assert any("another spot" in alert.reason for alert in found.alerts)


@OFDM_AND_DSSS
def test_a_perfect_copy_is_picked_from_among_the_owners_own_deauthentications(rate):
    copy = Role(3, frame_types=["deauthentication"], during=(0.3, 0.8), imitates="everything")
    roles = {OWNERS + victim: replace(copy, address_of=victim) for victim in range(10)}
    traffic = Traffic([rate], 100, frame_types=SOME_DEAUTHENTICATIONS)
    frames = heard(Campaign(FLEET, 30, 1, devices=range(OWNERS), roles=roles), traffic)
    alerts = replay(model_at(rate), frames).alerts
    assert len({alert.mac_address for alert in alerts}) >= 7
    senders = frames.table.set_index("sample_index")["sender"]
    assert all((senders[alert.frames["sample_index"]] >= OWNERS).all() for alert in alerts)


@OFDM_AND_DSSS
def test_owners_may_throw_stations_off(rate):
    traffic = Traffic([rate], 100, frame_types=SOME_DEAUTHENTICATIONS)
    frames = heard(Campaign(FLEET, 60, 1, devices=range(OWNERS)), traffic)
    assert replay(model_at(rate), frames).alerts == []


@OFDM_AND_DSSS
@pytest.mark.parametrize("frames_at_a_spot", [1, 5, 30])
def test_owners_may_switch_antennas_or_move_meanwhile(frames_at_a_spot, rate):
    fleet, traffic = FLEET.under(day=1), Traffic([rate], 100, frame_types=SOME_DEAUTHENTICATIONS)
    spots = [heard(Campaign(fleet, 60, p, devices=range(4)), traffic) for p in (1, 2)]
    turns = [spot.table.groupby("label").cumcount() for spot in spots]
    chosen = np.concatenate([t // frames_at_a_spot % 2 == n for n, t in enumerate(turns)])
    frames = concatenate(spots)
    frames.table["capture_id"], frames.table["time_s"] = "one", np.concatenate(turns) / 10
    assert replay(model_at(rate), frames.select(chosen)).alerts == []


@pytest.mark.parametrize("name", list(UNLIKE_FLEETS)[:3])
def test_a_fleet_that_the_priors_do_not_describe_is_learnt(name):
    enrolled, later = two_days_and_another_receiver(Fleet(123, SEED, **UNLIKE_FLEETS[name]))
    for features in ("whole-frame", "hardware"):
        learnt = rffi.train(enrolled, features)
        found = replay(learnt, later)
        # So few frames leave each accuracy uncertain by 0.01.
        assert accuracy(found.predictions) > lda_accuracy(enrolled, later, features) - 0.02
        assert calibration_error(learnt, later) < 0.05
        assert found.alerts == []


def test_spreads_and_drifts_are_the_fleets():
    def crystal_sizes(**factors):
        fleet = Fleet(60, SEED, spreads=Spreads().scaled(**factors))
        days = concatenate([capture_of(fleet, 30, place) for place in (0, 1)])
        known = rffi.train(days).gallery.known
        return np.sqrt([known.spread[0, 0], known.drift[0, 0]])

    assert crystal_sizes() == pytest.approx([3.7, 0.28], rel=0.3)
    assert crystal_sizes(spread=0.5, drift=3) == pytest.approx([1.85, 0.85], rel=0.3)


def test_editing_a_prior_changes_no_stored_model(tmp_path, monkeypatch):
    rffi.save_model(model(), tmp_path / "model")
    frames = heard(Campaign(FLEET, 4, 1))
    before = rffi.load_model(tmp_path / "model").predict(frames)
    edited = replace(priors.FRAME_LEAK, jitter=Size(0.1), drift=Size(0.1), makes=1.0)
    monkeypatch.setattr(priors, "FRAME_LEAK", edited)
    assert rffi.load_model(tmp_path / "model").predict(frames).equals(before)
    assert not rffi.train(Situation().enrolment(OWNERS, SEED)).predict(frames).equals(before)


def test_a_calibration_that_fails_says_so():
    frames = heard(Campaign(FLEET.under(channel=36), 20, 1, devices=range(OWNERS)))
    frames.table["frequency_hz"] = 2437e6 / 3
    found = replay(model(), frames)
    assert "uncalibrated" in [notice.kind for notice in found.notices]
    assert found.alerts == []


def test_wrong_claims_cost_preambles_nothing():
    fleet = Fleet.simple(40, SEED)
    known, later = rffi.train(capture_of(fleet, 100)), capture_of(fleet, 20, 1)
    wrong = known.judge(relabelled(later, np.roll(later.table["label"], 20)))
    senders = later.table["label"].to_numpy()[wrong.rows[:, 0]]
    assert np.mean(wrong.predictions["best_match"] == senders) == accuracy(known.predict(later))
