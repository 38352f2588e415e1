"""MAC addresses. The project spells them in lower case with colons."""

import re

from rffi.errors import RffiError

_SPELLINGS = re.compile(
    r"[0-9a-f]{2}([:_. -]?)(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}"  # 24:d7:eb:38:c7:e8, 24d7eb38c7e8
    r"|[0-9a-f]{4}([.: -])[0-9a-f]{4}\2[0-9a-f]{4}"  # 24d7.eb38.c7e8
    r"|[0-9a-f]{6}[:-][0-9a-f]{6}"  # 24d7eb-38c7e8
)
_WITHOUT_LEADING_ZEROS = re.compile(r"[0-9a-f]{1,2}(?::[0-9a-f]{1,2}){5}")


def parse_address(text: str) -> str:
    """Any usual spelling of an address, as `24:d7:eb:38:c7:e8`."""
    spelling = text.strip().lower().removeprefix("0x")
    if _WITHOUT_LEADING_ZEROS.fullmatch(spelling):
        return ":".join(octet.zfill(2) for octet in spelling.split(":"))
    if _SPELLINGS.fullmatch(spelling):
        return format_address(int(re.sub("[^0-9a-f]", "", spelling), 16))
    raise RffiError(f"{text[:40]!r} is not a MAC address such as 24:d7:eb:38:c7:e8")


def is_address(text: str) -> bool:
    try:
        parse_address(text)
    except RffiError:
        return False
    return True


def format_address(value: int) -> str:
    """A 48-bit number whose highest byte is the first octet, as `24:d7:eb:38:c7:e8`."""
    return int(value).to_bytes(6, "big").hex(":")
