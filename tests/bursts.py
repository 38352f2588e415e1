"""Bursts that the receiver must recognise without decoding, and bursts with lying headers.

All are complex64 at 20 MS/s and about unit power, from the first sample to the last. Training and
header fields follow the standard; payloads that nobody decodes are random symbols.
"""

from functools import partial

import numpy as np
import scipy.signal

from rffi.preamble import LONG_SPECTRUM, training_fields
from rffi.simulate import transmitter as tx
from rffi.simulate.coding import Scheme, constellation_points
from rffi.simulate.modes import HT_SCHEMES, LEGACY_SCHEMES, RATE_FIELDS
from rffi.simulate.vht import vht_signal_bits, vht_signal_symbols

BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1])


def join(*parts):
    return np.concatenate(parts).astype(np.complex64)


def random_bits(count, rng):
    return rng.integers(0, 2, count, dtype=np.uint8)


def random_symbols(count, rng, scheme=HT_SCHEMES[3], first_pilot=3):
    if count == 0:
        return np.zeros(0, np.complex64)
    bits = random_bits(count * scheme.data_bits_per_symbol, rng)
    return tx.ofdm_symbols(constellation_points(bits, scheme), first_pilot)


def under_legacy_cover(*fields):
    """The fields after a legacy opening whose 6 Mb/s SIGNAL covers exactly their duration."""
    body = join(*fields)
    signal = tx.signal_bits(RATE_FIELDS[6], tx.covering_length_bytes(len(body)))
    return join(tx.legacy_opening(signal), body)


def with_signal(rng, *, rate_field=RATE_FIELDS[6], length_bytes=100, symbols=0, flip=()):
    """Any SIGNAL field, then `symbols` random BPSK symbols, whatever it claims.

    `flip` lists bits to invert: 4 is the reserved bit, 17 the parity, 18 to 23 the tail.
    """
    signal = tx.signal_bits(rate_field, length_bytes)
    signal[list(flip)] ^= 1
    return join(tx.legacy_opening(signal), random_symbols(symbols, rng, LEGACY_SCHEMES[6], 1))


def with_ht_signal(
    rng, *, mcs=0, length_bytes=100, symbols=10, long_fields=1, flip=(), legacy_length=None, **flags
):
    """An HT-mixed burst with any HT-SIG (`flags` as for `ht_signal_bits`) and random data.

    `flip` lists HT-SIG bits to invert once the CRC (34 to 41) is made. SIGNAL gives the true
    duration unless `legacy_length` is set.
    """
    ht_signal = tx.ht_signal_bits(mcs, length_bytes, **flags)
    ht_signal[list(flip)] ^= 1
    short, long = np.split(tx.ht_training_fields(), 2)
    burst = under_legacy_cover(
        tx.header_symbols(ht_signal, quadrature=True),
        short,
        *[long] * long_fields,
        random_symbols(symbols, rng),
    )
    if legacy_length is not None:
        opening = with_signal(rng, length_bytes=legacy_length)
        burst[: len(opening)] = opening
    return burst


def ht_two_streams(rng, length_bytes=200):
    """MCS 8."""
    symbols = Scheme(1, "1/2", 2 * 52).symbol_count(length_bytes)
    return with_ht_signal(rng, mcs=8, length_bytes=length_bytes, symbols=symbols, long_fields=2)


def ht_40_mhz(rng, length_bytes=200):
    """The half of a 40 MHz burst that falls into our channel."""
    symbols = Scheme(1, "1/2", 108).symbol_count(length_bytes)
    return with_ht_signal(rng, length_bytes=length_bytes, symbols=symbols, forty_mhz=True)


def ht_stbc(rng, length_bytes=200):
    symbols = HT_SCHEMES[0].symbol_count(length_bytes)
    symbols += symbols % 2
    return with_ht_signal(rng, length_bytes=length_bytes, symbols=symbols, long_fields=2, stbc=1)


def ht_ldpc(rng, length_bytes=200):
    symbols = HT_SCHEMES[0].symbol_count(length_bytes)
    return with_ht_signal(rng, length_bytes=length_bytes, symbols=symbols, ldpc=True)


