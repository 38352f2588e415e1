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
SCRAMBLER_PERIOD = 127

_GENERATORS = (0o133, 0o171)
# Which of the coder's outputs A0 B0 A1 B1 ... are sent (figures 17-9 and 19-11).
_PUNCTURING = {"1/2": "11", "2/3": "1110", "3/4": "111001", "5/6": "1110011001"}
_INTERLEAVER_COLUMNS = {48: 16, 52: 13}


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

    def symbol_count(self, length_bytes: int) -> int:
        """OFDM symbols in the DATA field of a PSDU of this length."""
        return -(-(SERVICE_BITS + 8 * length_bytes + TAIL_BITS) // self.data_bits_per_symbol)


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
def scrambler_sequences() -> Bits:
    """One period of x^7 + x^4 + 1 from each initial state, whose top bit is x^7 (17.3.5.5)."""
    state = np.arange(128)
    sequences = np.empty((128, SCRAMBLER_PERIOD), np.uint8)
    for n in range(SCRAMBLER_PERIOD):
        sequences[:, n] = (state >> 6 ^ state >> 3) & 1
        state = state << 1 | sequences[:, n]
    return sequences


def scrambled(bits: Bits, scrambler_seed: ArrayLike) -> Bits:
    count, period = bits.shape[-1], scrambler_sequences()[np.asarray(scrambler_seed)]
    return bits ^ np.tile(period, count // SCRAMBLER_PERIOD + 1)[..., :count]


def data_field_bits(psdu: NDArray[np.uint8], scheme: Scheme, scrambler_seed: ArrayLike) -> Bits:
    """SERVICE, PSDU, tail and padding, scrambled."""
    count = scheme.symbol_count(psdu.shape[-1]) * scheme.data_bits_per_symbol
    tail = SERVICE_BITS + 8 * psdu.shape[-1]
    bits = np.zeros((*psdu.shape[:-1], count), np.uint8)
    bits[..., SERVICE_BITS:tail] = np.unpackbits(psdu, axis=-1, bitorder="little")
    bits = scrambled(bits, scrambler_seed)
    bits[..., tail : tail + TAIL_BITS] = 0
    return bits


def constellation_points(bits: Bits, scheme: Scheme) -> NDArray[np.complex64]:
    """Encode, puncture, interleave and map whole symbols: shape (..., symbols, data carriers)."""
    symbols = _convolve(bits).reshape(*bits.shape[:-1], -1, 2 * scheme.data_bits_per_symbol)
    index = np.zeros((*symbols.shape[:-1], scheme.data_carriers), np.uint8)
    for sources in _coder_output_of_each_bit(scheme).T:
        index = index + index + symbols.take(sources, axis=-1)
    return _constellation(scheme.bits_per_carrier).take(index)


def _convolve(bits: Bits) -> Bits:
    """The rate 1/2 code (17.3.5.6), with outputs A and B along a new last axis."""
    count = bits.shape[-1]
    outputs = np.zeros((len(_GENERATORS), *bits.shape), np.uint8)
    for output, generator in zip(outputs, _GENERATORS, strict=True):
        for delay in range(TAIL_BITS + 1):
            if generator >> (TAIL_BITS - delay) & 1:
                output[..., delay:] ^= bits[..., : count - delay]
    return np.stack(list(outputs), axis=-1)


@cache
def _coder_output_of_each_bit(scheme: Scheme) -> NDArray[np.intp]:
    """Puncturing and interleaving (17.3.5.7) as one gather, of shape (carriers, their bits)."""
    pattern = [sent == "1" for sent in _PUNCTURING[scheme.code_rate]]
    kept = np.flatnonzero(np.resize(pattern, 2 * scheme.data_bits_per_symbol))

    count, columns = scheme.coded_bits_per_symbol, _INTERLEAVER_COLUMNS[scheme.data_carriers]
    s = max(scheme.bits_per_carrier // 2, 1)
    k = np.arange(count)
    i = count // columns * (k % columns) + k // columns
    j = s * (i // s) + (i + count - columns * i // count) % s
    return kept[np.argsort(j)].reshape(scheme.data_carriers, -1)


@cache
def _constellation(bits_per_carrier: int) -> NDArray[np.complex64]:
    """Gray-coded points of unit mean power, indexed with the first bit on top (17.3.5.8)."""
    steps = np.arange(1 << max(bits_per_carrier // 2, 1))
    levels = (2 * steps - steps[-1])[np.argsort(steps ^ steps >> 1)]
    points = levels if bits_per_carrier == 1 else (levels[:, None] + 1j * levels).ravel()
    return (points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)
