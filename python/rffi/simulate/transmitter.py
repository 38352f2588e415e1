"""An ideal OFDM transmitter for 802.11a/g, n, ac, ax and be, with one spatial stream.

A frame is complex64 at unit mean power, with as many MS/s as it has MHz. It begins with the first
sample of the short training field and ends with its last symbol; symbols are not windowed. For a
batch of frames of one length, pass the PSDUs as the rows of a uint8 array, and one scrambler seed
or one for each. With STBC there is one more axis before the last, for the two transmit chains.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, NDArray

from rffi.simulate import training
from rffi.simulate.coding import SERVICE_BITS, Bits, constellation_points
from rffi.simulate.headers import HEADERS, signal_bits, signal_spectra, vht_signal_b
from rffi.simulate.modes import RATE_FIELDS, Mode
from rffi.simulate.payload import Payload
from rffi.simulate.tones import Samples, duplicated, to_time, turned

Psdu: TypeAlias = bytes | NDArray[np.uint8]

_SYMBOL_NS, _GUARD_NS = 4000, 800
# Of the second chain, in the fields that legacy stations read and in the rest (tables 19-9, 19-10).
_LEGACY_SHIFT_NS, _STREAM_SHIFT_NS = 200, 400
_HT_STBC_PILOT_SIGNS = {20: ("++--", "+--+"), 40: ("++----", "+++-++")}  # Tables 19-19, 19-20
_LENGTH_OFFSETS = {"he": 2, "he_er": 1}
"""What SIGNAL's length falls short of a multiple of three tells these formats (27.3.11.5)."""


def ofdm_frame(
    psdu: Psdu, mode: Mode | str, scrambler_seed: ArrayLike = 93, **header_fields: int
) -> Samples:
    """A frame in any mode, or one named as for `Mode.named`.

    `psdu` is sent as it is. From 802.11ac on, it should be as from `mac.vht_a_mpdu`, and is padded.
    `header_fields`, named as in `headers`, change the signal fields and nothing else. A frame that
    is too long for them raises ValueError.
    """
    mode = Mode.named(mode) if isinstance(mode, str) else mode
    octets = psdu if isinstance(psdu, np.ndarray) else np.frombuffer(psdu, np.uint8)
    payload = Payload(mode, octets.shape[-1])
    if mode.format_name == "legacy":
        signal = signal_bits(RATE_FIELDS[mode.mcs], payload.length_bytes)
        points = payload.points(octets, np.zeros(SERVICE_BITS, np.uint8), scrambler_seed)
        data = _in_every_20_mhz(mode.tones.spectra(points, mode.format.first_pilot), mode)
        return _join(_opening(signal, mode), data)[..., 0, :]

    rest = _join(*_training_fields(mode), *_data_fields(payload, octets, scrambler_seed))
    frame = _join(_opening_and_header(payload, rest.shape[-1], header_fields), rest)
    return frame if mode.stbc else frame[..., 0, :]


def legacy_frame(psdu: Psdu, rate_mbps: int, scrambler_seed: ArrayLike = 93) -> Samples:
    """An 802.11a/g frame. `psdu` is sent as it is, so it should end with its FCS."""
    return ofdm_frame(psdu, Mode("legacy", rate_mbps), scrambler_seed)


def ht_frame(
    psdu: Psdu,
    mcs: int,
    *,
    short_gi: bool = False,
    aggregated: bool = False,
    scrambler_seed: ArrayLike = 93,
) -> Samples:
    """An 802.11n frame at 20 MHz with the convolutional code. An `aggregated` PSDU is an A-MPDU."""
    mode = Mode("ht", mcs, guard_ns=400 if short_gi else 800)
    return ofdm_frame(psdu, mode, scrambler_seed, aggregation=aggregated)


def legacy_opening(signal: Bits) -> Samples:
    """The 400 samples of both training fields and a SIGNAL field with these bits."""
    return _opening(signal, Mode("legacy", 6))[0]


def _opening(signal: Bits, mode: Mode) -> Samples:
    """802.11ax and 802.11be send SIGNAL twice, with four more tones to train (27.3.11.5)."""
    boost = _training_boost(mode)
    spectra = np.stack([training.LEGACY_SHORT, training.LEGACY_LONG]) * boost
    short, long = np.split(_in_every_20_mhz(spectra, mode, guard_ns=0), 2, axis=-1)
    signals = signal_spectra(signal, first_pilot=0)
    if mode.has_long_symbols:
        signals[:, [-28, -27, 27, 28]] = boost * np.array([-1, -1, -1, 1])
        signals = signals[[0, 0]]
    half = short.shape[-1] // 2
    fields = short, short, short[:, :half], long[:, half:], long, long
    return _join(*fields, _in_every_20_mhz(signals, mode))


