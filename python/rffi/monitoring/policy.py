"""Who may announce which network. These are plain rules, which need no fingerprint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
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
        self.owners = defaultdict[bytes, dict[str, frozenset[str]]](dict)
        """For each guarded SSID, its addresses and all the security that each has offered."""
        self._by_skeleton: dict[str, bytes] = {}
        self._partners, networks = set(partners), model.networks
        self._clients = set(networks["address"][networks["role"] == "client"])
        self.offences = lru_cache(maxsize=4096)(self._offences)
        for address, ssid, security in networks[["address", "ssid", "security"]].to_numpy():
            for network in announced_networks(ssid, security):
                self.guard(address, network)
        self.unknown = set(model.addresses).difference(self._clients, *self.owners.values())
        """The enrolled addresses that may have networks which their enrolment did not show."""
        self._enrolled_ssids = set(self.owners)

    def guard(self, address: str, network: Network) -> bool:
        """Makes the address an owner of the network, and says whether that is news."""
        keys = skeletons(network.ssid) - {""}
        if not keys or network.ssid in _PLACEHOLDERS:
            return False
        owners = self.owners[network.ssid]
        is_new = address not in owners
        owners[address] = network.security | owners.get(address, frozenset())
        self._by_skeleton = dict.fromkeys(keys, network.ssid) | self._by_skeleton
        self.offences.cache_clear()
        return is_new

    def _offences(self, address: str, ssids: str, security: str) -> tuple[Offence, ...]:
        """Of a frame with these cells."""
        networks = announced_networks(ssids, security)
        offences = (found for network in networks for found in self._offence(address, network))
        is_unknown = address in self.unknown  # and so perhaps one more owner of a learnt SSID
        return tuple(o for o in offences if not is_unknown or o.guarded in self._enrolled_ssids)

    def _offence(self, address: str, network: Network) -> Iterator[Offence]:
        ssid, security = network
        if (address, ssid) in self._partners or ssid in _PLACEHOLDERS:
            return
        if ssid not in self.owners:
            if guarded := max(self._by_skeleton.get(key, b"") for key in skeletons(ssid)):
                yield Offence(guarded, ssid, f'that looks like "{ssid_text(guarded)}"')
        elif address in self._clients:
            yield Offence(ssid, ssid, "it was enrolled as a client")
        elif address not in self.owners[ssid]:
            yield Offence(ssid, ssid, "that address is none of the network's")
        elif _strength(security) < _strength(enrolled := self.owners[ssid][address]):
            now, before = (" and ".join(sorted(each)) for each in (security, enrolled))
            yield Offence(ssid, ssid, f"it offers {now}, and was enrolled with {before}")


def _strength(security: frozenset[str]) -> int:
    """A network is as strong as the weakest that it offers. What we cannot name is some RSN."""
    known = security.intersection(_WEAKEST_FIRST) or {"wpa2_personal"}
    return min(map(_WEAKEST_FIRST.index, known))
