"""802.11b's measurements: against the truth, and against the same radio's OFDM frames."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import air
from rffi.dataset.columns import DSSS_GAINS
from rffi.features.hardware import HardwareFeatures
from rffi.simulate import ESP32, N210, Air, Campaign, Fleet, Traffic

FLEET = Fleet(6, seed=3).under(snr_db=33, transient_jitter=0)
KNOTS = (16, 48, 80, 120, 160)


def heard(rate, frames_per_device, place=0):
    """A row for each frame, with its `device` and the true CFO and clock."""
    campaign = Campaign(FLEET, frames_per_device, place=place)
    samples, truth = Air(campaign, Traffic([rate], 60 if rate == "1" else 300)).whole()
    frames = air.receive(samples).frames
    names = set(frames.dtype.names) - {"mpdu", "networks", "preamble"}
    table = pd.DataFrame({name: frames[name] for name in names})
    if rate == "24":
        table = table.assign(**HardwareFeatures().compute(frames["preamble"]))
    assert len(table) == len(truth)
    device = (frames["transmitter_address"] & 0xFFFF).astype(int) - 1
    return table.assign(device=device, true_cfo_hz=truth["cfo_hz"], true_ppm=truth["clock_ppm"])


@pytest.fixture(scope="module", params=["1", "11"])
def rows(request):
    return heard(request.param, 16)


def complex_of(rows, name):
    return (rows[f"{name}_re"] + 1j * rows[f"{name}_im"]).to_numpy()


def assert_honest(misses, errors, at_most):
    assert np.median(errors) < at_most
    assert 0.4 < np.sqrt(np.mean(abs(misses / errors) ** 2)) < 1.8


def test_the_crystal(rows):
    assert_honest(rows["frame_cfo_hz"] - rows["true_cfo_hz"], rows["frame_cfo_error_hz"], 30)
    assert_honest(rows["clock_ppm"] - rows["true_ppm"], rows["clock_error_ppm"], 0.5)


def test_the_leak_as_far_as_the_unknown_pulse_lets_it_be_read(rows):
    true = np.array([FLEET.radio(device).carrier_leak for device in rows["device"]])
    found = complex_of(rows, "frame_leak")
    scale = np.vdot(true, found) / np.vdot(true, true)
    assert scale == pytest.approx(1, abs=0.12)
    assert_honest((found - scale * true) / np.sqrt(2), rows["frame_leak_error"], 0.001)


def test_the_two_images_are_told_apart(rows):
    misses = complex_of(rows, "receiver_image") - N210.iq_image
    assert_honest(misses / np.sqrt(2), rows["receiver_image_error"], 0.002)
    found = complex_of(rows, "frame_image")
    if (rows["rate_mbps"] == 1).all():
        assert np.isnan(found).all()
    else:
        true = np.array([FLEET.radio(device).iq_image for device in rows["device"]])
        assert_honest((found - true) / np.sqrt(2), rows["frame_image_error"], 0.001)


def test_the_turn_on_is_that_of_the_same_radio_s_ofdm_preamble_elsewhere(rows):
    ofdm = heard("24", 40, place=1).groupby("device").mean()
    pairs = [(f"transient_{k}_hz", f"frame_transient_{k}", "hz", 2500) for k in KNOTS]
    for theirs, ours, unit, at_most in [*pairs, ("droop_db", "frame_early_droop", "db", 0.06)]:
        misses = rows[f"{ours}_{unit}"] - rows["device"].map(ofdm[theirs])
        assert_honest(misses, rows[f"{ours}_error_{unit}"], at_most)


@pytest.mark.parametrize("droop_db", [-0.5, 0.5])
def test_a_large_droop_has_the_scale_of_ofdm_s(droop_db):
    rng = np.random.default_rng(0)
    radio = replace(ESP32, droop_db=droop_db)
    sent = [radio.emit(air.traffic(rng, mode, 40, 1)[1][0]) for mode in (24, 2)]
    frames = air.receive(air.noisy(rng, air.line_up(sent, 400)[0], 55)).frames
    expected_db = HardwareFeatures().compute(frames["preamble"][:1])["droop_db"][0]
    assert frames["frame_early_droop_db"][1] == pytest.approx(expected_db, abs=0.04)


@pytest.mark.parametrize("mode", [1, "2-short", 5.5, 11])
def test_the_gains_are_the_channel_s_at_any_rate(mode):
    rng = np.random.default_rng(0)
    direct, sent = (ESP32.emit(air.traffic(rng, each, 40, 1)[1][0]) for each in (1, mode))
    taps = np.array([0.5, 0, 0.25j])
    samples, _ = air.line_up([direct, np.convolve(sent, taps)], 400)
    frames = air.receive(air.noisy(rng, samples, 40)).frames
    found = [frames[name][1] / frames[name][0] for name in DSSS_GAINS]
    turns = np.outer(np.linspace(-7.5e6, 7.5e6, 13) / 20e6, range(len(taps)))
    assert found == pytest.approx(abs(np.exp(-2j * np.pi * turns) @ taps), abs=0.03)


def test_a_cut_start_leaves_the_crystal_and_no_turn_on():
    rng = np.random.default_rng(0)
    burst = ESP32.emit(air.traffic(rng, 2, 40, 1)[1][0])[100:]
    (frame,) = air.receive(air.noisy(rng, air.line_up([burst], 400)[0], 30)).frames
    assert frame["frame_cfo_hz"] == pytest.approx(ESP32.cfo_hz, abs=50)
    assert np.isnan([frame["frame_transient_16_hz"], frame["frame_early_droop_db"]]).all()
