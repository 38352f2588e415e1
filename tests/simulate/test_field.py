"""Each effect of the field, alone, against a plain estimate from the samples."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample

from rffi.errors import RffiError
from rffi.simulate import MAKES, N210, Chain, Conditions, Fleet, Link, Place, Radio, Receiver
from rffi.simulate.transmitter import ht_frame, legacy_frame

PAYLOAD = np.random.default_rng(0).bytes(1000)
FRAME = legacy_frame(PAYLOAD, 12)
RMS = 10 ** (-17 / 20)
USED = np.r_[-26:0, 1:27]
PERFECT, CABLE = Radio(), Place()


def heard(radio=PERFECT, frame=FRAME, count=1, place=CABLE, **conditions):
    conditions = replace(Conditions.steady(), **conditions)
    link = Link(radio, place, conditions, count, np.random.default_rng(1))
    samples, _ = link.hear(np.tile(frame, (count, 1)))
    return samples[:, place.lead_samples : -place.lead_samples] / RMS


def spectra(samples, symbol_samples=80, first=400):
    starts = np.arange(first + symbol_samples - 68, len(samples) - 64, symbol_samples)
    return np.fft.fft(samples[np.add.outer(starts, range(64))])[:, USED]


def fitted(samples, *terms, sent=FRAME):
    """The terms' weights beside that of the sent frame."""
    weights, *_ = np.linalg.lstsq(np.column_stack([sent, *terms]), samples, rcond=None)
    return weights[1:] / weights[0]


@pytest.mark.parametrize(("channel", "carrier_hz"), [(6, 2437e6), (1, 2412e6), (149, 5745e6)])
def test_one_crystal_less_the_receivers_drives_carrier_and_clock(channel, carrier_hz):
    radio = Radio(cfo_hz=25 * 2437)
    (samples,) = heard(radio, channel=channel, receiver=Receiver(crystal_ppm=5))
    steady = samples * np.exp(-2j * np.pi * 20e-6 * carrier_hz / 20e6 * np.arange(len(samples)))
    turns = spectra(steady) / spectra(FRAME)
    advance = np.outer(np.arange(len(turns)) * 80 + 444, USED) * 20e-6 / 64
    rest = turns * np.exp(-2j * np.pi * advance)
    assert radio.crystal_ppm == pytest.approx(25)
    assert np.angle(rest / rest.mean()).std() < 0.01 < 0.1 < np.angle(turns / turns.mean()).std()


@pytest.mark.parametrize("ppm", [-40, 0.3, 40])
def test_the_clock_stays_exact_through_the_longest_frame(ppm):
    n = np.arange(660_000)
    tone = np.exp(2j * np.pi * 0.4 * n).astype(np.complex64)
    (samples,) = heard(frame=tone, receiver=Receiver(crystal_ppm=-ppm, tuning_error_hz=ppm * 2437))
    rest = (samples * np.exp(-2j * np.pi * 0.4 * n * (1 + ppm * 1e-6)))[100:-100]
    assert abs(rest / rest.mean() - 1).max() < 0.005


def test_the_image_slopes_across_the_band():
    got, sent = spectra(heard(Radio(iq_image=0.01, iq_image_slope=0.02j))[0]), spectra(FRAME)
    gain = np.vdot(sent, got) / np.vdot(sent, sent)
    mirror = sent[:, ::-1].conj()
    image = np.sum((got / gain - sent) * mirror.conj(), axis=0) / np.sum(abs(mirror) ** 2, axis=0)
    np.testing.assert_allclose(image, 0.01 + 0.02j * USED / 26, atol=1e-3)


@pytest.mark.parametrize(
    ("conditions", "level", "factor"),
    [({}, 1, 1), ({"powers_db": [3.01]}, 2, 2), ({"duplicate_share": 1}, 0.5, 1.5)],
)
def test_compression_follows_the_drive(conditions, level, factor):
    analog = resample(FRAME.astype(complex), 4 * len(FRAME))
    cubic = resample(analog * abs(analog) ** 2, len(FRAME))
    (samples,) = heard(Radio(compression=-0.002), **conditions)
    assert fitted(samples, cubic)[0] == pytest.approx(-0.002 * factor, abs=2e-5)
    assert np.mean(abs(samples) ** 2) == pytest.approx(level, rel=0.03)


def test_a_duplicate_is_the_lower_half_of_a_40_mhz_modulator():
    a, leak = 0.02 + 0.01j, 0.03
    analog = resample(FRAME.astype(complex), 4 * len(FRAME))
    up = np.exp(2j * np.pi * np.arange(len(analog)) / 8)
    wide = analog / up + 1j * analog * up
    lower = resample((wide + a * wide.conj()) * up, len(FRAME))
    terms = FRAME.conj(), np.ones(len(FRAME)), (-1) ** np.arange(len(FRAME))
    found = fitted(heard(Radio(iq_image=a, carrier_leak=leak), duplicate_share=1)[0], *terms)
    np.testing.assert_allclose(found, [fitted(lower, *terms)[0], 0, leak], atol=1e-3)


def test_windows_and_ramps_touch_only_the_edges():
    windowed = Radio(window_samples=1).emit(FRAME)
    edges = np.r_[160, 320 : len(FRAME) : 80]
    np.testing.assert_allclose(windowed[edges], (FRAME[edges] + FRAME[edges - 64]) / 2, atol=1e-5)
    np.testing.assert_allclose(np.delete(windowed, edges), np.delete(FRAME, edges), atol=1e-5)
    rise = Radio(ramp_samples=4).emit(FRAME)[:200] / FRAME[:200]
    np.testing.assert_allclose(rise, 1 - np.exp(-np.arange(1, 201) / 4), atol=1e-4)


