"""An ideal 802.11 transmitter: legacy OFDM (IEEE 802.11-2020, clause 17) and HT-mixed (19).

A frame is complex64 at 20 MS/s and unit mean power. It begins with the first sample of the short
training field and ends with its last symbol; symbols are not windowed. For a batch of frames of one
length, pass the PSDUs as the rows of a uint8 array, and one scrambler seed or one for each.
"""

from typing import TypeAlias

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, NDArray

from rffi.preamble import FFT_SIZE, LONG_SPECTRUM, training_fields
from rffi.simulate.coding import (
    SCRAMBLER_PERIOD,
    TAIL_BITS,
    Bits,
    Scheme,
    constellation_points,
    crc8,
    data_field_bits,
    pack_fields,
    scrambler_sequences,
)
from rffi.simulate.modes import HT_SCHEMES, LEGACY_SCHEMES, RATE_FIELDS

Samples: TypeAlias = NDArray[np.complex64]
Psdu: TypeAlias = bytes | NDArray[np.uint8]

GUARD_SAMPLES = 16
SHORT_GUARD_SAMPLES = 8
SYMBOL_SAMPLES = FFT_SIZE + GUARD_SAMPLES

_TRAINING_FIELDS = training_fields().astype(np.complex64)
_PILOT_CARRIERS = np.array([-21, -7, 7, 21])
_PILOT_VALUES = np.array([1, 1, 1, -1])


def legacy_frame(psdu: Psdu, rate_mbps: int, scrambler_seed: ArrayLike = 93) -> Samples:
    """An 802.11a/g frame. `psdu` is sent as it is, so it should end with its FCS."""
    octets = as_octets(psdu)
    return join(
        legacy_opening(signal_bits(RATE_FIELDS[rate_mbps], octets.shape[-1])),
        data_field(octets, LEGACY_SCHEMES[rate_mbps], scrambler_seed, first_pilot=1),
    )


def ht_frame(
    psdu: Psdu,
    mcs: int,
    *,
    short_gi: bool = False,
    aggregated: bool = False,
    scrambler_seed: ArrayLike = 93,
) -> Samples:
    """An 802.11n frame: HT-mixed, 20 MHz, one stream, BCC. An `aggregated` PSDU is an A-MPDU."""
    octets = as_octets(psdu)
    ht_signal = ht_signal_bits(mcs, octets.shape[-1], short_gi=short_gi, aggregated=aggregated)
    guard = SHORT_GUARD_SAMPLES if short_gi else GUARD_SAMPLES
    data = data_field(octets, HT_SCHEMES[mcs], scrambler_seed, first_pilot=3, guard_samples=guard)
    after_signal = join(header_symbols(ht_signal, quadrature=True), ht_training_fields(), data)
    signal = signal_bits(RATE_FIELDS[6], covering_length_bytes(after_signal.shape[-1]))
    return join(legacy_opening(signal), after_signal)


def signal_bits(rate_field: int, length_bytes: int) -> Bits:
    """The 24 bits of SIGNAL (17.3.4)."""
    bits = pack_fields((rate_field, 4), (0, 1), (length_bytes, 12))
    return np.concatenate([bits, pack_fields((int(bits.sum()) % 2, 1), (0, TAIL_BITS))])


