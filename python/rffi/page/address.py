"""Where the page is served."""

import ipaddress
import re
from typing import NamedTuple

_HOST_AND_PORT = re.compile(r"(?:(?:\[(?P<ipv6>[^]]+)]|(?P<host>[^:]+)):)?(?P<port>[0-9]{1,5})")


class Address(NamedTuple):
    host: str
    port: int
    """0 stands for any that is free."""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    found = _HOST_AND_PORT.fullmatch(text.strip())
    if not found or int(found["port"]) > 65535:
        raise ValueError(f"{text!r} is not [HOST:]PORT, such as 8080, 192.0.2.7:8080 or [::1]:8080")
    return Address(found["ipv6"] or found["host"] or "127.0.0.1", int(found["port"]))


def is_loopback(host: str) -> bool:
    """By its spelling alone, since a stranger's name can resolve to anything."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