@pytest.mark.parametrize("shifts", [[0, 4], [0, 2, 4]])
def test_chains_shift_each_symbol_cyclically(shifts):
    frame = ht_frame(PAYLOAD, 3, short_gi=True)
    (samples,) = heard(Radio().with_chains(len(shifts)), frame)
    comb = np.exp(2j * np.pi * np.outer(USED, shifts) / 64).sum(axis=1) / np.sqrt(len(shifts))
    # Up to each symbol's last sample, where a plain delay would reach into the next.
    got, sent = spectra(samples, 72, 724), spectra(frame, 72, 724) * comb
    np.testing.assert_allclose(got, sent * np.vdot(sent, got) / np.vdot(sent, sent), atol=1e-3)


def test_each_chain_has_its_own_modulator_and_channel():
    place = Place((0.0, 1.0), (1, 0), other_antennas=((1, -1),))

    def carrier(first, second):
        radio = Radio(carrier_leak=first, other_chains=(Chain(carrier_leak=second),))
        return abs(heard(radio, 0 * FRAME + 1e-9, place=place)[0, 100:-100].mean())

    assert carrier(0.1, 0) == pytest.approx(0.1 / np.sqrt(2), rel=0.01)
    assert carrier(0, 0.1) < 1e-3
    with pytest.raises(RffiError, match="at most 3"):
        Radio().with_chains(4)


@pytest.mark.parametrize("unsteadiness", [0.5, 2])
def test_phase_noise_has_its_size_and_a_real_radios_effect_on_the_cfo(unsteadiness):
    carrier = np.ones(3000, np.complex64)
    rows = heard(Radio(unsteadiness=unsteadiness), carrier, 100, phase_noise_deg=1)
    phase = np.angle(rows / rows.mean(axis=1, keepdims=True)) / unsteadiness
    assert np.degrees(phase.std()) == pytest.approx(1, rel=0.1)
    assert 10 < np.polyfit(np.arange(3000) / 20e6, phase.T, 1)[0].std() / (2 * np.pi) < 40


def test_the_receivers_image_and_dc_come_after_the_carrier_offset():
    radio = Radio(cfo_hz=30e3)
    (clean,), (spoilt,) = heard(radio), heard(radio, receiver=replace(N210, dc=0.1j))
    found = fitted(spoilt, clean.conj(), np.ones(len(clean)), sent=clean)
    np.testing.assert_allclose(found, [0.0016 - 0.0156j, 0.1j], atol=1e-5)


def test_agc_squelch_and_clipping_spoil_what_they_should():
    def gains(**receiver):
        return abs(heard(frame=FRAME[:300], count=300, receiver=Receiver(**receiver)) / FRAME[:300])

    stepped, cut = gains(agc_step_db=6.0206), gains(squelch_share=1 / 3)
    np.testing.assert_allclose(stepped[:, :48], 2, atol=1e-3)
    np.testing.assert_allclose([stepped[:, 128:], cut[:, 128:]], 1, atol=1e-3)
    assert np.mean(cut[:, :40].max(axis=1) == 0) == pytest.approx(1 / 3, abs=0.07)
    clipped = heard(receiver=Receiver(headroom_db=3.0103))
    assert [clipped.real.max(), clipped.imag.min()] == pytest.approx([1, -1], abs=1e-4)


def test_an_echo_joins_the_paths_that_were_there():
    fleet = Fleet(1, 4)
    before, after = fleet.place(0), fleet.under(echo=(600, -10)).place(0)
    assert after.path_gains[:-1] == before.path_gains
    assert after.delays_from_peak[-1] == pytest.approx(12, abs=0.2)
    assert abs(after.unit_power_gains(0)[-1]) ** 2 == pytest.approx(0.1 / 1.1, rel=0.15)


def test_days_move_crystals_a_little_and_some_trims_far():
    radios = [Fleet(1).under(day=day).radio(0) for day in range(2000)]

    def moves(name):
        values = np.array([getattr(radio, name) for radio in radios])
        return values - values.mean()

    assert moves("crystal_ppm").std() == pytest.approx(0.2, rel=0.1)
    assert moves("compression").std() == pytest.approx(0.0005, rel=0.1)
    for name, usual, jump, share in (
        ("iq_image", 7e-4, 4e-3, 0.12),
        ("carrier_leak", 1e-3, 8e-3, 0.3),
    ):
        spread = np.sqrt(share * jump**2 + (1 - share) * usual**2)
        assert moves(name).real.std() == pytest.approx(spread, rel=0.12)
        assert np.median(abs(moves(name))) < 1.7 * usual
    assert Fleet(1).radio(0, place=3) == radios[3]


def test_the_default_fleet_has_its_further_spreads_and_takes_makes_in_turn():
    radios = [Fleet(600).radio(device) for device in range(600)]
    assert np.std([r.iq_image_slope.real for r in radios]) == pytest.approx(0.0025, rel=0.1)
    assert np.std([r.droop_db for r in radios]) == pytest.approx(0.05, rel=0.1)
    assert np.std(np.log([r.unsteadiness for r in radios])) == pytest.approx(0.35, rel=0.1)
    mixed = [Fleet(5, makes=list(MAKES.values())).radio(device) for device in range(5)]
    assert [len(radio.chains) for radio in mixed] == [1, 1, 2, 3, 1]
    assert [radio.transient_hz != 0 for radio in mixed] == [True, False, False, False, True]
    assert len({chain.iq_image for chain in mixed[3].chains}) == 3
