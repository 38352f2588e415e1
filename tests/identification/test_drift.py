"""One radio's own crystal moves while the others' stay."""

import numpy as np
import pytest

from fleets import dataset_of, share
from rffi.monitoring.replay import replay
from rffi.preamble import SAMPLE_RATE_HZ

ROUNDS, HZ_PER_PPM = 120, 2437


def two_hours(fleet, offsets_ppm, sender=0):
    """Each minute, six radios send a frame. `sender` takes address 0, with its crystal moved."""
    preambles = np.stack([fleet.preambles(d, ROUNDS, place=1) for d in (sender, 1, 2, 3, 4, 5)], 1)
    turns = np.outer(offsets_ppm, np.arange(288)) * HZ_PER_PPM / SAMPLE_RATE_HZ
    preambles[:, 0] *= np.exp(2j * np.pi * turns)
    dataset = dataset_of(preambles.reshape(-1, 288), fleet.addresses[:6] * ROUNDS)
    dataset.table["time_s"] = dataset.table.index * 10.0
    return dataset


def last_scores(model, dataset):
    judgement = replay(model, dataset)
    own = judgement.predictions[:ROUNDS]
    return own["claim_score"][-20:].median(), share(own, "match"), judgement.alerts


def test_a_slow_drift_is_followed_and_a_jump_as_far_is_not(model, fleet):
    slow, matched, alerts = last_scores(model, two_hours(fleet, np.linspace(0, 3, ROUNDS)))
    jumped, _, _ = last_scores(model, two_hours(fleet, np.repeat([0, 3], [ROUNDS - 20, 20])))
    still, _, _ = last_scores(model, two_hours(fleet, np.zeros(ROUNDS)))
    assert (matched, alerts) == (1, [])
    assert slow == pytest.approx(still, abs=0.01)
    assert 1 - jumped > 20 * (1 - slow)


def test_an_impostor_that_slides_its_crystal_steers_nothing(model, fleet):
    apart_ppm = (fleet.radio(0).cfo_hz - fleet.radio(13).cfo_hz) / HZ_PER_PPM
    slid = two_hours(fleet, np.linspace(apart_ppm, apart_ppm + 3, ROUNDS), sender=13)
    sudden = two_hours(fleet, np.repeat([apart_ppm - 9, apart_ppm + 3], ROUNDS // 2), sender=13)
    assert last_scores(model, slid)[0] < 2 * last_scores(model, sudden)[0] < 0.05
