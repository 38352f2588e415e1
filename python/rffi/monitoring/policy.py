"""Who may announce which network. These are plain rules, which need no fingerprint."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rffi.models.model import Model
from rffi.monitoring.look_alikes import skeletons
from rffi.ssid import Network, announced_networks, ssid_text

_PLACEHOLDERS = (b"DIRECT-",)  # by which every Wi-Fi Direct device answers
_WEAKEST_FIRST = (
    *("open", "wep", "owe", "wpa", "wpa2_personal"),
    *("wpa3_personal", "wpa2_enterprise", "wpa3_enterprise"),
)


class Offence(NamedTuple):
    guarded: bytes
    """The SSID that is imitated."""
    announced: bytes
    reason: str


class Policy:
    """`partners` pairs further addresses with SSIDs that they may use."""

    def __init__(self, model: Model, partners: Iterable[tuple[str, bytes]] = ()) -> None:
        self.owners = defaultdict[bytes, dict[str, set[frozenset[str]]]](dict)
        """For each guarded SSID, its addresses and each security that they have offered."""
        self._by_skeleton: dict[str, bytes] = {}
        self._partners, networks = set(partners), model.networks
        self._clients = set(networks["address"][networks["role"] == "client"])
        self.offences = lru_cache(maxsize=4096)(self._offences)
        for address, ssid, security in networks[["address", "ssid", "security"]].to_numpy():
            for network in announced_networks(ssid, security):
                self.guard(address, network)
        named = networks["address"][networks["ssid"] != ""]
        self.unknown = set(model.addresses).difference(self._clients, named)
        """The enrolled addresses that may have networks which their enrolment did not show."""
        self._roleless = set(networks["address"][networks["role"] == ""])
        self._enrolled_ssids = set(self.owners)

    def guard(self, address: str, network: Network) -> bool:
        """Makes the address an owner of the network, and says whether that is news."""
        keys = skeletons(network.ssid) - {""}
        if not keys or network.ssid in _PLACEHOLDERS:
            return False
        owners = self.owners[network.ssid]
        is_new = address not in owners
        owners.setdefault(address, set()).add(network.security)
        for key in keys:
            self._by_skeleton.setdefault(key, network.ssid)
        self.offences.cache_clear()
        return is_new

    def _offences(self, address: str, ssids: str, security: str) -> tuple[Offence, ...]:
        """Of a frame with these cells, with at most one against each guarded SSID."""
        found = (self._offence(address, each) for each in announced_networks(ssids, security))
        return tuple({offence.guarded: offence for offence in found if offence}.values())

    def _offence(self, address: str, network: Network) -> Offence | None:
        ssid, security = network
        if offered := self.owners.get(ssid, {}).get(address):
            if not all(_is_weaker(security, usual) for usual in offered):
                return None
            usual = " or ".join(sorted(map(_in_words, offered)))
            return Offence(ssid, ssid, f"it offers {_in_words(security)} in place of {usual}")
        if (
            self._may_own(address, ssid)
            or (address, ssid) in self._partners
            or ssid in _PLACEHOLDERS
        ):
            return None
        if ssid not in self.owners:
            guarded = max(self._by_skeleton.get(key, b"") for key in skeletons(ssid))
            reason = f'that looks like "{ssid_text(guarded)}"'
            return Offence(guarded, ssid, reason) if guarded else None
        if address in self._clients:
            return Offence(ssid, ssid, "it was enrolled as a client")
        return Offence(ssid, ssid, "that address is none of the network's")

    def _may_own(self, address: str, ssid: bytes) -> bool:
        """Not if it showed no sign of being an access point to an enrolment that saw the SSID."""
        was_silent = address in self._roleless and ssid in self._enrolled_ssids
        return address in self.unknown and not was_silent


def _is_weaker(security: frozenset[str], usual: frozenset[str]) -> bool:
    """To add a weaker way in is a downgrade, and so is to drop WPA3 from a transition mode."""
    now, before = _strengths(security), _strengths(usual)
    return min(now) < min(before) or max(now) < max(before)


def _strengths(security: frozenset[str]) -> list[int]:
    """What we cannot name is some RSN."""
    known = security.intersection(_WEAKEST_FIRST) or {"wpa2_personal"}
    return list(map(_WEAKEST_FIRST.index, known))


def _in_words(security: frozenset[str]) -> str:
    return " and ".join(sorted(security))
