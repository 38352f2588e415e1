"""Long and wide frames under what radios do to them, and however their samples arrive."""

import numpy as np
import pytest

import air
from gnuradio import rffi
from rffi.simulate.mac import vht_a_mpdu
from rffi.simulate.modes import Mode
from rffi.simulate.transmitter import ofdm_frame


def aggregate(rng, mode, count, length_bytes=1500):
    mpdus = [air.mpdu(rng, length_bytes) for _ in range(count)]
    burst = np.atleast_2d(ofdm_frame(vht_a_mpdu(mpdus), mode)).sum(axis=0)
    return mpdus, burst, Mode.named(mode).width_mhz // 20


@pytest.mark.parametrize(
    ("mode", "count", "snr_db"),
    [("he5", 12, 26), ("he9-80mhz", 40, 34), ("vht7-80mhz-stbc", 20, 32), ("eht11-40mhz", 20, 40)],
)
def test_one_fast_crystal_and_the_receivers_dc(mode, count, snr_db):
    rng, primary_hz = np.random.default_rng(0), 5180e6
    mpdus, burst, width = aggregate(rng, mode, count)
    samples = np.pad(burst, (2000, 0))
    samples = np.pad(samples, (0, 2**16 * -(-len(samples) // 2**16) - len(samples)))
    fast = air.with_clock_error(samples, 30)
    error = len(samples) / len(fast) - 1
    fast = air.shifted(fast, error * (primary_hz + (width - 1) * 10e6) / width)
    reception = air.receive_wide(air.noisy(rng, fast + 0.2, snr_db), width, 0)
    assert reception.payloads == mpdus
    frame = reception.frames[0]
    assert abs(frame["frame_cfo_hz"] - error * primary_hz) < 3 * frame["frame_cfo_error_hz"] < 200
    assert abs(frame["clock_ppm"] - 1e6 * error) < 3 * frame["clock_error_ppm"] < 3


def test_an_aggregate_of_more_than_64_kilobytes_keeps_what_precedes_a_cut():
    mpdus, burst, _ = aggregate(np.random.default_rng(0), "eht13-80mhz", 20, 11_454)
    assert air.receive_wide(burst, 4, 2).payloads == mpdus
    assert air.receive_wide(burst[: len(burst) * 55 // 100], 4, 2).payloads == mpdus[:10]


def test_results_do_not_depend_on_how_the_samples_arrive():
    rng = np.random.default_rng(0)
    sent = [aggregate(rng, mode, 6)[1] for mode in ("he1-40mhz", "vht3-40mhz", "eht4-40mhz")]
    samples = air.noisy(rng, air.line_up(sent, 700)[0], 11)
    expected = air.receive_wide(samples, 2, 1)
    assert {"decoded", "bad_fcs"} <= set(expected.outcomes)
    for max_items in (300, 4099):
        reception = air.receive_wide(samples, 2, 1, max_items=max_items)
        assert reception.counters == expected.counters
        assert reception.payloads == expected.payloads


@pytest.mark.parametrize(
    "options",
    [
        *({"wide_rate_hz": rate_hz} for rate_hz in (20e6, 50e6, 260e6, -40e6, np.nan)),
        {"wide_rate_hz": 40e6, "bandwidth_hz": 10e6},
        {"wide_rate_hz": 40e6, "wide_offset_hz": np.inf},
    ],
)
def test_an_impossible_wide_band_is_refused(options):
    with pytest.raises(ValueError, match="wide_"):
        rffi.receiver(**options)