def _opening_and_header(payload: Payload, samples_after: int, fields: dict[str, int]) -> Samples:
    """SIGNAL's length at 6 Mb/s keeps legacy stations quiet for the frame (19.3.9.3.5)."""
    mode = payload.mode
    symbols_after = -(-samples_after // mode.samples(_SYMBOL_NS))
    spare_samples = symbols_after * mode.samples(_SYMBOL_NS) - samples_after
    # That duration is rounded up, and with any extension it can leave room for a further symbol.
    room_samples = spare_samples + mode.samples(1000 * mode.extension_us)
    one_less = room_samples >= mode.tones.fft_size + mode.samples(mode.guard_ns)
    header = HEADERS[mode.format_name](payload, {"one_less": one_less} | fields)

    symbols = mode.has_long_symbols + len(header) + symbols_after
    length_bytes = 3 * symbols - 3 - _LENGTH_OFFSETS.get(mode.format_name, 0)
    opening = _opening(signal_bits(RATE_FIELDS[6], length_bytes), mode)
    return _join(opening, _in_every_20_mhz(header, mode))


def _training_fields(mode: Mode) -> tuple[Samples, Samples]:
    """The format's own short and long ones."""
    tones, width_mhz = mode.tones, mode.width_mhz
    if mode.has_long_symbols:
        is_used = np.isin(np.arange(tones.fft_size), tones.used % tones.fft_size)
        short = training.he_short(width_mhz) * is_used
        long = training.he_long(width_mhz, mode.ltf_size) * is_used
        tone_step, guard_ns = 4 // mode.ltf_size, mode.guard_ns
    else:
        short = duplicated(training.LEGACY_SHORT, width_mhz)
        long = turned(training.ht_long(width_mhz), width_mhz)
        tone_step, guard_ns = 1, _GUARD_NS

    # Two streams train in two symbols. From 802.11ac on, their pilots do not differ (21.3.8.3.5).
    longs = np.array([[1, -1], [1, 1]])[: mode.streams, : mode.streams, None] * long
    if mode.format_name != "ht":
        longs[:, :, tones.pilots] = longs[0][:, tones.pilots]
    # Leaving out the empty tones leaves one period: 3.2 us of the short field.
    shorts = _on_chains(short[None, None], mode)[..., :: 4 if mode.has_long_symbols else 1]
    longs = _on_chains(longs, mode)[..., ::tone_step]
    boost = np.float32(_training_boost(mode))
    return (
        boost * to_time(shorts, np.sum(np.abs(short) ** 2), mode.samples(_GUARD_NS)),
        boost * to_time(longs, len(tones.used) / tone_step, mode.samples(guard_ns)),
    )


def _data_fields(payload: Payload, psdu: NDArray[np.uint8], seed: ArrayLike) -> list[Samples]:
    """With VHT-SIG-B before the data, or a packet extension after it."""
    mode, tones = payload.mode, payload.mode.tones

    def symbols(spectra: Samples, guard_ns: int) -> Samples:
        spectra = spectra if mode.has_long_symbols else turned(spectra, mode.width_mhz)
        return to_time(_on_chains(spectra, mode), len(tones.used), mode.samples(guard_ns))

    fields, service = [], np.zeros(SERVICE_BITS, np.uint8)
    if mode.format_name == "vht":
        signal_b, service = vht_signal_b(payload)
        points = constellation_points(signal_b, replace(mode, mcs=0).scheme)
        fields.append(symbols(tones.spectra(points[None], first_pilot=3), _GUARD_NS))
    data = symbols(_stream_spectra(payload.points(psdu, service, seed), mode), mode.guard_ns)
    # An extension's content is left open. This one lets the last symbol go on.
    extension = np.arange(mode.samples(1000 * mode.extension_us)) % tones.fft_size
    return [*fields, data, data[..., extension - tones.fft_size]]


def _stream_spectra(points: Samples, mode: Mode) -> Samples:
    """From (..., symbols, carriers) to (..., streams, symbols, tones) (19.3.11.9.2)."""
    tones, first_pilot = mode.tones, mode.format.first_pilot
    if not mode.stbc:
        return tones.spectra(points, first_pilot)[..., None, :, :]
    partners = points[..., np.arange(points.shape[-2]) ^ 1, :].conj()
    partners[..., ::2, :] *= -1
    is_ht = mode.format_name == "ht"
    pilot_signs = _HT_STBC_PILOT_SIGNS[mode.width_mhz] if is_ht else (tones.pilot_signs,) * 2
    streams = [
        replace(tones, pilot_signs=signs).spectra(stream, first_pilot)
        for stream, signs in zip((points, partners), pilot_signs, strict=True)
    ]
    return np.stack(streams, axis=-3)


def _in_every_20_mhz(spectra: NDArray, mode: Mode, guard_ns: int = _GUARD_NS) -> Samples:
    """(..., symbols, 64) as (..., chains, samples)."""
    spectra = duplicated(spectra, mode.width_mhz)[..., None, :, :]
    tone_count = (56 if mode.has_long_symbols else 52) * mode.width_mhz // 20
    return to_time(_on_chains(spectra, mode, _LEGACY_SHIFT_NS), tone_count, mode.samples(guard_ns))


def _on_chains(spectra: NDArray, mode: Mode, shift_ns: int = _STREAM_SHIFT_NS) -> NDArray:
    """(..., 1 or 2 streams, symbols, tones), with the second chain's shifted cyclically."""
    if not mode.stbc:
        return spectra
    cycles = np.outer([0, mode.samples(shift_ns)], scipy.fft.fftfreq(spectra.shape[-1]))
    return spectra * np.exp(2j * np.pi * cycles[:, None]).astype(np.complex64)


def _training_boost(mode: Mode) -> float:
    return 2**0.5 if mode.format_name == "he_er" else 1.0


def _join(*fields: Samples) -> Samples:
    """Fields in a row. Those that are no batch are the same in every frame."""
    batch = fields[-1].shape[:-1]
    return np.concatenate([np.broadcast_to(f, (*batch, f.shape[-1])) for f in fields], axis=-1)
