"""From bits to constellation points (IEEE 802.11-2020, 17.3.5 and 19.3.11).

Bits are uint8 along the last axis, in the order sent; leading axes hold a batch of frames.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bits: TypeAlias = NDArray[np.uint8]

SERVICE_BITS = 16
TAIL_BITS = 6

_GENERATORS = (0o133, 0o171)
# Which of the coder's outputs A0 B0 A1 B1 ... are sent (figures 17-9 and 19-11).
_PUNCTURING = {"1/2": "11", "2/3": "1110", "3/4": "111001", "5/6": "1110011001"}
# By data carriers (17.3.5.7, 19.3.11.8.3, 21.3.10.8, 27.3.12.8).
_INTERLEAVER_COLUMNS = {48: 16, 51: 17, 52: 13, 102: 17, 108: 18, 117: 13, 234: 26}
_SCRAMBLER_TAPS = {7: 4, 11: 9}


@dataclass(frozen=True)
class Scheme:
    """A modulation and coding scheme."""

    bits_per_carrier: int
    code_rate: str
    data_carriers: int = 48

    @property
    def coded_bits_per_symbol(self) -> int:
        return self.bits_per_carrier * self.data_carriers

    @property
    def data_bits_per_symbol(self) -> int:
        return int(self.coded_bits_per_symbol * Fraction(self.code_rate))


def pack_fields(*fields: tuple[int, int]) -> Bits:
    """Fields given as (value, width), each sent least significant bit first."""
    for value, width in fields:
        if not 0 <= value < 1 << width:
            raise ValueError(f"{value} does not fit a field of {width} bits")
    return np.array([value >> bit & 1 for value, width in fields for bit in range(width)], np.uint8)


def crc8(bits: Bits) -> Bits:
    """The check bits of HT-SIG and of an A-MPDU delimiter, c7 first (19.3.9.4.4, 9.7.2)."""
    register = 0xFF
    for bit in bits.tolist():
        register = (register << 1 & 0xFF) ^ (0x07 if bit != register >> 7 else 0)
    return np.unpackbits(np.array([register ^ 0xFF], np.uint8))


@cache
def scrambler_sequences(degree: int = 7) -> Bits:
    """One period of x^7 + x^4 + 1 (17.3.5.5), or of 802.11be's x^11 + x^9 + 1, from each state.

    A state's top bit is the highest power.
    """
    state = np.arange(1 << degree, dtype=np.uint16)
    sequences = np.empty((len(state) - 1, len(state)), np.uint8)
    for bits in sequences:
        bits[:] = (state >> degree - 1 ^ state >> _SCRAMBLER_TAPS[degree] - 1) & 1
        state = state << 1 | bits
    return sequences.T


def scrambled(bits: Bits, scrambler_seed: ArrayLike, degree: int = 7) -> Bits:
    count, period = bits.shape[-1], scrambler_sequences(degree)[np.asarray(scrambler_seed)]
    return bits ^ np.tile(period, count // period.shape[-1] + 1)[..., :count]


def convolved(bits: Bits, code_rate: str = "1/2") -> Bits:
    """The convolutional code, punctured (17.3.5.6)."""
    count = bits.shape[-1]
    outputs = np.zeros((len(_GENERATORS), *bits.shape), np.uint8)
    for output, generator in zip(outputs, _GENERATORS, strict=True):
        for delay in range(TAIL_BITS + 1):
            if generator >> (TAIL_BITS - delay) & 1:
                output[..., delay:] ^= bits[..., : count - delay]
    period = Fraction(code_rate).numerator
    sent = [n for n, is_sent in enumerate(_PUNCTURING[code_rate]) if is_sent == "1"]
    coded = np.stack([outputs[n % 2, ..., n // 2 :: period] for n in sent], axis=-1)
    return coded.reshape(*bits.shape[:-1], -1)


@cache
def interleaver(scheme: Scheme) -> NDArray[np.intp]:
    """Which of a symbol's coded bits each carrier takes, of shape (carriers, their bits)."""
    count, columns = scheme.coded_bits_per_symbol, _INTERLEAVER_COLUMNS[scheme.data_carriers]
    s = max(scheme.bits_per_carrier // 2, 1)
    k = np.arange(count)
    i = count // columns * (k % columns) + k // columns
    j = s * (i // s) + (i + count - columns * i // count) % s
    return np.argsort(j).reshape(scheme.data_carriers, -1)


def mapped(symbols: Bits, order: NDArray[np.intp]) -> NDArray[np.complex64]:
    """From (..., symbols, coded bits) to a point for each row of an order like `interleaver`'s."""
    index = np.zeros((*symbols.shape[:-1], len(order)), np.uint16)
    for sources in order.T:
        index = index + index + symbols.take(sources, axis=-1)
    return _constellation(order.shape[1]).take(index)


def constellation_points(bits: Bits, scheme: Scheme) -> NDArray[np.complex64]:
    """Encode, puncture, interleave and map whole symbols: shape (..., symbols, data carriers)."""
    coded = convolved(bits, scheme.code_rate)
    symbols = coded.reshape(*bits.shape[:-1], -1, scheme.coded_bits_per_symbol)
    return mapped(symbols, interleaver(scheme))


@cache
def _constellation(bits_per_carrier: int) -> NDArray[np.complex64]:
    """Gray-coded points of unit mean power, indexed with the first bit on top (17.3.5.8)."""
    steps = np.arange(1 << max(bits_per_carrier // 2, 1))
    levels = (2 * steps - steps[-1])[np.argsort(steps ^ steps >> 1)]
    points = levels if bits_per_carrier == 1 else (levels[:, None] + 1j * levels).ravel()
    return (points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)
