"""What spoils a fingerprint is named, and sound frames are left alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

import air
from gnuradio import rffi
from rffi.simulate import ESP32, N210, Air, Campaign, Fleet, Traffic

OFDM = Traffic(["6", "12", "mcs0"], (60, 200))
DSSS = Traffic(["2", "11"], 28)
FLEET = Fleet(12, seed=3)


def words(frames):
    return [
        " ".join(word for bit, word in enumerate(rffi.FRAME_FLAWS) if flaws >> bit & 1)
        for flaws in frames["flaws"]
    ]


def flaws_in(samples):
    return words(air.receive(samples).good)


def heard(fleet, traffic):
    return np.concatenate([block for block, _ in Air(Campaign(fleet, 4), traffic).blocks()])


def rounded(samples, scale, low=-128, high=127):
    return np.clip(np.round(samples.view(np.float32) * scale), low, high).view(np.complex64)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def scene(rng, mode=6, length_bytes=100, snr_db=30):
    """Twenty frames, and where they start."""
    samples, starts = air.line_up(air.traffic(rng, mode, length_bytes, 20)[1], 700)
    return air.noisy(rng, air.shifted(samples, 31e3), snr_db), starts


@pytest.mark.parametrize("traffic", [OFDM, DSSS], ids=["ofdm", "dsss"])
@pytest.mark.parametrize(
    "fleet",
    [
        FLEET.under(snr_db=8),
        FLEET.under(snr_db=50, echo=(600, -3)),
        FLEET.under(snr_db=35, echo=(1000, -10)),
        FLEET.under(receiver=replace(N210, iq_image=0.08, dc=2, tuning_error_hz=2e5)),
        Fleet(12, makes=[ESP32.with_chains(2)]),
    ],
    ids=["noise", "echo", "long echo", "cheap receiver", "two chains"],
)
def test_sound_frames_have_none(fleet, traffic):
    found = Counter(flaws_in(heard(fleet, traffic)))
    assert list(found) == [""]
    assert found[""] > 24


@pytest.mark.parametrize("mode", [6, 54, "mcs1", 1, 11])
def test_no_noise_and_few_bits_are_no_flaw(rng, mode):
    samples = air.line_up(air.traffic(rng, mode, 28, 20)[1], 0)[0]
    assert flaws_in(samples) == [""] * 20
    for scale in (9, 30):
        assert set(flaws_in(rounded(scene(rng, mode, 28, 40)[0], scale))) == {""}


def test_rounding_that_repeats_is_no_flaw(rng):
    samples = air.line_up(air.traffic(rng, 6, 28, 100)[1], 400)[0]
    assert flaws_in(rounded(air.noisy(rng, samples, 30), 2.5)) == [""] * 100


@pytest.mark.parametrize("traffic", [OFDM, DSSS], ids=["ofdm", "dsss"])
@pytest.mark.parametrize(
    ("setting", "word"),
    [
        ({"squelch_share": 1}, "cut_start"),
        ({"agc_step_db": 6}, "gain_step"),
        ({"headroom_db": -3}, "clipped"),
    ],
)
def test_a_simulated_receivers_flaws(traffic, setting, word):
    found = flaws_in(heard(FLEET.under(receiver=replace(N210, **setting)), traffic))
    assert len(found) > 12
    assert sum(word in flaws for flaws in found) >= 0.95 * len(found)


@pytest.mark.parametrize(("lost", "word"), [(24, ""), (36, "cut_start"), (170, "cut_start")])
def test_a_squelch_that_closes_the_gaps(rng, lost, word):
    sent = [burst[lost:] for burst in air.traffic(rng, 12, 100, 10)[1]]
    assert set(flaws_in(air.noisy(rng, air.line_up(sent, 40)[0], 30))[1:]) == {word}


@pytest.mark.parametrize("place", [44, 100, 170, 230, 290, 360, 1200])
@pytest.mark.parametrize("gain", [0.6, 1.5])
def test_a_gain_step_anywhere(rng, place, gain):
    samples, starts = scene(rng)
    for start in starts:
        samples[start - 300 : start + place] *= gain
    assert flaws_in(samples) == ["gain_step"] * 20


@pytest.mark.parametrize("gain", [0.75, 1.3])
def test_a_small_gain_step_early_in_802_11b(rng, gain):
    samples, starts = scene(rng, 11, 28)
    for start in starts:
        samples[start - 300 : start + 100] *= gain
    assert flaws_in(samples) == ["gain_step"] * 20


@pytest.mark.parametrize(("rail", "unit"), [(128, 1 / 127), (2048, 1), (32768, 1e-9)])
def test_slight_clipping_at_any_full_scale(rng, rail, unit):
    samples = rounded(scene(rng)[0], rail / 1.8, -rail, rail - 1) * unit
    assert flaws_in(samples) == ["clipped"] * 20


def test_clipping_before_a_resampler(rng):
    wide = scipy.signal.resample_poly(scene(rng)[0], 2, 1).astype(np.complex64)
    assert flaws_in(scipy.signal.resample_poly(rounded(wide, 110), 1, 2)) == ["clipped"] * 20


@pytest.mark.parametrize("lead", [-250, -100, 0, 500, 1500, 2100])
@pytest.mark.parametrize("level_db", [-8, -18])
def test_another_frame_over_the_preamble(rng, lead, level_db):
    """The other frame has 2,240 samples, and begins this long before ours of 1,360."""
    samples = np.zeros((10, 6000), np.complex64)
    for row in samples:
        ours, other = (air.traffic(rng, 6, length, 1)[1][0] for length in (33, 66))
        row[2500:][: len(ours)] += ours
        row[2500 - lead :][: len(other)] += air.shifted(other, 9e4) * 10 ** (level_db / 20)
    good = air.receive(air.noisy(rng, samples.ravel(), 35)).good
    # Preambles that begin together beat, which passes for a change of gain.
    word = "overlapped" if lead else "gain_step"
    assert words(good[good["length_bytes"] == 33]) == [word] * 10


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(("place", "word"), [(-1, ""), (34, "not_finite"), (1000, "not_finite")])
def test_samples_that_are_not_finite(rng, value, place, word):
    samples, starts = scene(rng)
    samples[starts + place] = value
    assert set(words(air.receive(samples).frames)) == {word}


def test_real_recordings_have_only_their_squelchs(outside_data):
    found = Counter()
    for path in (*outside_data.glob("openofdm/*.cs16"), *outside_data.glob("radios/*.cs16")):
        frames = air.receive(air.read_cs16(path)).frames
        found.update(words(frames[frames["mpdu_index"] == 0]))
    assert found == {"": 384, "cut_start": 23}
