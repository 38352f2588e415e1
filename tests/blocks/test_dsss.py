"""802.11b: outside vectors, sensitivity, rough air, and its place among OFDM frames."""

import itertools

import numpy as np
import pytest
import scipy.signal

import air
import bursts
from gnuradio import rffi
from rffi.simulate.dsss import PULSES, dsss_chips, dsss_frame, header_bits, shape_chips
from rffi.simulate.mac import with_fcs
from rffi.simulate.radio import Radio

MODES = (1, 2, 5.5, 11, "2-short", "5.5-short", "11-short")
DSSS = rffi.FRAME_FORMATS.index("dsss")


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def detuned(rng, burst, reach_hz=50e3):
    return air.shifted(burst * np.exp(7j * rng.random()), rng.uniform(-reach_hz, reach_hz))


def check(
    rng, each=None, whole=None, *, gap=400, modes=MODES, lengths=(14, 300), count=3, snr_db=30
):
    """Pass each burst through `each` and the noisy scene through `whole`; all must arrive."""
    psdus, sent = [], []
    for mode, length_bytes in itertools.product(modes, lengths):
        more_psdus, more_sent = air.traffic(rng, mode, length_bytes, count)
        psdus += more_psdus
        sent += [each(burst) if each else detuned(rng, burst) for burst in more_sent]
    samples, starts = air.line_up(sent, gap)
    samples = air.noisy(rng, samples, snr_db)
    reception = air.receive(whole(samples) if whole else samples)
    assert reception.payloads == psdus
    assert len(reception.frames) == len(psdus)
    return reception, starts


def test_outside_vectors(outside_data, rng):
    vectors = np.load(outside_data / "dsss-chips.npz")
    names = [name for name in vectors if not name.endswith(".psdu")]
    sent = [detuned(rng, scipy.signal.resample_poly(vectors[name], 20, 11)) for name in names]
    frames = air.receive(air.noisy(rng, air.line_up(sent, 300)[0], 20)).frames
    assert len(frames) == len(names) == 9
    for name, frame in zip(names, frames, strict=True):
        assert frame["mpdu"][: frame["mpdu_bytes"]].tobytes() == vectors[f"{name}.psdu"].tobytes()
        assert (
            f"{frame['rate_mbps']:g}mbps_{'short' if frame['short_preamble'] else 'long'}" in name
        )
        has_fcs = not name.startswith("outside")
        assert rffi.FRAME_OUTCOMES[frame["outcome"]] == ("decoded" if has_fcs else "bad_fcs")


def test_the_record(rng):
    reception, starts = check(rng, lambda burst: air.shifted(burst / 2, -70e3), snr_db=26)
    frames = reception.frames
    np.testing.assert_array_equal(frames["sample_index"], starts)
    np.testing.assert_allclose(frames["sample_count"][:-1], np.diff(starts) - 400, atol=1)
    np.testing.assert_allclose(frames["cfo_hz"], -70e3, atol=300)
    np.testing.assert_allclose(frames["snr_db"], 20, atol=1)
    np.testing.assert_allclose(frames["power_dbfs"], -6, atol=0.2)
    assert list(frames["rate_mbps"][::6]) == [1, 2, 5.5, 11, 2, 5.5, 11]
    assert list(frames["short_preamble"][::6]) == [False] * 4 + [True] * 3
    assert (frames["format"] == DSSS).all()
    assert not frames["preamble"].any()
    assert reception.counters["non_ofdm_bursts"] == 0


def test_every_length_at_11_mbps(rng):
    check(rng, modes=["11-short"], lengths=range(14, 100), count=1, gap=213)


def test_every_scrambler_seed(rng):
    psdu = air.mpdu(rng, 30)
    chips = [
        dsss_chips(psdu, 11, short_preamble=is_short, scrambler_seed=seed)
        for is_short, seeds in ((False, range(127)), (True, range(1, 128)))
        for seed in seeds
    ]
    samples, _ = air.line_up([detuned(rng, shape_chips(c)) for c in chips], 207)
    assert air.receive(air.noisy(rng, samples, 20)).payloads == [psdu] * len(chips)


@pytest.mark.parametrize(
    ("mode", "snr_db"), [(1, -3.5), (2, 0), (5.5, 2), (11, 5), ("2-short", 0), ("11-short", 5)]
)
def test_nine_frames_in_ten(rng, mode, snr_db):
    psdus, sent = air.traffic(rng, mode, 200, 60)
    samples, _ = air.line_up([detuned(rng, burst, 1e5) for burst in sent], 401)
    payloads = air.receive(air.noisy(rng, samples, snr_db)).payloads
    assert len(set(psdus) & set(payloads)) >= 54


