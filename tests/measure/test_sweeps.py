"""One thing changes at a time, and only its own measurement may follow."""

from dataclasses import replace

import numpy as np
import pytest

import air
from measured import errors, measured
from rffi.simulate import Conditions, Link, Place, Radio, Receiver, Traffic
from rffi.simulate.formats import FORMATS
from rffi.simulate.mac import data_frame, with_fcs
from rffi.simulate.radio import HZ_PER_PPM
from rffi.simulate.receiver import AVERAGE_LEVEL_DBFS

RADIO = Radio(
    cfo_hz=-35e3,
    iq_image=0.005 - 0.003j,
    iq_image_slope=0.002 + 0.003j,
    carrier_leak=-0.008 + 0.006j,
    compression=-0.01 + 0.004j,
    window_samples=1,
)
RECEIVER = Receiver(iq_image=0.002 - 0.015j, dc=0.05j)
RMS = 10 ** (AVERAGE_LEVEL_DBFS / 20)
CABLE = Place()
TRAFFIC = {
    "legacy": Traffic(["12"], 400),
    "ht": Traffic(["mcs2"], 600),
    "a-mpdu": Traffic(["mcs4"], 400, subframes=4),
    "vht": Traffic(["vht8"], 700, subframes=3),
}
TOLERANCES = {
    "frame_cfo_hz": 8,
    "clock_ppm": 0.3,
    "frame_image": 4e-4,
    "frame_image_slope": 5e-4,
    "frame_leak": 6e-4,
    "frame_compression": 5e-4,
    "frame_droop_db": 0.01,
    "frame_ramp_db": 0.05,
    "phase_noise_deg": 0.06,
    "symbol_delay_samples": 0.08,
    "frame_chain_mix": 0.1,
    "frame_edge_leak": 3e-3,
    "receiver_image": 4e-4,
    "receiver_dc": 6e-4 * RMS,
}


def sent(traffic, radio=RADIO, place=CABLE, receiver=RECEIVER, count=3, body=None, **conditions):
    """Frames at 55 dB, each with its own payload, scrambler seed and carrier phase."""
    rng = np.random.default_rng(0)
    (rate,) = traffic.rates

    def mpdu():
        frame = data_frame(air.ADDRESS, traffic.length_bytes, rng)
        return frame if body is None else with_fcs(frame[:24].ljust(len(frame) - 4, body))

    mpdus = [[mpdu() for _ in range(traffic.subframes)] for _ in range(count)]
    conditions = replace(Conditions.steady(55), **conditions)
    bursts, _ = Link(radio, place, conditions, count, rng).carry(traffic.bursts(rate, mpdus, rng))
    samples, starts = air.line_up(bursts, 400)
    samples += conditions.noise(samples.shape, rng)
    receiver.hear(samples, starts, 0, rng)
    return samples


def true_values(radio=RADIO, receiver=RECEIVER):
    rise = -np.expm1(-np.arange(17, 33) / max(radio.ramp_samples, 1e-3))
    return {
        "frame_cfo_hz": radio.cfo_hz * (1 + radio.crystal_ppm * 1e-6),
        "clock_ppm": radio.crystal_ppm,
        "frame_image": radio.iq_image,
        "frame_image_slope": radio.iq_image_slope,
        "frame_leak": radio.carrier_leak,
        "frame_compression": radio.compression / (1 + 2 * radio.compression),
        "frame_droop_db": 0,
        "frame_ramp_db": 10 * np.log10(np.mean(rise**2)),
        "phase_noise_deg": 0,
        "symbol_delay_samples": radio.window_samples / 2,
        "frame_chain_mix": 0,
        "frame_edge_leak": 0,
        "receiver_image": receiver.iq_image,
        "receiver_dc": receiver.dc * RMS,
    }


def check(samples, expected, count=3, slack=1):
    """None in `expected` leaves that column out."""
    table = measured(samples)
    assert len(table) == count
    shares = {
        name: np.abs(table[name].to_numpy() - value).max() / TOLERANCES[name]
        for name, value in expected.items()
        if value is not None
    }
    assert {name: share for name, share in shares.items() if not share < slack} == {}
    return table


@pytest.fixture(params=TRAFFIC)
def traffic(request):
    return TRAFFIC[request.param]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cfo_hz", [-40 * HZ_PER_PPM, 9e3, 40 * HZ_PER_PPM]),
        ("iq_image", [0, 0.03, -0.03j]),
        ("iq_image_slope", [0, -0.02, 0.02j]),
        ("carrier_leak", [0, 0.03, 0.03j]),
        ("compression", [0, -0.025, 0.02j]),
        ("window_samples", [0, 2]),
        ("transient_hz", [165e3]),
        ("ramp_samples", [8]),
    ],
)
def test_each_flaw_of_the_transmitter_moves_its_own_column_only(traffic, name, values):
    for value in values:
        radio = replace(RADIO, **{name: value})
        # The terms' products with each other, which the model leaves out, grow with them.
        check(sent(traffic, radio), true_values(radio), slack=2.5)


