"""Radios that were enrolled on legacy frames of 20 MHz, heard elsewhere in newer formats."""

from functools import cache

import pytest

import rffi
from rffi.monitoring.replay import replay
from rffi.simulate import ESP32, Campaign, Fleet, Traffic
from situations import heard

RADIOS, FRAMES = 6, 12


def fleet_of(chains):
    return Fleet(RADIOS, 41, makes=[ESP32.with_chains(chains)]).under(channel=44)


@cache
def model_of(chains):
    return rffi.train(heard(Campaign(fleet_of(chains), 30)))


@pytest.mark.parametrize(
    "rate",
    [
        *("mcs3-ldpc", "he3", "he2-ltf4", "er1", "eht3"),
        *("mcs3-40mhz", "vht2-80mhz-ldpc", "he2-80mhz"),
        *("mcs2-stbc", "he2-stbc"),
    ],
)
def test_owners_are_recognised_and_not_accused(rate):
    chains = 1 + ("stbc" in rate)
    frames = heard(Campaign(fleet_of(chains), FRAMES, place=1), Traffic([rate], 400))
    judgement = replay(model_of(chains), frames, 4)
    assert len(frames) > 0.9 * RADIOS * FRAMES
    assert (judgement.predictions["verdict"] == "match").mean() > 0.9
    assert judgement.alerts == []
