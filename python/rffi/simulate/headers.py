"""The signal fields: their bits, and their spectra in 20 MHz.

A format's header is a function of the `Payload` and of a mapping that replaces fields by name.
"""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from rffi.simulate import coding
from rffi.simulate.coding import TAIL_BITS, Bits, Scheme, constellation_points, crc8, pack_fields
from rffi.simulate.payload import Payload
from rffi.simulate.tones import HE_SIGNAL_TONES, LEGACY_TONES, Samples

Fields: TypeAlias = Mapping[str, int]

# Each field is name:bits, and =value where that is not 0 unless given.
HT_SIG = (  # Table 19-11
    "mcs:7 bandwidth:1 length:16 smoothing:1=1 not_sounding:1=1 reserved:1=1 aggregation:1 stbc:2 "
    "ldpc:1 short_gi:1 extension_streams:2"
)
VHT_SIG_A = (  # Table 21-12
    "bandwidth:2 reserved:1=1 stbc:1 group:6=63 more_streams:3 partial_aid:9 no_power_save:1 "
    "reserved:1=1 short_gi:1 one_less:1 ldpc:1 ldpc_extra:1 mcs:4 beamformed:1 reserved:1=1"
)
HE_SIG_A = (  # Table 27-18
    "single_user:1=1 beam_change:1=1 uplink:1 mcs:4 dcm:1 bss_color:6 reserved:1=1 "
    "spatial_reuse:4 bandwidth:2 gi_ltf:2 more_streams:3 txop:7=127 ldpc:1 ldpc_extra:1 stbc:1 "
    "beamformed:1 last_segments:2 one_less:1 reserved:1=1 doppler:1"
)
U_SIG = (  # Table 36-28
    "version:3 bandwidth:3 uplink:1 bss_color:6 txop:7=127 disregard:5=31 validate:1=1 "
    "ppdu_type:2=1 validate:1=1 punctured:5 validate:1=1 eht_sig_mcs:2 more_eht_sig_symbols:5=1"
)
EHT_SIG = (  # Tables 36-36 and 36-40
    "spatial_reuse:4 gi_ltf:2 more_ltfs:3 ldpc_extra:1 last_segments:2 one_less:1 "
    "disregard:4=15 more_users:3 sta_id:11 mcs:4 reserved:1=1 more_streams:4 beamformed:1 ldpc:1"
)

_FIELD_NAMES = set(re.findall(r"(\w+):", f"{HT_SIG} {VHT_SIG_A} {HE_SIG_A} {U_SIG} {EHT_SIG}"))

_SIGNAL_SCHEME, _HE_SIGNAL_SCHEME = Scheme(1, "1/2", 48), Scheme(1, "1/2", 52)
_HE_GI_LTF = {(1, 800): 0, (2, 800): 1, (2, 1600): 2, (4, 3200): 3, (4, 800): 3}
_EHT_GI_LTF = {(2, 800): 0, (2, 1600): 1, (4, 800): 2, (4, 3200): 3}
# By width in MHz: bits of the length, reserved bits, copies, and bits of padding (table 21-14).
_VHT_SIG_B = {20: (17, 3, 1, 0), 40: (19, 2, 2, 0), 80: (21, 2, 4, 1)}


def signal_bits(rate_field: int, length_bytes: int) -> Bits:
    """The 24 bits of SIGNAL (17.3.4)."""
    bits = pack_fields((rate_field, 4), (0, 1), (length_bytes, 12))
    return np.concatenate([bits, pack_fields((int(bits.sum()) % 2, 1), (0, TAIL_BITS))])


def signal_spectra(bits: Bits, axes: tuple[complex, ...] = (1,), first_pilot: int = 1) -> Samples:
    """Unscrambled bits at 6 Mb/s, with each symbol's data on its axis."""
    points = constellation_points(bits, _SIGNAL_SCHEME) * np.array(axes, np.complex64)[:, None]
    return LEGACY_TONES.spectra(points, first_pilot)


