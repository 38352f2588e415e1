"""All that the page and the metrics are made from. It is plain data, and holds no payload."""

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from rffi.monitoring.records import NEW, IncidentRecord, RadioRecord, Snapshot

SEVERITIES = ("high", "medium", "low")
RADIO_STATES = ("incident", "unguarded", "unverified", "verified")
"""The most pressing first."""
VERIFIED_FOR_S = 600.0

Stations = list[dict[str, Any]]
"""The survey's rows of the addresses heard most and latest, with None for what is unknown."""


@dataclass(frozen=True)
class Hearing:
    heard_s: float
    counters: Counter[str]
    shares: dict[float, float]
    """Of the time, by each channel's frequency."""
    troubles: tuple[str, ...] = ()
    is_deaf: bool = False
    has_ended: bool = False


class Bursts(NamedTuple):
    outcome: str
    meaning: str
    number: int


@dataclass(frozen=True, eq=False)
class Status:
    receiver: str
    source: str
    now_s: float
    """Unix time. A recording has its own, which stands still at its end."""
    hearing: Hearing
    bursts: tuple[Bursts, ...]
    verdicts: dict[str, int]
    records: Snapshot
    survey: Stations = field(default_factory=list)

    def is_open(self, incident: IncidentRecord) -> bool:
        """Deafness has no frames to date it, so it goes by the wall clock."""
        return incident.is_open(time.time() if incident.alert["alert"] == "deaf" else self.now_s)

    @cached_property
    def open_incidents(self) -> list[IncidentRecord]:
        """The most pressing first."""
        return sorted(
            filter(self.is_open, self.records.incidents),
            key=lambda each: (each.status != NEW, SEVERITIES.index(each.alert["severity"])),
        )

    @cached_property
    def past_incidents(self) -> list[IncidentRecord]:
        return [each for each in self.records.incidents if not self.is_open(each)]

    @cached_property
    def radios(self) -> list[tuple[RadioRecord, str]]:
        """Each with its one of `RADIO_STATES`, in their order."""
        taken = {subject for each in self.open_incidents for subject in subjects_of(each)}
        radios = sorted(self.records.radios, key=lambda radio: radio.name or radio.label)
        states = [(radio, self._state(radio, taken)) for radio in radios]
        return sorted(states, key=lambda pair: RADIO_STATES.index(pair[1]))

    @cached_property
    def radios_by_state(self) -> Counter[str]:
        return Counter(state for _, state in self.radios)

    @property
    def guarded_radios(self) -> int:
        return sum(map(self._guards, self.records.radios))

    def _guards(self, radio: RadioRecord) -> bool:
        return bool(radio.addresses) and not self.hearing.is_deaf

    def _state(self, radio: RadioRecord, taken: set[str]) -> str:
        if taken.intersection(radio.addresses + radio.ssids):
            return "incident"
        if not self._guards(radio):
            return "unguarded"
        if radio.last_verified_s is None or self.now_s - radio.last_verified_s > VERIFIED_FOR_S:
            return "unverified"
        return "verified"


def subjects_of(incident: IncidentRecord) -> list[str]:
    """The user's own addresses or SSIDs that it concerns, and so none of an attacker's choosing."""
    return [incident.subject, *incident.alert["also"]] if incident.alert.get("label") else []
