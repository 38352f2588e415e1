import numpy as np
import pytest
from scipy.signal import resample

from rffi.simulate import ESP32, Radio
from rffi.simulate.transmitter import legacy_frame

FRAME = legacy_frame(np.random.default_rng(0).bytes(1500), 6)
CARRIER = np.ones(2000, np.complex64)


def frequency_hz(samples):
    return np.angle(samples[1:] * samples[:-1].conj()) * 20e6 / (2 * np.pi)


def test_a_perfect_radio_changes_nothing():
    np.testing.assert_allclose(Radio().emit(FRAME), FRAME, atol=1e-5)


@pytest.mark.parametrize(
    ("flaw", "term"),
    [("iq_image", 1), ("carrier_leak", 2), ("compression", 3), ("fifth_order", 4)],
)
def test_each_flaw_adds_its_own_term_and_no_other(flaw, term):
    analog = resample(FRAME.astype(complex), 4 * len(FRAME))
    in_band = [resample(analog * abs(analog) ** power, len(FRAME)) for power in (2, 4)]
    terms = np.column_stack([FRAME, FRAME.conj(), np.ones_like(FRAME), *in_band])
    fitted, *_ = np.linalg.lstsq(terms, Radio(**{flaw: 0.01 - 0.02j}).emit(FRAME), rcond=None)
    expected = np.array([1, 0, 0, 0, 0], complex)
    expected[term] = 0.01 - 0.02j
    np.testing.assert_allclose(fitted, expected, atol=6e-4)


def test_offset_stays_exact_through_the_longest_frame():
    emitted = Radio(cfo_hz=230e3).emit(np.ones((2, 110_000), np.complex64))
    cycles = np.outer([230e3, 230e3], np.arange(110_000)) / 20e6
    np.testing.assert_allclose(emitted, np.exp(2j * np.pi * cycles), atol=1e-5)


def test_transient_has_the_shape_measured_on_real_radios():
    above_settled_hz = frequency_hz(ESP32.emit(CARRIER))[33:] - ESP32.cfo_hz
    assert 105e3 < above_settled_hz[16] < 120e3
    assert np.argmax(above_settled_hz < 0) == pytest.approx(90, abs=3)
    assert -9e3 < above_settled_hz.min() < -3e3
    assert np.abs(above_settled_hz[200:]).max() < 1e3


def test_droop_fades_as_the_amplifier_warms():
    gain_db = 20 * np.log10(np.abs(Radio(droop_db=0.5).emit(CARRIER)))
    assert gain_db[[0, -1]] == pytest.approx([0.5, 0], abs=1e-4)