def header_bits(layout: str, fields: Fields) -> Bits:
    """With the CRC, which is cut to four bits after 42, and the tail."""
    if unknown := fields.keys() - _FIELD_NAMES:
        raise TypeError(f"no header has the field {unknown.pop()!r}")
    values = []
    for field in layout.split():
        name, width, *default = field.replace("=", ":").split(":")
        values.append((fields.get(name, int(default[0]) if default else 0), int(width)))
    bits = pack_fields(*values)
    check = crc8(bits)[: 4 if len(bits) == 42 else 8]
    return np.concatenate([bits, check, np.zeros(TAIL_BITS, np.uint8)])


def vht_signal_b(payload: Payload) -> tuple[Bits, Bits]:
    """The bits of its symbol, and the SERVICE field that holds their CRC."""
    length_bits, reserved_bits, copies, padding_bits = _VHT_SIG_B[payload.mode.width_mhz]
    words = -(-payload.length_bytes // 4)
    bits = pack_fields((words, length_bits), (2**reserved_bits - 1, reserved_bits))
    symbol = np.pad(np.tile(np.pad(bits, (0, TAIL_BITS)), copies), (0, padding_bits))
    return symbol, np.pad(crc8(bits), (8, 0))


def _common(payload: Payload) -> dict[str, int]:
    mode = payload.mode
    return {
        "mcs": mode.mcs,
        "bandwidth": (20, 40, 80).index(mode.width_mhz),
        "length": payload.length_bytes,
        "ldpc": mode.ldpc,
        "ldpc_extra": payload.has_extra_segment,
        "stbc": mode.stbc,
        "more_streams": mode.streams - 1,
        "short_gi": mode.guard_ns == 400,
        "last_segments": payload.segments % 4,
    }


def _ht(payload: Payload, fields: Fields) -> Samples:
    return signal_spectra(header_bits(HT_SIG, {**_common(payload), **fields}), (1j, 1j))


def _vht(payload: Payload, fields: Fields) -> Samples:
    return signal_spectra(header_bits(VHT_SIG_A, {**_common(payload), **fields}), (1, 1j))


def _he_bits(payload: Payload, fields: Fields) -> Bits:
    mode, own = payload.mode, _common(payload)
    own["gi_ltf"], own["dcm"] = _HE_GI_LTF[mode.ltf_size, mode.guard_ns], mode.dcm
    own["bandwidth"] += mode.upper_106_tones
    own["ldpc_extra"] |= not mode.ldpc
    if (mode.ltf_size, mode.guard_ns) == (4, 800):
        own["dcm"] = own["stbc"] = 1
    return header_bits(HE_SIG_A, {**own, **fields})


def _he(payload: Payload, fields: Fields) -> Samples:
    points = constellation_points(_he_bits(payload, fields), _HE_SIGNAL_SCHEME)
    return HE_SIGNAL_TONES.spectra(points, first_pilot=2)


def _he_extended_range(payload: Payload, fields: Fields) -> Samples:
    """Each symbol is sent again without interleaving, the first of them in quadrature."""
    bits = _he_bits(payload, fields)
    first, second = constellation_points(bits, _HE_SIGNAL_SCHEME)
    first_again, second_again = 2.0 * coding.convolved(bits).reshape(2, -1) - 1
    points = np.stack([first, 1j * first_again, second, second_again])
    return HE_SIGNAL_TONES.spectra(points, first_pilot=2)


def _eht(payload: Payload, fields: Fields) -> Samples:
    mode = payload.mode
    fields = {**_common(payload), "gi_ltf": _EHT_GI_LTF[mode.ltf_size, mode.guard_ns], **fields}
    bits = np.concatenate([header_bits(U_SIG, fields), header_bits(EHT_SIG, fields)])
    points = constellation_points(bits, _HE_SIGNAL_SCHEME)
    points[2:, 27::2] *= -1  # 36.3.12.8.6
    return HE_SIGNAL_TONES.spectra(points, first_pilot=2)


HEADERS: dict[str, Callable[[Payload, Fields], Samples]] = {
    "ht": _ht,
    "vht": _vht,
    "he": _he,
    "he_er": _he_extended_range,
    "eht": _eht,
}
"""The symbols after SIGNAL, or after its repetition."""
