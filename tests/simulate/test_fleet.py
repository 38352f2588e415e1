from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rffi import load_dataset
from rffi.preamble import LONG_SPECTRUM, training_fields
from rffi.simulate import ESP32, Conditions, Fleet, Link, Place, Radio
from rffi.simulate.emission import TAIL_SAMPLES
from rffi.simulate.place import propagate

USED = LONG_SPECTRUM != 0
SUBCARRIERS = np.arange(-32, 32)[USED]


def hertz(later, earlier, lag):
    return np.angle(np.sum(later * earlier.conj(), axis=1)) / lag * 20e6 / (2 * np.pi)


def settled_hz(rows):
    return hertz(rows[:, 220:284], rows[:, 156:220], 64)


def channels(rows):
    """Seen from index 156, so the first long symbol at 160 is a delay of 4."""
    steady = rows * np.exp(-2j * np.pi * np.outer(settled_hz(rows), np.arange(288)) / 20e6)
    spectra = np.fft.fftshift(np.fft.fft(steady[:, 156:220] + steady[:, 220:284]), axes=1)
    return (spectra * LONG_SPECTRUM)[:, USED]


def first_long_symbol(rows):
    delays = np.arange(0, 8, 0.01)
    responses = channels(rows) @ np.exp(2j * np.pi * np.outer(SUBCARRIERS, delays) / 64)
    return 156 + delays[np.abs(responses).argmax(axis=1)]


def channel_change_db(rows):
    """How far the channels of two rows typically differ, apart from gain and delay."""
    shapes = channels(rows) / np.linalg.norm(channels(rows), axis=1, keepdims=True)
    first, second = np.triu_indices(min(len(rows), 9), 1)
    delays = np.exp(2j * np.pi * np.outer(SUBCARRIERS, np.arange(-2, 2, 0.01)) / 64)
    likeness = np.abs((shapes[first] * shapes[second].conj()) @ delays).max(axis=1)
    return 10 * np.log10(np.median(1 - likeness**2) / 2)


def statistics(rows):
    power = np.mean(np.abs(rows) ** 2, axis=1)
    turn = np.exp(2j * np.pi * settled_hz(rows) * 64 / 20e6)[:, None]
    error = np.abs(rows[:, 224:] - rows[:, 160:224] * turn) ** 2 / power[:, None]
    short_bias_hz = hertz(rows[:, 16:128], rows[:, :112], 16) - settled_hz(rows)
    return {
        "level_db": np.mean(10 * np.log10(power)),
        "snr_db": -10 * np.log10(np.mean(error[:, :60]) / 2),
        "cfo_hz": settled_hz(rows).mean(),
        "cfo_spread_hz": settled_hz(rows).std(ddof=1),
        "short_bias_hz": short_bias_hz.mean(),
        "short_bias_spread_hz": short_bias_hz.std(ddof=1),
        "first_long_symbol": first_long_symbol(rows).mean(),
        "ripple_db": np.median(np.ptp(20 * np.log10(np.abs(channels(rows))), axis=1)),
        "channel_change_db": channel_change_db(rows),
        "last_sample_error_db": 10 * np.log10(error[:, -1].mean()),
    }


def test_the_typical_real_device_is_a_typical_simulated_one(outside_data):
    dataset = load_dataset([outside_data / "smorffi"])
    devices = dataset.table.groupby("mac_address", observed=True).indices.values()
    real = [statistics(dataset.preambles[rows]) for rows in devices]
    fleet = Fleet.simple(60, seed=5)
    simulated = [statistics(fleet.preambles(d, 9, late_window=True)) for d in range(60)]
    for name in real[0]:
        low, high = np.percentile([device[name] for device in simulated], [5, 95])
        assert low < np.median([device[name] for device in real]) < high, name


def test_a_perfect_radio_on_a_cable_gives_the_ideal_window():
    rows = Link(Radio(), Place(), Conditions.steady(), 3, np.random.default_rng(0)).preambles()
    ideal = training_fields()[32:]
    gains = rows @ ideal.conj() / np.vdot(ideal, ideal)
    assert np.abs(gains) == pytest.approx(10 ** (-17 / 20), rel=1e-4)
    np.testing.assert_allclose(rows, np.outer(gains, ideal), atol=1e-6)