def ht_greenfield(rng, length_bytes=200, mcs=0):
    """HT-GF-STF, HT-LTF1, then at once HT-SIG: there is no SIGNAL field (19.3.9.5)."""
    long_symbol = tx.ht_training_fields()[-64:]
    return join(
        training_fields()[:160],
        np.tile(long_symbol, 3)[32:],
        tx.header_symbols(tx.ht_signal_bits(mcs, length_bytes), quadrature=True, first_pilot=0),
        tx.data_field(rng.bytes(length_bytes), HT_SCHEMES[mcs], 93, first_pilot=2),
    )


def vht(rng, symbols=20, *, mcs=3, flip=(), **fields):
    """A VHT burst with any VHT-SIG-A (`fields` as for `vht_signal_bits`) and random data."""
    signal_a = vht_signal_bits(mcs, **fields)
    signal_a[list(flip)] ^= 1
    return under_legacy_cover(
        vht_signal_symbols(signal_a),
        tx.ht_training_fields(),
        random_symbols(1, rng, HT_SCHEMES[0]),
        random_symbols(symbols, rng, first_pilot=4),
    )


def he(rng, symbols=5, *, extended_range=False):
    """An HE SU burst: SIGNAL twice, with a length that is no multiple of 3 (27.3.11.5).

    The extended-range form sends HE-SIG-A in four symbols, the second on the quadrature axis, and
    its training fields 3 dB louder.
    """
    axes = np.array([[1], [1j], [1], [1]] if extended_range else [[1], [1]])
    signal_a = np.zeros((len(axes), 64), complex)
    signal_a[:, np.r_[-28:0, 1:29]] = rng.choice([-1, 1], (len(axes), 56)) * axes
    signal_a[:, [-21, -7, 7, 21]] = np.outer([1, 1, -1, -1][: len(axes)], [1, 1, 1, -1])

    short = np.zeros((1, 256), complex)
    short[0, np.arange(-112, 113, 16)] = [-1, -1, -1, 1, 1, 1, -1, 0, 1, 1, -1, 1, 1, -1, 1]
    long_and_data = np.zeros((1 + symbols, 256), complex)
    long_and_data[:, np.r_[-122:-1, 2:123]] = 1j ** rng.integers(0, 4, (1 + symbols, 242))
    body = join(
        _modulate(signal_a, 16), _modulate(short * (1 + 1j), 16)[:80], _modulate(long_and_data, 64)
    )

    length_bytes = tx.covering_length_bytes(80 + len(body)) - (1 if extended_range else 2)
    signal = tx.signal_bits(RATE_FIELDS[6], length_bytes)
    spectra = np.zeros((2, 64), complex)
    spectra[:] = np.fft.fft(tx.header_symbols(signal, first_pilot=0)[16:]) * np.sqrt(52) / 64
    spectra[:, [-28, -27, 27, 28]] = np.array([-1, -1, -1, 1]) * (2**0.5 if extended_range else 1)
    training = training_fields() * np.sqrt(np.count_nonzero(LONG_SPECTRUM) / 56)
    return join(training * (2**0.5 if extended_range else 1), _modulate(spectra, 16), body)


def dsss(rng, length_bytes=50):
    """802.11b at 1 Mb/s with the long preamble: Barker-spread DBPSK at 11 Mchip/s."""
    symbols = np.cumprod(1 - 2.0 * random_bits(192 + 8 * length_bytes, rng))
    samples = scipy.signal.resample_poly(np.kron(symbols, BARKER), 20, 11)
    return join(samples / np.sqrt(np.mean(samples**2)) * np.exp(2j * np.pi * rng.random()))


def _modulate(spectra, guard_samples):
    symbols = np.fft.ifft(spectra)
    symbols /= np.sqrt(np.mean(np.abs(symbols) ** 2))
    return np.hstack([symbols[:, -guard_samples:], symbols]).ravel()


UNDECODED = {
    "ht_multi_stream": ht_two_streams,
    "ht_40_mhz": ht_40_mhz,
    "ht_stbc": ht_stbc,
    "ht_ldpc": ht_ldpc,
    "ht_greenfield": ht_greenfield,
    "vht": partial(vht, symbols=0),
    "vht_multi_stream": partial(vht, space_time_streams=2),
    "vht_multi_user": partial(vht, group=5),
    "vht_wide": partial(vht, width=2),
    "vht_stbc": partial(vht, stbc=True, space_time_streams=2),
    "vht_ldpc": partial(vht, ldpc=True),
    "he": he,
}
"""A builder, taking a random generator, for each outcome that is recognised and not decoded."""
