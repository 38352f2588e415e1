import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import air
import bursts
from rffi.simulate import transmitter as tx
from rffi.simulate.coding import crc8
from rffi.simulate.headers import signal_bits
from rffi.simulate.mac import vht_a_mpdu
from rffi.simulate.modes import LEGACY_SCHEMES, RATE_FIELDS

ANNEX_G_PSDU = (
    bytes.fromhex("0402002e 006008cd37a6 0020d6013cf1 006008ad3baf 0000")
    + b"Joy, bright spark of divinity,\nDaughter of Elysium,\nFire-insired we trea"
    + bytes.fromhex("da5799ed")
)


def bits(text):
    return np.array([int(bit) for bit in text.replace(" ", "")], np.uint8)


def unwindowed(frame):
    """Other transmitters blend the first sample of each symbol with the symbol before."""
    return frame[np.arange(len(frame)) % 80 != 0]


def test_frame_equals_the_standards_worked_example(outside_data):
    example = np.fromfile(outside_data / "annex-g" / "packet.cf32", np.complex64)[:-1]
    ours = tx.legacy_frame(ANNEX_G_PSDU, 36) * np.sqrt(52) / 64
    np.testing.assert_allclose(unwindowed(ours), unwindowed(example), atol=2e-3)


def test_frames_equal_another_transmitters_at_every_rate(outside_data):
    frames = np.load(outside_data / "gr-ieee802-11-frames.npz")
    assert set(frames["index"][:, 0]) == set(LEGACY_SCHEMES)
    for rate, j, _, seed in frames["index"]:
        theirs = unwindowed(frames[f"iq_{rate}_{j}"][:-1])
        ours = unwindowed(tx.legacy_frame(frames[f"psdu_{rate}_{j}"].tobytes(), rate, seed))
        gain = np.linalg.norm(theirs) / np.linalg.norm(ours)
        np.testing.assert_allclose(gain * ours, theirs, atol=1e-4)


def test_vht_frames_equal_another_transmitters(outside_data):
    frames = np.load(outside_data / "gr-ieee80211-frames.npz")
    for name in [f"vht_mcs{mcs}{kind}" for mcs in range(9) for kind in ("", "_ampdu")]:
        theirs = frames[name][0]
        ours = tx.ofdm_frame(vht_a_mpdu(air.receive(theirs).payloads), f"vht{name[7]}", group=0)
        # Each field has a gain of its own there.
        ours, theirs = (unwindowed(frame).reshape(-1, 79)[:, :-1] for frame in (ours, theirs))
        gains = np.linalg.norm(theirs, axis=1) / np.linalg.norm(ours, axis=1)
        np.testing.assert_allclose(theirs / gains[:, None], ours, atol=1e-2, err_msg=name)


def test_signal_equals_the_standards_worked_example():
    signal = signal_bits(RATE_FIELDS[36], 100)
    np.testing.assert_array_equal(signal, bits("1011 0 001001100000 0 000000"))


def test_crc8_equals_the_standards_worked_example():
    message = bits("1111 0001 0010 0110 0000 0000 1110 0000 00")
    np.testing.assert_array_equal(crc8(message), bits("1010 1000"))


@pytest.mark.parametrize("short_gi", [False, True])
@pytest.mark.parametrize(
    ("mcs", "bits_per_symbol"), list(enumerate([26, 52, 78, 104, 156, 208, 234, 260]))
)
def test_ht_frame_has_the_standards_duration_and_unit_power(mcs, bits_per_symbol, short_gi):
    frame = tx.ht_frame(np.random.default_rng(mcs).bytes(1000), mcs, short_gi=short_gi)
    symbols = np.ceil(8022 / bits_per_symbol)
    assert frame.dtype == np.complex64
    assert len(frame) == 720 + symbols * (72 if short_gi else 80)
    assert np.mean(np.abs(frame) ** 2) == pytest.approx(1, abs=0.05)


@given(st.sampled_from(list(LEGACY_SCHEMES)), st.integers(0, 7), st.integers(1, 200))
def test_a_batch_equals_its_frames_one_by_one(rate, mcs, length):
    rng = np.random.default_rng(length)
    psdus, seeds = rng.integers(0, 256, (3, length), dtype=np.uint8), rng.integers(1, 128, 3)
    for build, mode in [(tx.legacy_frame, rate), (tx.ht_frame, mcs)]:
        singly = [
            build(p.tobytes(), mode, scrambler_seed=s) for p, s in zip(psdus, seeds, strict=True)
        ]
        np.testing.assert_allclose(build(psdus, mode, scrambler_seed=seeds), singly, atol=1e-5)


def test_a_length_that_signal_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="4096"):
        tx.legacy_frame(bytes(4096), 54)


@pytest.mark.parametrize(
    ("name", "axes"),
    [("ht_wide", "IQQ"), ("ht_greenfield", "QQI"), ("vht_wide", "IIQ"), ("he_wide", "III")],
)
def test_header_symbols_lie_on_the_axes_that_tell_the_formats_apart(name, axes):
    burst = bursts.UNDECODED[name](np.random.default_rng(0))
    points = np.fft.fft(burst[320:560].reshape(3, 80)[:, 16:])[:, 8:21]
    on_q = np.abs(points.imag).sum(axis=1) > np.abs(points.real).sum(axis=1)
    assert "".join(np.where(on_q, "Q", "I")) == axes
