"""Frames of the newer formats through the radios' flaws, and into recordings."""

import numpy as np
import pytest

from rffi.channels import wide_centre_hz
from rffi.errors import RffiError
from rffi.simulate import ESP32, MAKES, Air, Campaign, Fleet, Radio, Role, Traffic
from rffi.simulate.emission import emit
from rffi.simulate.transmitter import ofdm_frame

PSDU = np.random.default_rng(0).bytes(300)


def emitted(frame, emitter, scale):
    return emit(frame[None], emitter, np.random.default_rng(0), scale)[0, : len(frame)]


@pytest.mark.parametrize(
    ("channel", "width_mhz", "centre_mhz"),
    [
        (6, 20, 2437),
        (6, 40, 2447),
        (11, 40, 2452),
        (44, 80, 5210),
        (104, 40, 5510),
        (161, 80, 5775),
    ],
)
def test_wide_channels_lie_where_the_standard_puts_them(channel, width_mhz, centre_mhz):
    assert wide_centre_hz(channel, width_mhz) == centre_mhz * 1e6


@pytest.mark.parametrize("scale", [2, 4])
def test_a_radio_turns_on_alike_at_every_width(scale):
    def turn_on(scale):
        radio = Radio(cfo_hz=ESP32.cfo_hz, transient_hz=ESP32.transient_hz, droop_db=1)
        return emitted(np.ones(2000 * scale, np.complex64), radio.emitters(), scale)[::scale]

    np.testing.assert_allclose(turn_on(scale), turn_on(1), atol=0.05)


@pytest.mark.parametrize(
    ("name", "scale", "guard"),
    [("he3-gi1.6", 1, 32), ("he3-ltf1", 1, 16), ("eht3-80mhz-ltf4", 4, 64)],
)
def test_a_second_chain_shifts_long_symbols_cyclically(name, scale, guard):
    frame, second = ofdm_frame(PSDU, name), Radio().with_chains(2).emitters()[1:]
    second["chain"] = 0
    last = emitted(frame, second, scale)[-scale * (256 + guard) :]
    symbol = np.roll(frame[-scale * 256 :], -4 * scale)
    np.testing.assert_allclose(last, np.r_[symbol[-scale * guard :], symbol], atol=1e-4)


def test_narrower_frames_lie_on_the_primary_channel_of_a_wide_recording():
    fleet = Fleet(2).under(channel=44, snr_db=50, echo=None)
    air = Air(Campaign(fleet, 6), Traffic(["6", "mcs0-40mhz", "he0-80mhz"], 300))
    samples, truth = air.whole()
    assert (air.sample_rate_hz, air.centre_hz) == (80e6, 5210e6)
    filled = {"6": [0, 0, 1, 0], "mcs0-40mhz": [0, 0, 1, 1], "he0-80mhz": [1, 1, 1, 1]}
    assert set(truth.rate) == set(filled)
    for burst in truth.itertuples():
        spectrum = np.fft.fft(samples[burst.sample_index :][:4096] * np.hanning(4096))
        power = (np.abs(np.fft.fftshift(spectrum)) ** 2).reshape(4, -1).sum(axis=1)
        assert list(power > 0.02 * power.max()) == filled[burst.rate]
        before = samples[burst.sample_index - 700 : burst.sample_index - 200]
        assert 10 * np.log10(np.var(before) / 4) == pytest.approx(
            fleet.conditions.noise_dbfs, abs=1
        )


def test_stbc_needs_two_chains_and_80_mhz_needs_room():
    traffic = Traffic(["vht3-stbc"])
    fleet, replay = Fleet(2, makes=[MAKES["three-chains"]]), Role(address_of=0, imitates="replay")
    samples, _ = Air(Campaign(fleet, 2, roles={1: replay}), traffic).whole()
    assert np.isfinite(samples).all()
    with pytest.raises(RffiError, match="two chains"):
        Air(Campaign(Fleet(2), 2), traffic).whole()
    with pytest.raises(RffiError, match="channel 6 is in no channel of 80 MHz"):
        Air(Campaign(Fleet(2), 2), Traffic(["he0-80mhz"]))
