"""Every newer mode of the simulator's transmitter, through an echo, a CFO and noise."""

import numpy as np
import pytest

import air
from rffi.simulate.modes import Mode

# Enough for the convolutional code under this echo, by MCS.
SNR_DB = 9, 12, 15, 18, 21, 25, 27, 28, 32, 34, 38, 40, 44, 46
LTFS_AND_GUARDS = "ltf1", "ltf2-gi0.8", "ltf2-gi1.6", "ltf4-gi0.8", "ltf4-gi3.2"
MODES = [
    *(f"mcs{mcs}-ldpc" for mcs in range(8)),
    *("mcs0-stbc", "mcs7-stbc-ldpc-short", "mcs3-40mhz", "mcs7-40mhz-ldpc", "mcs4-40mhz-stbc"),
    *("vht0-ldpc", "vht8-ldpc-short", "vht5-stbc", "vht2-stbc-ldpc"),
    *("vht9-40mhz", "vht9-80mhz-ldpc-short", "vht0-80mhz", "vht7-80mhz-stbc-ldpc"),
    *(f"he{mcs}" for mcs in range(12)),
    *(f"he7-{pair}" for pair in LTFS_AND_GUARDS),
    *("he0-bcc", "he9-bcc-pe16", "he4-stbc", "he5-stbc-bcc-ltf4"),
    *("he0-dcm-bcc", "he1-dcm", "he4-dcm", "he3-dcm-80mhz"),
    *("he11-40mhz", "he5-40mhz-ltf1", "he11-80mhz", "he5-80mhz-ltf1", "he7-80mhz-ltf4-stbc"),
    *(f"er1-{pair}" for pair in LTFS_AND_GUARDS),
    *("er0-dcm", "er2-bcc", "er2-stbc", "er0-106", "er0-106-dcm-bcc"),
    *(f"eht9-{pair}" for pair in LTFS_AND_GUARDS[1:]),
    *("eht0-bcc", "eht12", "eht13", "eht7-40mhz-pe8", "eht13-80mhz"),
]


@pytest.mark.parametrize("name", MODES)
def test_frames_of_any_length_arrive_whole(name):
    mode, rng = Mode.named(name), np.random.default_rng(MODES.index(name))
    width = mode.width_mhz // 20
    psdus = [air.mpdu(rng, length) for length in (28, *rng.integers(29, 400, 6), 1200)]
    samples, _ = air.line_up([air.modulate(psdu, name, rng) for psdu in psdus], 400 * width)
    samples = samples + 0.3j * np.roll(samples, 4 * width)
    samples = air.noisy(rng, air.shifted(samples, 90e3 / width), SNR_DB[mode.mcs])
    assert air.receive_wide(samples, width, rng.integers(width)).payloads == psdus


@pytest.mark.parametrize(("mcs", "snr_db"), [(1, 1.9), (4, 10.6), (7, 17.6)])
def test_ldpc_delivers_what_the_convolutional_code_loses(mcs, snr_db):
    def delivered(name):
        rng = np.random.default_rng(0)
        psdus, sent = air.traffic(rng, name, 1500, 20)
        payloads = air.receive(air.noisy(rng, air.line_up(sent, 400)[0], snr_db)).payloads
        return len(set(psdus) & set(payloads))

    assert delivered(f"mcs{mcs}") <= 6
    assert delivered(f"mcs{mcs}-ldpc") >= 16
