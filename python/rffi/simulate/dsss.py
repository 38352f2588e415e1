"""An ideal 802.11b transmitter: DSSS (IEEE 802.11-2020, clause 15) and CCK (16).

A frame is complex64 at 20 MS/s and unit mean power, with its first chip centred on sample 0. For a
batch of frames of one length, pass the PSDUs as the rows of a uint8 array.
"""

import binascii
from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from rffi.simulate.coding import Bits, pack_fields
from rffi.simulate.tones import Samples
from rffi.simulate.transmitter import Psdu

DSSS_RATES_MBPS = (1, 2, 5.5, 11)

Pulse: TypeAlias = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""A chip's spectrum, as a function of frequency in units of the chip rate."""

PULSES: dict[str, Pulse] = {
    "root-raised-cosine": lambda f: np.cos(np.pi / 2 * np.clip((f - 0.325) / 0.35, 0, 1)),
    "raised-cosine": lambda f: np.cos(np.pi / 2 * np.clip(f, 0, 1)) ** 2,
    "gaussian": lambda f: np.sinc(f) * 2 ** (-2 * f**2),
    "rectangular": np.sinc,
}
"""The standard sets only a spectral mask. The roll-offs are 0.35 and 1; the Gaussian has BT 0.5."""

_CHIPS_PER_US, _SAMPLES_PER_US = 11, 20
_PULSE_REACH_CHIPS = 11
_BARKER = np.array([0, 2, 0, 0, 2, 0, 0, 0, 2, 2, 2])
_PHASORS = np.array([1, 1j, -1, -1j], np.complex64)
_GRAY = np.array([[0, 1], [3, 2]])


def dsss_frame(
    psdu: Psdu, rate_mbps: float, *, short_preamble: bool = False, pulse: str = "gaussian"
) -> Samples:
    """An 802.11b frame. `psdu` is sent as it is, so it should end with its FCS."""
    return shape_chips(dsss_chips(psdu, rate_mbps, short_preamble=short_preamble), pulse)


def dsss_chips(
    psdu: Psdu,
    rate_mbps: float,
    *,
    short_preamble: bool = False,
    header: Bits | None = None,
    scrambler_seed: int | None = None,
) -> Samples:
    """The frame at one sample a chip. `header` and `scrambler_seed` replace the standard's."""
    if rate_mbps not in DSSS_RATES_MBPS[short_preamble:]:
        raise ValueError(f"802.11b has no rate of {rate_mbps} Mb/s with this preamble")
    octets = psdu if isinstance(psdu, np.ndarray) else np.frombuffer(psdu, np.uint8)
    # 16.2.3 and 16.2.4. A seed has the latest bit lowest.
    sync, delimiter, seed = (
        (np.zeros(56, np.uint8), 0x05CF, 0b1101100)
        if short_preamble
        else (np.ones(128, np.uint8), 0xF3A0, 0b0011011)
    )
    preamble = np.r_[sync, pack_fields((delimiter, 16))]
    if header is None:
        header = header_bits(rate_mbps, octets.shape[-1])
    opening = np.r_[preamble, header]
    bits = np.concatenate(
        [
            np.broadcast_to(opening, (*octets.shape[:-1], len(opening))),
            np.unpackbits(octets, axis=-1, bitorder="little"),
        ],
        axis=-1,
    )
    scrambled = _scramble(bits, seed if scrambler_seed is None else scrambler_seed)
    fields = np.split(scrambled, [len(preamble), len(opening)], axis=-1)

    phase = np.zeros((*octets.shape[:-1], 1), int)
    chips = []
    for field, rate in zip(fields, (1, 2 if short_preamble else 1, rate_mbps), strict=True):
        turns, words = _symbols(field, rate)
        phase = phase[..., -1:] + np.cumsum(turns, axis=-1)
        chips.append(_PHASORS[(phase[..., None] + words) % 4].reshape(*octets.shape[:-1], -1))
    return np.concatenate(chips, axis=-1)


def header_bits(rate_mbps: float, length_bytes: int, *, locked_clocks: bool = True) -> Bits:
    """SIGNAL, SERVICE, LENGTH and their CRC (16.2.3.4 to 16.2.3.7)."""
    signal = round(10 * rate_mbps)
    length_us = -(-80 * length_bytes // signal)
    has_spare_byte = length_us * signal // 80 > length_bytes
    bits = pack_fields((signal, 8), (has_spare_byte << 7 | locked_clocks << 2, 8), (length_us, 16))
    crc = binascii.crc_hqx(np.packbits(bits).tobytes(), 0xFFFF) ^ 0xFFFF
    return np.r_[bits, pack_fields((crc, 16))[::-1]]


def shape_chips(chips: Samples, pulse: str = "gaussian") -> Samples:
    """Chips at 20 MS/s, as they are behind a receiver's anti-alias filter."""
    shaped = scipy.signal.upfirdn(_pulse_taps(pulse), chips, _SAMPLES_PER_US, _CHIPS_PER_US)
    count = -(-chips.shape[-1] * _SAMPLES_PER_US // _CHIPS_PER_US)
    first = _PULSE_REACH_CHIPS * _SAMPLES_PER_US // _CHIPS_PER_US
    return shaped[..., first : first + count]


@cache
def _pulse_taps(pulse: str) -> NDArray[np.float32]:
    """At 20 taps a chip, and ending at 10 MHz."""
    frequency = np.linspace(0, _SAMPLES_PER_US / 2, 2049)
    gain = PULSES[pulse](frequency) * (frequency < 9.5 / _CHIPS_PER_US)
    tap_count = 2 * _PULSE_REACH_CHIPS * _SAMPLES_PER_US + 1
    taps = scipy.signal.firwin2(tap_count, frequency, gain, fs=_SAMPLES_PER_US)
    return (taps * np.sqrt(_SAMPLES_PER_US / np.sum(taps**2))).astype(np.float32)


def _scramble(bits: Bits, seed: int) -> Bits:
    """Divide by 1 + z^-4 + z^-7 (16.2.4)."""
    count = bits.shape[-1]
    state = pack_fields((seed, 7))
    driven = bits.copy()
    driven[..., :4] ^= state[3::-1]
    driven[..., :7] ^= state[::-1]
    # Squaring the divisor doubles its delays, until they reach past the end.
    for stride in 2 ** np.arange(count.bit_length()):
        before = driven.copy()
        for delay in (4 * stride, 7 * stride):
            driven[..., delay:] ^= before[..., :-delay]
    return driven


def _symbols(bits: Bits, rate_mbps: float) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """In quarter turns: each symbol's step from the last, and its chips (16.3.6.4, 16.3.6.6)."""
    if rate_mbps == 1:
        return 2 * bits.astype(int), _BARKER
    d = np.moveaxis(bits.reshape(*bits.shape[:-1], -1, {2: 2, 5.5: 4, 11: 8}[rate_mbps]), -1, 0)
    turns = _GRAY[d[0], d[1]]
    if rate_mbps == 2:
        return turns, _BARKER
    turns[..., 1::2] += 2
    a, b, c = (2 * d[2] + 1, 0 * d[2], 2 * d[3]) if rate_mbps == 5.5 else 2 * d[2::2] + d[3::2]
    return turns, np.stack([a + b + c, b + c, a + c, c + 2, a + b, b, a + 2, 0 * a], axis=-1)
