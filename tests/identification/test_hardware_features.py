"""The features against known truth: each follows its own impairment, and nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rffi
from rffi.features import hardware
from rffi.features.hardware import CHANNEL_COLUMNS, LEAK_COLUMNS, RADIO_COLUMNS, TRANSIENT_COLUMNS
from rffi.features.hardware_model import TRANSIENT_KNOTS, fit_preambles
from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_START, training_fields
from rffi.simulate import ESP32, Conditions, Fleet, Link, Place, Radio, Receiver

PLACES = [replace(Fleet.simple(1, 5).place(0, n), cfo_shift_hz=0, level_db=0) for n in range(8)]
# A tenth to a quarter of what radios differ by, or of one frame's noise where that is more.
STEADY = pd.Series([150, 1200, 500, 300, 300, 400, 0.04, *[0.0015] * 2, *[0.005] * 2, *[0.002] * 2])
STEADY.index = RADIO_COLUMNS


def fingerprint(preambles):
    return rffi.feature_set("hardware").measure(preambles)[list(RADIO_COLUMNS)]


def heard(radio, places=PLACES, snr_db=np.inf, count=1, **receiver):
    rng = np.random.default_rng(0)
    conditions = replace(Conditions.steady(snr_db), receiver=Receiver(**receiver))
    return np.concatenate([Link(radio, p, conditions, count, rng).preambles() for p in places])


def assert_steady(change, but=(), slack=1):
    excess = (change.abs().max() / STEADY).drop(list(but))
    assert (excess < slack).all(), excess[excess >= slack]


@pytest.mark.parametrize(
    ("impairment", "change", "column", "expected"),
    [
        *(("cfo_hz", hz, "cfo_hz", hz) for hz in (-20e3, 3e3, 28e3)),
        ("iq_image", 0.01, "iq_image_re", 0.01),
        ("iq_image", -0.04j, "iq_image_im", -0.04),
        ("carrier_leak", -0.01, "carrier_leak_re", -0.01),
        ("carrier_leak", 0.05j, "carrier_leak_im", 0.05),
        ("compression", -0.025, "compression_re", -0.026),
        ("compression", 0.025j, "compression_im", 0.026),
        ("droop_db", 0.5, "droop_db", 0.31),  # its decay has begun before the window
    ],
)
def test_one_impairment_moves_one_feature_under_multipath(impairment, change, column, expected):
    swept = replace(ESP32, **{impairment: getattr(ESP32, impairment) + change})
    moved = fingerprint(heard(swept)) - fingerprint(heard(ESP32))
    tolerance = 100 if impairment == "cfo_hz" else abs(expected) * 0.15
    assert moved[column].to_numpy() == pytest.approx(expected, abs=tolerance)
    assert_steady(moved, but=[column])


@pytest.mark.parametrize(("size_hz", "crossing", "decay"), [(0, 92, 46), (210e3, 84, 52)])
def test_the_transient_is_the_frequency_at_its_samples(size_hz, crossing, decay):
    radio = replace(
        ESP32,
        transient_hz=size_hz,
        transient_crossing_samples=crossing,
        transient_decay_samples=decay,
    )
    found = fingerprint(heard(radio))
    n = np.array(TRANSIENT_KNOTS) - 1
    truth_hz = ESP32.cfo_hz + size_hz * np.exp(-n / decay) * np.sin(0.025 * (crossing - n))
    found_hz = found[list(TRANSIENT_COLUMNS)].add(found["cfo_hz"], axis=0).to_numpy()
    assert abs(found_hz - truth_hz).max() < 2000
    assert_steady(found - fingerprint(heard(ESP32)), but=["cfo_hz", *TRANSIENT_COLUMNS])


def test_an_amplifier_that_does_not_alias_gives_the_same_features():
    spectrum = np.fft.fft(np.pad(training_fields(), (0, 64)))
    fine = 4 * np.fft.ifft(np.insert(spectrum, 192, np.zeros(3 * 384)))
    bent = np.fft.fft(fine * (1 - 0.03 * abs(fine) ** 2)) / 4
    preamble = np.fft.ifft(np.r_[bent[:192], bent[-192:]])[WINDOW_START:320]
    found = fingerprint([preamble * np.exp(-0.01j * np.arange(288))])
    assert found["compression_re"][0] == pytest.approx(-0.03, rel=0.1)
    assert_steady(found, but=["cfo_hz", "compression_re"])


@pytest.mark.parametrize("offset_hz", [-200e3, 258e3])
def test_a_receiver_tuned_off_moves_only_the_cfo(offset_hz):
    moved = fingerprint(heard(ESP32, tuning_error_hz=-offset_hz)) - fingerprint(heard(ESP32))
    assert moved["cfo_hz"].to_numpy() == pytest.approx(offset_hz, abs=100)
    assert_steady(moved, but=["cfo_hz"])


def test_the_channel_changes_nothing():
    radio = replace(ESP32, iq_image=0.005j, carrier_leak=0.01)
    notch, echo = Place((0, 2), (1, 0.99j)), Place((0, 1.4, 7), (0.6, 1j, 0.3))
    assert_steady(fingerprint(heard(radio, [*PLACES, notch, echo])) - flat(radio), slack=1.5)


def flat(radio):
    return fingerprint(heard(radio, [Place()])).iloc[0]


@given(st.floats(-6, 3), st.floats(0, 7), st.complex_numbers(max_magnitude=3))
def test_gain_phase_and_receiver_dc_change_nothing(decades, phase, dc):
    preambles = heard(ESP32, snr_db=25)
    changed = (preambles + 0.15 * dc) * 10**decades * np.exp(1j * phase)
    assert_steady(fingerprint(changed) - fingerprint(preambles), slack=0.01)


@pytest.mark.parametrize("offset", [-2, -1, 1, 2])
def test_a_window_that_is_off_changes_nothing(offset):
    frame = np.r_[training_fields(), np.ones(8)].astype(np.complex64)[None]
    for place in PLACES:
        received, _ = Link(ESP32, place, Conditions.steady(), 1, np.random.default_rng(0)).carry(
            frame
        )
        right, off = (received[:, place.lead_samples + WINDOW_START + n :] for n in (0, offset))
        assert_steady(fingerprint(off[:, :288]) - fingerprint(right[:, :288]), slack=0.7)


@pytest.mark.parametrize("snr_db", [10, 20, 30])
def test_errors_are_near_the_bound_and_the_noise_columns_say_so(snr_db):
    found = rffi.feature_set("hardware").measure(heard(ESP32, snr_db=snr_db, count=100))
    assert found["noise_db"].mean() == pytest.approx(-snr_db, abs=0.5)
    errors = found[list(RADIO_COLUMNS)] - flat(ESP32)
    bound = np.sqrt(np.diag(hardware.noise_covariance())) * 10 ** (-snr_db / 20)
    assert (errors.std() / bound).drop(list(LEAK_COLUMNS)).between(0.75, 1.2).all()

    raw = errors[list(LEAK_COLUMNS)].to_numpy()
    left = raw - found[["leak_noise_re", "leak_noise_im"]].to_numpy()
    stated = 10 ** (found["leak_noise_db"].to_numpy() / 10)
    assert 0.4 < np.mean((left**2).sum(axis=1) / stated) < 1.2
    assert left.std() < raw.std()


def test_a_leak_that_cannot_be_seen_stays_small_and_is_called_noisy():
    no_dc, no_offset = Place((0, 1), (1, -1)), Radio(carrier_leak=0.01)
    for preambles in (heard(ESP32, [no_dc], 25, 50), heard(no_offset, [Place()], 25, 50)):
        assert fingerprint(preambles)[list(LEAK_COLUMNS)].abs().max().max() < 0.05
    assert rffi.feature_set("hardware").measure(heard(ESP32, [no_dc], 25))["leak_noise_db"][0] > -35


@pytest.mark.parametrize("slip", [0.5, -0.5])
def test_a_slip_between_the_fields_is_undone(slip):
    steady, slipped = (heard(ESP32, [Place((delay,), (1,))]) for delay in (1, 1 + slip))
    slipped[:, 129:] = steady[:, 129:]
    assert_steady(fingerprint(slipped) - fingerprint(steady), slack=1.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["hardware", "placement"])
def test_unusable_preambles_give_nan_and_others_are_finite(name):
    good, n = heard(ESP32, [Place()])[0], np.arange(288)
    unusable = [0 * n, 0 * n + 1, np.where(n == 9, np.nan, good), np.where(n == 9, np.inf, good)]
    odd = [n == 3, np.exp(0.3j * n), (-1.0) ** n, np.random.default_rng(0).normal(size=288)]
    transformer = rffi.feature_set(name)
    found = transformer.measure(np.array([*unusable, *odd, good * 1e38, good], np.complex64))
    assert found[:4].isna().all().all()
    assert np.isfinite(found[4:]).all().all()
    assert (found["noise_db"][4:8] > -3).all()
    assert transformer.measure(np.empty((0, 288), np.complex64)).empty


def test_a_frame_gives_the_same_alone_as_among_others():
    preambles = heard(ESP32, snr_db=25)
    assert fit_preambles(preambles)[3:4].tobytes() == fit_preambles(preambles[3:4]).tobytes()


def test_placement_adds_level_and_channel_to_the_same_hardware_features():
    radio, place = Radio(), Place((0, 1.5), (1, 0.5j), level_db=-6)
    preambles = heard(radio, [Place(), place, replace(place, path_delays_samples=(0.4, 1.9))])
    found = rffi.feature_set("placement").measure(preambles)
    same = rffi.feature_set("hardware").measure(preambles)
    pd.testing.assert_frame_equal(found[same.columns], same)
    assert found["level_db"][1] - found["level_db"][0] == pytest.approx(-6, abs=0.5)

    shape = found[list(CHANNEL_COLUMNS)].to_numpy()
    gain = abs(1 + 0.5j * np.exp(-2j * np.pi * 1.5 * np.arange(-24, 25, 4) / 64))
    assert shape[0] == pytest.approx([1] * 13 + [0] * 12, abs=0.01)
    assert shape[1, :13] == pytest.approx(gain / np.sqrt(np.mean(gain**2)), abs=0.01)
    assert shape[2] == pytest.approx(shape[1], abs=0.01)


def test_the_offset_is_in_hertz():
    tone = np.exp(2j * np.pi * 12_345 / SAMPLE_RATE_HZ * np.arange(288))
    found = fingerprint([training_fields()[WINDOW_START:] * tone])
    assert found["cfo_hz"][0] == pytest.approx(12_345, abs=1)
    assert_steady(found, but=["cfo_hz"], slack=0.02)
