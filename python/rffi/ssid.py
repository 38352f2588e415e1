"""SSIDs. Each is up to 32 bytes of a stranger's choosing, so it is never shown as it came."""

from functools import lru_cache

LONGEST_SSID_BYTES = 32
ANNOUNCEMENTS = ("beacon", "probe_response")

_FIRST_ELEMENT = 24 + 12  # behind the header, timestamp, interval and capabilities (9.3.3.2)
_HAS_HT_CONTROL, _HT_CONTROL_BYTES = 0x80, 4
_SSID_ELEMENT = 0
_FCS_BYTES = 4


def announced_ssid(mpdu: bytes) -> bytes:
    """Of a beacon or probe response with its FCS. Empty if it is hidden, missing or malformed."""
    at, end = _FIRST_ELEMENT, len(mpdu) - _FCS_BYTES
    if end > at and mpdu[1] & _HAS_HT_CONTROL:
        at += _HT_CONTROL_BYTES
    while at + 2 <= end:  # It should come first, but stations take it from anywhere.
        body, following = at + 2, at + 2 + mpdu[at + 1]
        if mpdu[at] == _SSID_ELEMENT:
            ssid = mpdu[body:following]
            return (
                ssid if following <= end and len(ssid) <= LONGEST_SSID_BYTES and any(ssid) else b""
            )
        at = following
    return b""


@lru_cache(maxsize=1024)
def ssid_text(ssid: bytes) -> str:
    """UTF-8 where it is that and can be shown, else escaped. Different SSIDs stay different."""
    text = ssid.replace(b"\\", b"\\\\").decode(errors="surrogateescape")
    return "".join(c if c.isprintable() else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
