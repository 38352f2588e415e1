"""802.11 MAC frames (IEEE 802.11-2020, clause 9)."""

import struct
import zlib
from collections.abc import Iterable

import numpy as np

from rffi.simulate.coding import crc8, pack_fields

ACCESS_POINT = "02:00:00:00:00:00"
_DATA_HEADER = struct.Struct("<HH6s6s6sH")
_DATA_TO_ACCESS_POINT = 0x0108
# LLC/SNAP with the EtherType for local experiments, so that dissectors leave the random body alone.
_BODY_PREFIX = bytes.fromhex("aaaa03 000000 88b5")
_FCS_BYTES = 4
_DELIMITER_SIGNATURE = 0x4E

SHORTEST_DATA_FRAME_BYTES = _DATA_HEADER.size + _FCS_BYTES


def with_fcs(frame: bytes) -> bytes:
    """The frame followed by its CRC-32 (9.2.4.8)."""
    return frame + zlib.crc32(frame).to_bytes(_FCS_BYTES, "little")


def data_frame(
    transmitter: str, length_bytes: int, rng: np.random.Generator, sequence_number: int = 0
) -> bytes:
    """A data frame to the access point with a random body; the length includes header and FCS."""
    body_bytes = length_bytes - SHORTEST_DATA_FRAME_BYTES
    if body_bytes < 0:
        raise ValueError(f"a data frame has at least {SHORTEST_DATA_FRAME_BYTES} bytes")
    receiver, source = (bytes.fromhex(a.replace(":", "")) for a in (ACCESS_POINT, transmitter))
    sequence_control = sequence_number % 4096 << 4
    header = _DATA_HEADER.pack(
        _DATA_TO_ACCESS_POINT, 0, receiver, source, receiver, sequence_control
    )
    return with_fcs(header + (_BODY_PREFIX + rng.bytes(body_bytes))[:body_bytes])


def delimiter(length_bytes: int) -> bytes:
    """The four bytes before an MPDU in an HT A-MPDU (9.7.1); length 0 is a spacer."""
    bits = pack_fields((0, 4), (length_bytes, 12))
    fields = np.concatenate([bits, crc8(bits), pack_fields((_DELIMITER_SIGNATURE, 8))])
    return np.packbits(fields, bitorder="little").tobytes()


def a_mpdu(mpdus: Iterable[bytes]) -> bytes:
    """An HT A-MPDU: every subframe but the last is padded to a multiple of four bytes."""
    psdu = bytearray()
    for mpdu in mpdus:
        psdu += bytes(-len(psdu) % 4) + delimiter(len(mpdu)) + mpdu
    return bytes(psdu)
