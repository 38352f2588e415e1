"""An ideal 802.11ac transmitter (IEEE 802.11-2020, clause 21), on the terms of `transmitter`."""

import numpy as np
from numpy.typing import ArrayLike

from rffi.simulate import transmitter as tx
from rffi.simulate.coding import (
    SERVICE_BITS,
    TAIL_BITS,
    Bits,
    constellation_points,
    crc8,
    pack_fields,
    scrambled,
)
from rffi.simulate.mac import delimiter
from rffi.simulate.modes import LEGACY_SCHEMES, RATE_FIELDS, VHT_SCHEMES

SINGLE_USER = 63


def vht_frame(
    a_mpdu: tx.Psdu, mcs: int, *, short_gi: bool = False, scrambler_seed: ArrayLike = 93
) -> tx.Samples:
    """20 MHz, one stream, BCC. `a_mpdu` is as from `mac.vht_a_mpdu`, without padding at its end."""
    octets, scheme = tx.as_octets(a_mpdu), VHT_SCHEMES[mcs]
    length_bytes = octets.shape[-1]
    symbols = scheme.symbol_count(length_bytes)
    signal_b = pack_fields((-(-length_bytes // 4), 17), (0b111, 3))

    bits = np.zeros((*octets.shape[:-1], symbols * scheme.data_bits_per_symbol), np.uint8)
    bits[..., 8:SERVICE_BITS] = crc8(signal_b)
    padding_first = SERVICE_BITS + 8 * length_bytes
    bits[..., SERVICE_BITS:padding_first] = np.unpackbits(octets, axis=-1, bitorder="little")
    padding = delimiter(0, is_last=True) * ((bits.shape[-1] - TAIL_BITS - padding_first) // 32)
    padding_bits = np.unpackbits(tx.as_octets(padding), bitorder="little")
    bits[..., padding_first : padding_first + len(padding_bits)] = padding_bits
    bits = scrambled(bits, scrambler_seed)
    bits[..., -TAIL_BITS:] = 0

    guard = tx.SHORT_GUARD_SAMPLES if short_gi else tx.GUARD_SAMPLES
    # With short symbols, the duration in SIGNAL can leave room for one more.
    signal_a = vht_signal_bits(mcs, short_gi=short_gi, one_less=short_gi and symbols % 10 == 9)
    after_signal = tx.join(
        vht_signal_symbols(signal_a),
        tx.ht_training_fields(),
        tx.ofdm_symbols(constellation_points(np.pad(signal_b, (0, TAIL_BITS)), VHT_SCHEMES[0]), 3),
        tx.ofdm_symbols(constellation_points(bits, scheme), 4, guard),
    )
    signal = tx.signal_bits(RATE_FIELDS[6], tx.covering_length_bytes(after_signal.shape[-1]))
    return tx.join(tx.legacy_opening(signal), after_signal)


def vht_signal_bits(
    mcs: int,
    *,
    short_gi: bool = False,
    one_less: bool = False,
    width: int = 0,
    stbc: bool = False,
    group: int = SINGLE_USER,
    space_time_streams: int = 1,
    ldpc: bool = False,
) -> Bits:
    """The 48 bits of VHT-SIG-A (table 21-12). `width` is 0 to 3, for 20 to 160 MHz."""
    reserved = (1, 1)
    bits = pack_fields(
        *[(width, 2), reserved, (stbc, 1), (group, 6), (space_time_streams - 1, 3), (0, 10)],
        *[reserved, (short_gi, 1), (one_less, 1), (ldpc, 1), (0, 1), (mcs, 4), (0, 1), reserved],
    )
    return np.concatenate([bits, crc8(bits), pack_fields((0, TAIL_BITS))])


def vht_signal_symbols(bits: Bits) -> tx.Samples:
    """A BPSK symbol and then a quadrature one (21.3.8.3.3)."""
    axes = np.array([[1], [1j]], np.complex64)
    return tx.ofdm_symbols(constellation_points(bits, LEGACY_SCHEMES[6]) * axes, first_pilot=1)