@pytest.mark.parametrize(
    "change",
    [{"iq_image": 0}, {"iq_image": 0.05}, {"dc": 0}, {"dc": 2 - 1j}],
    ids=str,
)
def test_the_receivers_flaws_stay_out_of_the_transmitters_columns(traffic, change):
    receiver = replace(RECEIVER, **change)
    check(sent(traffic, receiver=receiver), true_values(receiver=receiver))


@pytest.mark.parametrize("flaw", [{"squelch_share": 1}, {"agc_step_db": 6}], ids=str)
def test_a_spoilt_start_costs_only_the_ramp(traffic, flaw):
    radio = replace(RADIO, transient_hz=165e3)
    samples = sent(traffic, radio, receiver=replace(RECEIVER, **flaw))
    assert check(samples, true_values() | {"frame_ramp_db": None}).frame_ramp_db.isna().all()


@pytest.mark.parametrize("delay_ns", [25, 130, 300, 600])
def test_nothing_moves_with_an_echo(traffic, delay_ns):
    for gain in 0.4 * np.exp(2j * np.pi * np.arange(3) / 3):
        place = Place((0, delay_ns / 50), (1, gain))
        check(sent(traffic, place=place), true_values(), slack=2.5)


@pytest.mark.parametrize("factor", [1e-4, -1j, 3e4 * np.exp(1j)])
def test_nothing_moves_with_gain_or_phase(traffic, factor):
    turned = {
        "receiver_dc": None,
        "receiver_image": RECEIVER.iq_image * factor / np.conj(factor),
    }
    check(sent(traffic) * factor, true_values() | turned)


@pytest.mark.parametrize("body", [b"\0", b"\xff", b"U"])
def test_no_column_tells_of_the_payload(traffic, body):
    check(sent(traffic, body=body), true_values())


@pytest.mark.parametrize(
    ("family", "short_gi"),
    [("legacy", False), ("ht", False), ("ht", True), ("vht", False), ("vht", True)],
)
def test_nothing_moves_with_the_rate(family, short_gi):
    for rate in FORMATS[family].rates[:9]:  # 802.11ac has no MCS 9 at 20 MHz.
        check(sent(Traffic([rate], 1500, short_gi=short_gi), count=1), true_values(), count=1)


@pytest.mark.parametrize("cfo_hz", [-200e3, 50e3])
def test_a_large_cfo_costs_the_shortest_frame_nothing(cfo_hz):
    samples = sent(Traffic(["54"], 28), Radio(cfo_hz=cfo_hz), receiver=Receiver())
    assert measured(samples).frame_misfit_db.max() < -46
    np.testing.assert_allclose(air.receive(samples).good["cfo_hz"], cfo_hz, atol=100)


def test_droop_is_the_fall_of_the_gain_over_88_us(traffic):
    samples = sent(traffic, receiver=Receiver(), count=1)
    sagging = samples * 10 ** (-0.2 / 20 * np.arange(len(samples)) / (88 * 20))
    check(sagging, true_values(receiver=Receiver()) | {"frame_droop_db": 0.2}, count=1)


def test_a_step_of_the_receivers_gain_does_not_pass_for_droop():
    samples = sent(TRAFFIC["legacy"], receiver=Receiver(), count=1)
    samples[2000:] /= 2
    spoilt = {"frame_droop_db": None, "frame_ramp_db": None}
    table = check(samples, true_values(receiver=Receiver()) | spoilt, count=1)
    assert table.frame_droop_error_db[0] >= table.frame_droop_db[0] > 5


def test_a_frame_under_124_us_has_no_droop():
    table = measured(sent(Traffic(["6"], 70)))
    assert table.frame_droop_db.isna().all() and table.frame_image.notna().all()


def test_phase_noise_is_measured_in_proportion(traffic):
    one, three = (
        measured(sent(traffic, count=20, phase_noise_deg=size)).phase_noise_deg.mean()
        for size in (1, 3)
    )
    assert 0.4 < one < 0.8
    assert three / one == pytest.approx(3, rel=0.05)


def test_phase_noise_is_the_same_in_the_shortest_frames_and_with_short_guards():
    kinds = Traffic(["12"], 200), Traffic(["24"], 32), Traffic(["mcs1"], 200, short_gi=True)
    means = [
        measured(sent(kind, count=300, phase_noise_deg=1)).phase_noise_deg.mean() for kind in kinds
    ]
    np.testing.assert_allclose(means, means[0], rtol=0.06)


def test_at_zero_cfo_the_errors_say_that_the_two_images_cannot_be_parted():
    short = Traffic(["24"], 32)
    still = measured(sent(short, replace(RADIO, cfo_hz=0), count=20))
    turning = measured(sent(short, count=20))
    assert errors(still, "frame_image").min() > 10 * errors(turning, "frame_image").max()
    # Whoever knows the receiver's image gets the transmitter's back.
    known = still.frame_image + still.frame_image_coupling * (
        RECEIVER.iq_image - still.receiver_image
    )
    assert np.abs(known - RADIO.iq_image).max() < 0.002 < np.abs(still.frame_image - known).mean()