def covering_length_bytes(samples_after_signal: int) -> int:
    """The length at 6 Mb/s that keeps legacy stations quiet for a newer burst (19.3.9.3.5)."""
    return 3 * -(-samples_after_signal // SYMBOL_SAMPLES) - 3


def ht_signal_bits(
    mcs: int,
    length_bytes: int,
    *,
    short_gi: bool = False,
    aggregated: bool = False,
    forty_mhz: bool = False,
    stbc: int = 0,
    ldpc: bool = False,
    extension_streams: int = 0,
) -> Bits:
    """The 48 bits of HT-SIG (table 19-11)."""
    smoothing = not_sounding = reserved = (1, 1)
    bits = pack_fields(
        *[(mcs, 7), (forty_mhz, 1), (length_bytes, 16)],
        *[smoothing, not_sounding, reserved, (aggregated, 1)],
        *[(stbc, 2), (ldpc, 1), (short_gi, 1), (extension_streams, 2)],
    )
    return np.concatenate([bits, crc8(bits), pack_fields((0, TAIL_BITS))])


def legacy_opening(signal: Bits) -> Samples:
    """The 400 samples of both training fields and a SIGNAL field with these bits."""
    return join(_TRAINING_FIELDS, header_symbols(signal, first_pilot=0))


def header_symbols(bits: Bits, *, quadrature: bool = False, first_pilot: int = 1) -> Samples:
    """Unscrambled bits at 6 Mb/s, 24 to a symbol; in HT-SIG they lie on the quadrature axis."""
    points = constellation_points(bits, LEGACY_SCHEMES[6])
    return ofdm_symbols(1j * points if quadrature else points, first_pilot)


def ht_training_fields() -> Samples:
    """HT-STF and one HT-LTF (19.3.9.4.5 and 19.3.9.4.6)."""
    spectrum = np.fft.ifftshift(LONG_SPECTRUM).astype(np.complex64)
    spectrum[[-28, -27, 27, 28]] = 1, 1, -1, -1
    long_field = _to_time(spectrum[None], np.count_nonzero(spectrum), GUARD_SAMPLES)
    return join(_TRAINING_FIELDS[:SYMBOL_SAMPLES], long_field)


def data_field(
    psdu: Psdu,
    scheme: Scheme,
    scrambler_seed: ArrayLike,
    *,
    first_pilot: int,
    guard_samples: int = GUARD_SAMPLES,
) -> Samples:
    """The DATA field. `first_pilot` counts the header symbols before it."""
    bits = data_field_bits(as_octets(psdu), scheme, scrambler_seed)
    return ofdm_symbols(constellation_points(bits, scheme), first_pilot, guard_samples)


def ofdm_symbols(points: Samples, first_pilot: int, guard_samples: int = GUARD_SAMPLES) -> Samples:
    """Add pilots to (..., symbols, 48 or 52) points and modulate them (17.3.5.10, 19.3.11.10)."""
    symbol = np.arange(points.shape[-2])[:, None]
    used_carriers = points.shape[-1] + len(_PILOT_CARRIERS)
    edge = used_carriers // 2
    data_carriers = [k for k in range(-edge, edge + 1) if abs(k) not in (0, 7, 21)]

    polarity = 1 - 2.0 * scrambler_sequences()[0b1111111, (first_pilot + symbol) % SCRAMBLER_PERIOD]
    is_ht = points.shape[-1] == HT_SCHEMES[0].data_carriers
    pilots = _PILOT_VALUES[(np.arange(4) + symbol) % 4] if is_ht else _PILOT_VALUES

    spectra = np.zeros((*points.shape[:-1], FFT_SIZE), np.complex64)
    spectra[..., data_carriers] = points
    spectra[..., _PILOT_CARRIERS] = polarity * pilots
    return _to_time(spectra, used_carriers, guard_samples)


def _to_time(spectra: Samples, used_carriers: int, guard_samples: int) -> Samples:
    symbols = scipy.fft.ifft(spectra, norm="forward")
    symbols *= np.float32(used_carriers**-0.5)
    guarded = np.concatenate([symbols[..., -guard_samples:], symbols], axis=-1)
    return guarded.reshape(*spectra.shape[:-2], -1)


def as_octets(psdu: Psdu) -> NDArray[np.uint8]:
    return psdu if isinstance(psdu, np.ndarray) else np.frombuffer(psdu, np.uint8)


def join(*fields: Samples) -> Samples:
    """Fields in a row. Only the last may be a batch; the others are the same in every frame."""
    batch = fields[-1].shape[:-1]
    return np.concatenate([np.broadcast_to(f, (*batch, f.shape[-1])) for f in fields], axis=-1)
