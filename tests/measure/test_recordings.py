"""Whole-frame measurements of real radios, and of other programs' flawless frames."""

import numpy as np
import pandas as pd
import pytest

import air
from measured import errors, measured, rms_of_parts

D7_72, INTEL = 0x4CEDFBA9D772, 0x00216AB54616


@pytest.fixture(scope="module")
def real(outside_data):
    """A mode is one radio's frames of one format in one recording."""
    paths = [*outside_data.glob("openofdm/*.cs16"), *outside_data.glob("radios/*.cs16")]
    table = pd.concat(
        measured(air.read_cs16(path)).assign(folder=path.parent.name, file=path.stem)
        for path in sorted(paths)
    )
    return table.assign(mode=table.groupby(["file", "transmitter_address", "format"]).ngroup())


@pytest.fixture(scope="module")
def access_point(real):
    table = real[real.folder == "openofdm"]
    assert table.file.nunique() == 11
    return table


def spreads(table, name, by):
    return table.groupby(by)[name].apply(
        lambda values: rms_of_parts(values - values.mean()) * np.sqrt(1 + 1 / (len(values) - 1))
    )


def test_every_labelled_frame_is_measured(real):
    assert len(real) >= 300
    assert real[["frame_cfo_hz", "frame_image", "frame_compression"]].notna().all(axis=None)


def test_the_access_point_is_steady_within_each_recording(access_point):
    cfo_hz = spreads(access_point, "frame_cfo_hz", "file")
    # That one has short frames only, and its carrier falls by 400 Hz meanwhile.
    assert cfo_hz.pop("conducted_dot11n_65mbps") < 270
    assert cfo_hz.max() < 250
    assert spreads(access_point, "frame_compression", "file").max() < 0.00155
    # By cable its legacy and its 802.11n frames have images that lie 0.004 apart.
    assert spreads(access_point, "frame_image", "mode").max() < 0.001
    assert spreads(access_point, "frame_image", "file").max() < 0.002


def test_the_receivers_image_is_the_same_in_every_recording(access_point):
    images = access_point.groupby("file").receiver_image.mean()
    np.testing.assert_allclose(images.abs(), 0.0155, atol=0.0015)


def test_the_clock_gives_the_carrier(access_point):
    weights = access_point.clock_error_ppm**-2
    clock_ppm = np.average(access_point.clock_ppm, weights=weights)
    assert access_point.frame_cfo_hz.mean() / clock_ppm == pytest.approx(5250, rel=0.03)


@pytest.mark.parametrize(
    "name",
    [
        *["frame_cfo_hz", "clock_ppm", "phase_noise_deg", "symbol_delay_samples", "frame_ramp_db"],
        *["frame_image", "frame_image_slope", "frame_leak", "frame_compression", "receiver_image"],
    ],
)
def test_errors_are_the_size_of_the_real_spreads(real, name):
    """By the median, since a few frames come from another antenna or after a retune."""
    scores = []
    for _, mode in real.groupby("mode"):
        values, deviations = mode[name].to_numpy(), errors(mode, name)
        steps = np.diff(values) / np.hypot(deviations[1:], deviations[:-1])
        scores += [steps.real, steps.imag] if np.iscomplexobj(steps) else [steps]
    scores = np.abs(np.concatenate(scores))
    assert 0.6 < np.median(scores) / 0.6745 < 1.3
    assert np.mean(scores > 4) < 0.02


def test_only_one_real_radio_sends_through_several_chains(real):
    legacy = real[real.format == 0]
    mix = legacy.groupby(legacy.transmitter_address == D7_72).frame_chain_mix
    assert mix.max()[False] < 0.3 and mix.min()[True] > 0.5


def test_the_symbols_edges_show_the_cyclic_shift_and_the_window(real, access_point):
    delays = access_point.groupby([access_point.file.str[:8], "format"]).symbol_delay_samples
    np.testing.assert_allclose(delays.median(), [4.5, 1.5, 0.5, 0.5], atol=0.06)
    intel = real[real.transmitter_address == INTEL].symbol_delay_samples
    assert intel.median() == pytest.approx(0.25, abs=0.06)


def test_the_ramp_tells_real_radios_apart_by_cable_and_by_air(real, access_point):
    assert np.ptp(access_point.groupby("file").frame_ramp_db.median()) < 0.15
    assert np.ptp(real.groupby("transmitter_address").frame_ramp_db.median()) > 0.8


def test_another_programs_frames_have_no_flaws(outside_data):
    frames = np.load(outside_data / "gr-ieee802-11-frames.npz")
    bursts = [frames[name] for name in frames if name.startswith("iq_")]
    samples, _ = air.line_up([burst / burst[:320].std() for burst in bursts], 400)
    table = measured(air.noisy(np.random.default_rng(0), air.shifted(samples, 50e3), 60))
    assert len(table) >= 32
    assert table.frame_misfit_db.max() < -48
    flaws = ["frame_image", "frame_image_slope", "frame_leak", "frame_compression"]
    assert table[flaws].abs().max(axis=None) < 5e-4
