"""SSIDs. Each is up to 32 bytes of a stranger's choosing, so it is never shown as it came."""

import re
from functools import lru_cache
from typing import NamedTuple

LONGEST_SSID_BYTES = 32
ANNOUNCEMENTS = ("beacon", "probe_response")
SEPARATOR = "|"
"""Stands between a frame's networks, in the columns `ssid` and `security` alike."""
UNLISTED = "unlisted"
"""The `security` of a last, nameless network, which stands for all past the receiver's limit."""

_ALTERED_IN_CSV = SEPARATOR + "\N{MINUS SIGN}"
_ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})|\\\\")


class Network(NamedTuple):
    ssid: bytes
    """Empty if it is hidden."""
    security: frozenset[str]


@lru_cache(maxsize=1024)
def announced_networks(ssid: str, security: str) -> tuple[Network, ...]:
    """From a row's cells of these names. The sender's own network comes first."""
    pairs = zip(ssid.split(SEPARATOR), security.split(SEPARATOR), strict=False) if security else ()
    return tuple(Network(ssid_bytes(text), frozenset(words.split())) for text, words in pairs)


def ssid_text(ssid: bytes) -> str:
    """UTF-8 where it is that and lasts in a cell, else escaped. Different SSIDs stay different."""
    text = ssid.replace(b"\\", b"\\\\").decode(errors="surrogateescape")
    parts = [c if c.isprintable() and c not in _ALTERED_IN_CSV else _escaped(c) for c in text]
    for end in (0, -1):
        if parts and parts[end] == " ":
            parts[end] = _escaped(" ")
    return "".join(parts)


def _escaped(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))


def ssid_bytes(text: str) -> bytes:
    """Undoes `ssid_text`. Any other backslash, which someone typed, stands for itself."""
    return _ESCAPE.sub(
        lambda found: bytes([int(found[1], 16)]) if found[1] else b"\\", text.encode()
    )