def held(chips):
    """Rectangular chips with no filter at all, so that their sidelobes fold into the band."""
    return chips[np.arange(len(chips) * 20 // 11) * 11 // 20]


def analogue(chips):
    """Rectangular chips through a Butterworth filter, whose response is not symmetric."""
    fine = scipy.signal.sosfilt(
        scipy.signal.butter(5, 7.7e6, fs=220e6, output="sos"), np.r_[chips, 0, 0, 0].repeat(20)
    )
    return fine[::11]


SHAPERS = {name: lambda chips, name=name: shape_chips(chips, name) for name in PULSES} | {
    "held": held,
    "analogue": analogue,
    "sinc": lambda chips: scipy.signal.resample_poly(chips, 20, 11),
}


@pytest.mark.parametrize("shape", SHAPERS)
def test_any_pulse_shape_at_7_db(rng, shape):
    psdus = [air.mpdu(rng, 200) for _ in range(40)]
    sent = [detuned(rng, SHAPERS[shape](dsss_chips(psdu, 11))) for psdu in psdus]
    payloads = air.receive(air.noisy(rng, air.line_up(sent, 401)[0], 7)).payloads
    assert len(set(psdus) & set(payloads)) >= 38


@pytest.mark.parametrize("delay_spread_ns", [50, 200])
def test_indoor_echoes(rng, delay_spread_ns):
    def faded(burst):
        taps = air.noise(rng, 16, 0) * np.exp(-np.arange(16) * 25 / delay_spread_ns)
        return detuned(rng, np.convolve(burst, taps / np.linalg.norm(taps)))

    check(rng, faded, modes=(2, 11, "11-short"), lengths=[100], count=80, snr_db=25)


@pytest.mark.parametrize("first_path", [0.5, 1])
@pytest.mark.parametrize("delay", [1, 2, 5, 12])
def test_echo_as_strong_as_the_first_path_or_stronger(rng, first_path, delay):
    taps = np.r_[first_path, np.zeros(delay - 1), 1j]
    reception, starts = check(rng, lambda burst: np.convolve(burst, taps), snr_db=25)
    np.testing.assert_allclose(reception.frames["sample_index"], starts, atol=2)


@pytest.mark.parametrize("delay", [26, 30, 41])
def test_a_far_echo_is_no_neighbouring_channel(rng, delay):
    taps = np.r_[1, np.zeros(delay - 1), 0.3j]
    check(rng, lambda burst: np.convolve(burst, taps), modes=(1, 2), lengths=[30])


@pytest.mark.parametrize("offset_hz", [-10e6, -5e6, 1e6, 5e6])
@pytest.mark.parametrize("snr_db", [10, 30])
def test_a_neighbouring_channel_gives_no_frames(rng, offset_hz, snr_db):
    wide = scipy.signal.resample_poly(air.line_up(air.traffic(rng, 1, 30, 20)[1], 401)[0], 2, 1)
    samples = scipy.signal.resample_poly(air.shifted(wide, (offset_hz + 20e3) / 2), 1, 2)
    assert set(air.receive(air.noisy(rng, samples, snr_db)).outcomes) == {"other_channel"}


def test_neither_noise_nor_real_ofdm_passes_for_it(outside_data, rng):
    recordings = [air.read_cs16(path) for path in outside_data.glob("*/*.cs16")]
    frames = air.receive(np.concatenate([*recordings, air.noise(rng, 2_000_000, 40)])).frames
    assert len(frames) > 400
    assert DSSS not in frames["format"]


@pytest.mark.parametrize("cfo_hz", [0, -160e3, 230e3])
def test_dc_far_above_the_signal(rng, cfo_hz):
    check(rng, lambda burst: air.shifted(burst, cfo_hz), lambda x: x + 7 + 7j)


@pytest.mark.parametrize("tone_hz", [0.3e6, 1e6, -2.75e6, 5.5e6, -8e6])
def test_tone(rng, tone_hz):
    check(rng, whole=lambda x: x + 0.316 * air.tone(len(x), tone_hz))


@pytest.mark.parametrize("scale", [1e-9, 3e4])
def test_any_scale(rng, scale):
    check(rng, whole=lambda x: x * scale)


def test_nan_and_infinity_right_up_to_each_frame(rng):
    check(rng, lambda burst: np.r_[np.nan, np.nan, burst, np.inf, -np.inf, 1e38], gap=0)


def test_no_gap(rng):
    check(rng, lambda burst: detuned(rng, burst, 230e3), gap=0, count=10)


def test_20_db_steps(rng):
    gains = itertools.cycle([10, 1])
    check(rng, lambda burst: detuned(rng, burst) * next(gains), gap=40, count=10)


@pytest.mark.parametrize(("cfo_hz", "ppm"), [(230e3, 95), (-230e3, -95), (230e3, 0), (0, -95)])
def test_large_cfo_and_clock_error_on_the_longest_frames(rng, cfo_hz, ppm):
    def detune(burst):
        # Whole multiples of 10,500 samples make the resampler's ratio exact.
        padded = np.pad(burst, (20, -(len(burst) + 40) % 10_500 + 20))
        return air.shifted(air.with_clock_error(padded, ppm), cfo_hz)

    reception, _ = check(rng, detune, modes=(1, 11, "11-short"), lengths=[4095], count=1)
    np.testing.assert_allclose(reception.frames["frame_cfo_hz"], cfo_hz, atol=50)
    np.testing.assert_allclose(reception.frames["clock_ppm"], ppm, atol=1)


def test_turn_on_transient(rng):
    check(rng, Radio(cfo_hz=-30e3, transient_hz=200e3).emit)


def test_frames_whose_start_a_squelch_cut_off(rng):
    check(rng, lambda burst: detuned(rng, burst)[150:], gap=200, count=10)


def test_frames_of_all_families_come_out_in_the_order_of_time(rng):
    modes = [(1, 54, "11-short", "mcs7", 6, 5.5)[i] for i in rng.integers(6, size=150)]
    psdus = [air.mpdu(rng, int(rng.integers(14, 80))) for _ in modes]
    sent = [detuned(rng, air.modulate(p, mode, rng)) for p, mode in zip(psdus, modes, strict=True)]
    for gap in (0, 200):
        samples, starts = air.line_up(sent, gap)
        samples = air.noisy(rng, samples, 30)
        reception = air.receive(samples)
        assert reception.payloads == psdus
        np.testing.assert_array_equal(reception.frames["sample_index"], starts)
        piecemeal = air.receive(samples, max_items=300).frames
        for fact in set(piecemeal.dtype.names) - {"mpdu"}:
            np.testing.assert_array_equal(piecemeal[fact], reception.frames[fact])


@pytest.mark.parametrize("snr_db", [0, 30])
def test_a_payload_that_looks_like_a_preamble_is_only_a_payload(rng, snr_db):
    broadcast = b"\x80\0\0\0" + b"\xff" * 6 + bytes.fromhex("a0f3c1000001") + bytes(8)
    inner = air.mpdu(rng, 30)
    whole_frame = (
        b"\xff" * 16 + b"\xa0\xf3" + np.packbits(header_bits(1, 30), 0, "little").tobytes()
    )
    bodies = [b"", whole_frame + inner, bytes(8) + b"\xcf\x05"]
    psdus = [
        with_fcs(broadcast + rng.bytes(n) + body) for body in bodies for n in range(0, 200, 23)
    ]
    samples, _ = air.line_up([detuned(rng, dsss_frame(psdu, 1)) for psdu in psdus], 203)
    reception = air.receive(air.noisy(rng, samples, snr_db))
    assert reception.payloads == psdus
    assert len(reception.frames) == len(psdus)


def with_header(rng, header):
    return shape_chips(dsss_chips(rng.bytes(20), 1, header=header))


@pytest.mark.parametrize("honest_mode", [54, "11-short", 1])
def test_a_lying_header_hides_nothing(rng, honest_mode):
    liars = [
        ("interrupted", with_header(rng, header_bits(1, 4095))),
        ("bad_signal", with_header(rng, header_bits(1, 20) ^ (np.arange(48) == 20))),
        ("bad_signal", with_header(rng, header_bits(1, 13))),
        ("bad_signal", with_header(rng, header_bits(1, 4096))),
        ("bad_signal", with_header(rng, header_bits(22, 100))),
        ("interrupted", bursts.with_signal(rng, length_bytes=4095, symbols=3)),
    ]
    for outcome, liar in liars:
        _, (honest,) = air.traffic(rng, honest_mode, 100, 1)
        samples, _ = air.line_up([liar, honest], 200)
        assert air.receive(air.noisy(rng, samples, 30)).outcomes == [outcome, "decoded"]


@pytest.mark.parametrize(
    ("weak_mode", "strong_mode"), [(1, "11-short"), (6, "11-short"), (1, 24), (2, 1)]
)
def test_a_strong_frame_that_lands_anywhere_on_a_weak_one(rng, weak_mode, strong_mode):
    scenes, psdus = [], []
    for offset in range(10, 5000, 97):
        _, (weak,) = air.traffic(rng, weak_mode, 500 if weak_mode == 6 else 100, 1)
        (psdu,), (strong,) = air.traffic(rng, strong_mode, 28, 1)
        scenes.append(np.pad(0.1 * weak, (0, 2000)))
        scenes[-1][offset : offset + len(strong)] += detuned(rng, strong)
        psdus.append(psdu)
    reception = air.receive(air.noisy(rng, air.line_up(scenes, 400)[0], 40))
    assert [psdu for psdu in reception.payloads if psdu in psdus] == psdus


def test_input_cut_at_any_point(rng):
    psdu = air.mpdu(rng, 40)
    samples = air.noisy(rng, dsss_frame(psdu, 11, short_preamble=True), 25)
    assert air.receive(samples).payloads == [psdu]
    assert air.receive(samples[200:]).outcomes == []
    assert air.receive(samples[:1000]).outcomes == []
    for end in (1500, 1900, 2400):
        assert air.receive(samples[:end]).outcomes == ["truncated"]
