"""802.11 MAC frames (IEEE 802.11-2020, clause 9)."""

import struct
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from rffi.simulate.coding import crc8, pack_fields
from rffi.simulation_mark import MARK

ACCESS_POINT = "02:00:00:00:00:00"
_BROADCAST = "ff:ff:ff:ff:ff:ff"
_HEADER = struct.Struct("<HH18sH")
_DATA_TO_ACCESS_POINT = 0x0108
# LLC/SNAP with the EtherType for local experiments, so that dissectors leave the random body alone.
_BODY_PREFIX = bytes.fromhex("aaaa03 000000 88b5")
_FCS_BYTES = 4
_DELIMITER_SIGNATURE = 0x4E

_ANNOUNCEMENT_SUBTYPES = {"beacon": 8, "probe_response": 5}
_FAREWELL_SUBTYPES = {"deauthentication": 12, "disassociation": 10}
_ANNOUNCEMENT_FIELDS = struct.pack("<QHH", 0, 100, 1)  # timestamp, beacon interval, an ESS
_SUPPORTED_RATES = bytes.fromhex("0108 8c129824b048606c")
_UNSPECIFIED_REASON = struct.pack("<H", 1)

_CONTROL_SUBTYPES = {"block_ack": 9, "rts": 11, "cts": 12, "ack": 13}
_COMPRESSED_BLOCK_ACK = struct.pack("<HHQ", 4, 0, 1)  # control, first sequence number, bitmap

FRAME_TYPES = ("data", *_ANNOUNCEMENT_SUBTYPES, *_FAREWELL_SUBTYPES)
SHORTEST_DATA_FRAME_BYTES = _HEADER.size + _FCS_BYTES


def with_fcs(frame: bytes) -> bytes:
    """The frame followed by its CRC-32 (9.2.4.8)."""
    return frame + zlib.crc32(frame).to_bytes(_FCS_BYTES, "little")


def data_frame(
    transmitter: str,
    length_bytes: int,
    rng: np.random.Generator,
    sequence_number: int = 0,
    receiver: str = ACCESS_POINT,
) -> bytes:
    """A data frame to the access point with a random body; the length includes header and FCS."""
    body_bytes = length_bytes - SHORTEST_DATA_FRAME_BYTES
    if body_bytes < 0:
        raise ValueError(f"a data frame has at least {SHORTEST_DATA_FRAME_BYTES} bytes")
    body = (_BODY_PREFIX + rng.bytes(body_bytes))[:body_bytes]
    addresses = receiver + transmitter + receiver
    return _frame(_DATA_TO_ACCESS_POINT, addresses, sequence_number, body)


def management_frame(
    frame_type: str, transmitter: str, ssid: str = "", sequence_number: int = 0
) -> bytes:
    """An access point's frame to everyone (9.3.3). Beacons and probe responses name the SSID."""
    if frame_type in _FAREWELL_SUBTYPES:
        subtype, body = _FAREWELL_SUBTYPES[frame_type], _UNSPECIFIED_REASON
    else:
        subtype, name = _ANNOUNCEMENT_SUBTYPES[frame_type], ssid.encode()
        body = _ANNOUNCEMENT_FIELDS + bytes([0, len(name)]) + name + _SUPPORTED_RATES
    return _frame(subtype << 4, _BROADCAST + transmitter + transmitter, sequence_number, body)


def control_frame(frame_type: str, receiver: str, transmitter: str = "") -> bytes:
    """An `rts`, `cts`, `ack` or `block_ack` (9.3.1). A CTS or an ACK leaves its transmitter out."""
    addresses = receiver if frame_type in ("cts", "ack") else receiver + transmitter
    header = struct.pack("<HH", _CONTROL_SUBTYPES[frame_type] << 4 | 0x04, MARK)
    body = _COMPRESSED_BLOCK_ACK if frame_type == "block_ack" else b""
    return with_fcs(header + bytes.fromhex(addresses.replace(":", "")) + body)


def _frame(frame_control: int, addresses: str, sequence_number: int, body: bytes) -> bytes:
    octets = bytes.fromhex(addresses.replace(":", ""))
    return with_fcs(_HEADER.pack(frame_control, MARK, octets, sequence_number % 4096 << 4) + body)


def delimiter(length_bytes: int, *, is_last: bool = False) -> bytes:
    """The four bytes before an MPDU in an A-MPDU (9.7.1); length 0 is a spacer.

    Only 802.11ac has `is_last` (EOF), and lengths over 4095.
    """
    high, low = divmod(length_bytes, 4096)
    bits = pack_fields((is_last, 1), (0, 1), (high, 2), (low, 12))
    fields = np.concatenate([bits, crc8(bits), pack_fields((_DELIMITER_SIGNATURE, 8))])
    return np.packbits(fields, bitorder="little").tobytes()


def a_mpdu(mpdus: Iterable[bytes]) -> bytes:
    """An HT A-MPDU: every subframe but the last is padded to a multiple of four bytes."""
    psdu = bytearray()
    for mpdu in mpdus:
        psdu += bytes(-len(psdu) % 4) + delimiter(len(mpdu)) + mpdu
    return bytes(psdu)


def vht_a_mpdu(mpdus: Sequence[bytes]) -> bytes:
    """What 802.11ac sends, even for one MPDU: every subframe is padded."""
    return b"".join(
        delimiter(len(mpdu), is_last=len(mpdus) == 1) + mpdu + bytes(-len(mpdu) % 4)
        for mpdu in mpdus
    )