@given(st.lists(st.floats(0, 3), min_size=1, max_size=3), st.floats(-0.5, 0.5))
def test_paths_at_fractional_delays_give_their_frequency_response(echo_delays, timing):
    delays, gains = np.array([0, *echo_delays]), np.array([1, 0.3j, -0.2, 0.1])
    place = Place(tuple(delays), tuple(gains[: len(delays)]))
    gains, arrivals = place.unit_power_gains(0)[None], place.delays_from_peak[None] + timing
    one = np.eye(1, 1 + TAIL_SAMPLES, dtype=np.complex64)
    impulse = propagate(one, gains, arrivals, np.zeros(1), place.lead_samples)
    expected = np.abs(place.path_gains @ np.exp(-2j * np.pi * np.outer(delays, SUBCARRIERS) / 64))
    response = np.abs(np.fft.fft(impulse[0], 64)[SUBCARRIERS])
    np.testing.assert_allclose(response, expected / np.sqrt(np.mean(expected**2)), atol=0.02)


@pytest.mark.parametrize(("late_window", "index"), [(False, 160), (True, 159)])
def test_window_follows_the_strongest_response_within_half_a_sample(late_window, index):
    fleet = Fleet(8, conditions=replace(Conditions.steady(), timing_reach_samples=0.5))
    rows = np.concatenate([fleet.preambles(d, 40, late_window=late_window) for d in range(8)])
    found = first_long_symbol(rows)
    assert [found.min(), found.max()] == pytest.approx([index - 0.5, index + 0.5], abs=0.06)


def test_the_leak_goes_through_the_channel_like_the_signal():
    notch_at_dc = Place((0.0, 1.0), (1.0, -1.0))

    def carrier(place):
        link = Link(
            Radio(carrier_leak=0.1), place, Conditions.steady(), 1, np.random.default_rng(0)
        )
        return abs(link.preambles()[0, 156:220].mean())

    assert carrier(notch_at_dc) < 0.02 * carrier(Place())


def test_reported_snr_is_the_rows_own():
    conditions = Conditions(snr_db=20, path_drift=0)
    link = Link(Radio(), Place(level_db=-3), conditions, 250, np.random.default_rng(1))
    rows, snr_db = next(link.preamble_batches())
    noise_power = 10 ** ((-17 - 20) / 10)
    measured_db = 10 * np.log10(np.mean(np.abs(rows) ** 2, axis=1) / noise_power - 1)
    np.testing.assert_allclose(snr_db, measured_db, atol=0.5)
    assert snr_db.mean() == pytest.approx(20 - 3, abs=0.5)


def test_cfo_drifts_slowly_by_its_stated_amount():
    conditions = replace(Conditions.steady(), cfo_drift_hz=600)
    rngs = map(np.random.default_rng, range(100))
    cfo_hz = np.array(
        [settled_hz(Link(ESP32, Place(), conditions, 50, r).preambles()) for r in rngs]
    )
    assert np.sqrt(cfo_hz.var(axis=1).mean()) == pytest.approx(600, rel=0.15)
    assert np.diff(cfo_hz).std() < 150


def test_radios_and_places_have_the_stated_spreads():
    fleet = Fleet.simple(600, seed=2)
    radios = [fleet.radio(device) for device in range(600)]
    places = [fleet.place(0, place) for place in range(600)]
    for drawn, name, spread in [
        (radios, "cfo_hz", 9e3),
        (radios, "transient_hz", 15e3),
        (radios, "transient_crossing_samples", 3),
        (radios, "transient_decay_samples", 3),
        (radios, "iq_image", 0.004),
        (radios, "carrier_leak", 0.008),
        (radios, "compression", 0.002),
        (places, "level_db", 4),
        (places, "cfo_shift_hz", 400),
    ]:
        assert np.real([getattr(d, name) for d in drawn]).std() == pytest.approx(spread, rel=0.1)


def test_a_move_changes_the_channel_and_another_take_does_not():
    def shape(**where):
        mean = np.abs(channels(Fleet.simple(1, seed=3).preambles(0, 100, **where))).mean(axis=0)
        return mean / np.linalg.norm(mean)

    assert 0 < np.linalg.norm(shape() - shape(take=1)) < 0.05
    assert np.linalg.norm(shape() - shape(place=1)) > 0.15


def test_a_device_depends_on_the_seed_and_not_on_the_fleets_size():
    small, large, other = Fleet(3, seed=7), Fleet(300, seed=7), Fleet(3, seed=8)
    np.testing.assert_array_equal(small.preambles(2, 5), large.preambles(2, 5))
    assert small.addresses == large.addresses[:3]
    assert len({*large.addresses, *other.addresses}) == 303
    assert small.radio(2) != other.radio(2)
