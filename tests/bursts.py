"""Bursts that the receiver must recognise without decoding, and bursts with lying headers.

All are complex64 at 20 MS/s and about unit power, from the first sample to the last. Training and
header fields follow the standard; payloads that nobody decodes are random symbols.
"""

from functools import partial

import numpy as np
import scipy.signal

from rffi.preamble import training_fields
from rffi.simulate.coding import SERVICE_BITS, TAIL_BITS, Scheme, constellation_points
from rffi.simulate.headers import HT_SIG, VHT_SIG_A, header_bits, signal_bits, signal_spectra
from rffi.simulate.modes import LEGACY_SCHEMES, MCS_SCHEMES, RATE_FIELDS
from rffi.simulate.tones import HT_TONES, LEGACY_TONES, to_time
from rffi.simulate.transmitter import ht_frame, legacy_opening, ofdm_frame

BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1])
HT_TRAINING = ht_frame(b"", 0)[560:720]


def symbol_count(scheme, length_bytes):
    return -(-(SERVICE_BITS + 8 * length_bytes + TAIL_BITS) // scheme.data_bits_per_symbol)


def join(*parts):
    return np.concatenate(parts).astype(np.complex64)


def random_bits(count, rng):
    return rng.integers(0, 2, count, dtype=np.uint8)


def random_symbols(count, rng, scheme=MCS_SCHEMES[3], first_pilot=3):
    if count == 0:
        return np.zeros(0, np.complex64)
    bits = random_bits(count * scheme.data_bits_per_symbol, rng)
    tones = LEGACY_TONES if scheme.data_carriers == 48 else HT_TONES[20]
    spectra = tones.spectra(constellation_points(bits, scheme), first_pilot)
    return to_time(spectra, len(tones.used), 16)


def header_symbols(bits, axes, first_pilot=1):
    return to_time(signal_spectra(bits, axes, first_pilot), 52, 16)


def under_legacy_cover(*fields):
    """The fields after a legacy opening whose 6 Mb/s SIGNAL covers exactly their duration."""
    body = join(*fields)
    signal = signal_bits(RATE_FIELDS[6], 3 * (len(body) // 80) - 3)
    return join(legacy_opening(signal), body)


def with_signal(rng, *, rate_field=RATE_FIELDS[6], length_bytes=100, symbols=0, flip=()):
    """Any SIGNAL field, then `symbols` random BPSK symbols, whatever it claims.

    `flip` lists bits to invert: 4 is the reserved bit, 17 the parity, 18 to 23 the tail.
    """
    signal = signal_bits(rate_field, length_bytes)
    signal[list(flip)] ^= 1
    return join(legacy_opening(signal), random_symbols(symbols, rng, LEGACY_SCHEMES[6], 1))


def with_ht_signal(
    rng, *, mcs=0, length_bytes=100, symbols=10, long_fields=1, flip=(), legacy_length=None, **flags
):
    """An HT-mixed burst with any HT-SIG (`flags` as in `HT_SIG`) and random data.

    `flip` lists HT-SIG bits to invert once the CRC (34 to 41) is made. SIGNAL gives the true
    duration unless `legacy_length` is set.
    """
    ht_signal = header_bits(HT_SIG, {"mcs": mcs, "length": length_bytes, **flags})
    ht_signal[list(flip)] ^= 1
    short, long = np.split(HT_TRAINING, 2)
    burst = under_legacy_cover(
        header_symbols(ht_signal, [1j]),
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
    symbols = symbol_count(Scheme(1, "1/2", 2 * 52), length_bytes)
    return with_ht_signal(rng, mcs=8, length_bytes=length_bytes, symbols=symbols, long_fields=2)


def ht_40_mhz(rng, length_bytes=200):
    """The half of a 40 MHz burst that falls into our channel."""
    symbols = symbol_count(Scheme(1, "1/2", 108), length_bytes)
    return with_ht_signal(rng, length_bytes=length_bytes, symbols=symbols, bandwidth=1)


def ht_greenfield(rng, length_bytes=200, mcs=0):
    """HT-GF-STF, HT-LTF1, then at once HT-SIG: there is no SIGNAL field (19.3.9.5)."""
    long_symbol = HT_TRAINING[-64:]
    return join(
        training_fields()[:160],
        np.tile(long_symbol, 3)[32:],
        header_symbols(header_bits(HT_SIG, {"mcs": mcs, "length": length_bytes}), [1j], 0),
        random_symbols(symbol_count(MCS_SCHEMES[mcs], length_bytes), rng, MCS_SCHEMES[mcs], 2),
    )


def vht(rng, symbols=20, *, mcs=3, flip=(), **fields):
    """A VHT burst with any VHT-SIG-A (`fields` as in `VHT_SIG_A`) and random data."""
    signal_a = header_bits(VHT_SIG_A, {"mcs": mcs, **fields})
    signal_a[list(flip)] ^= 1
    return under_legacy_cover(
        header_symbols(signal_a, [1, 1j]),
        HT_TRAINING,
        random_symbols(1, rng, MCS_SCHEMES[0]),
        random_symbols(symbols, rng, first_pilot=4),
    )


def he(rng, symbols=5, *, extended_range=False, **fields):
    """An HE SU burst whose header claims two streams, unless `fields` say otherwise."""
    mode = "er0-bcc-gi3.2" if extended_range else "he0-bcc-gi3.2"
    return ofdm_frame(rng.bytes(117 * symbols // 8 - 3), mode, **{"more_streams": 1} | fields)


def dsss(rng, length_bytes=50):
    """802.11b at 1 Mb/s with the long preamble: Barker-spread DBPSK at 11 Mchip/s."""
    symbols = np.cumprod(1 - 2.0 * random_bits(192 + 8 * length_bytes, rng))
    samples = scipy.signal.resample_poly(np.kron(symbols, BARKER), 20, 11)
    return join(samples / np.sqrt(np.mean(samples**2)) * np.exp(2j * np.pi * rng.random()))


def eht(rng, **fields):
    return ofdm_frame(rng.bytes(60), "eht0-bcc", **fields)


UNDECODED = {
    "ht_multi_stream": ht_two_streams,
    "ht_wide": ht_40_mhz,
    "ht_unsupported": partial(with_ht_signal, mcs=32, bandwidth=1),
    "ht_greenfield": ht_greenfield,
    "vht_multi_stream": partial(vht, more_streams=1),
    "vht_multi_user": partial(vht, group=5),
    "vht_wide": partial(vht, bandwidth=2),
    "vht_no_data": partial(vht, symbols=0),
    "vht_unsupported": partial(vht, mcs=10),
    "he_multi_stream": he,
    "he_multi_user": partial(he, single_user=0),
    "he_wide": partial(he, more_streams=0, bandwidth=1, ldpc=1),
    "he_unsupported": partial(he, more_streams=0, doppler=1),
    "eht_multi_stream": partial(eht, more_streams=1),
    "eht_multi_user": partial(eht, ppdu_type=0),
    "eht_wide": partial(eht, bandwidth=4),
    "eht_no_data": partial(eht, more_eht_sig_symbols=0),
    "eht_unsupported": partial(eht, punctured=1),
}
"""A builder, taking a random generator, for each outcome that is recognised and not decoded."""
