"""What the monitor remembers of incidents and enrolled radios: plain data, of bounded size.

A record never changes, but is replaced, so a snapshot may be read in any thread. Times are Unix
times, and what is unknown is None.
"""

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

NEW, ACKNOWLEDGED, ACCEPTED = "new", "acknowledged", "accepted"
MOST_INCIDENTS, MOST_POINTS = 256, 128
EARLIEST_DATE_S = 1e9

Trend = tuple[tuple[float, float], ...]
"""Times and values, the oldest first. The older the points, the further apart they lie."""


class TraitRecord(NamedTuple):
    """One trait, by the feature in which the two radios differ most."""

    trait: str
    feature: str
    unit: str
    owner: float
    attacker: float
    log_odds: float
    """That the radios are two, by this trait alone. Natural logarithm; below 0 it sees one."""


@dataclass(frozen=True)
class IncidentRecord:
    number: int
    alert: dict[str, Any]
    """The latest, told or not, with the keys of its line of JSON."""
    sentence: str
    first_time_s: float
    last_time_s: float
    over_at_s: float
    """It is open until then, unless more is heard."""
    levels_dbfs: Trend = ()
    traits: tuple[TraitRecord, ...] = ()
    """The most telling first. None where there is no owner, or no frame that can be measured."""
    status: str = NEW
    subject: str = ""
    """The address or the guarded SSID that was last taken."""

    def is_open(self, now_s: float) -> bool:
        return now_s < self.over_at_s and self.status != ACCEPTED


@dataclass(frozen=True)
class RadioRecord:
    label: str
    name: str = ""
    addresses: tuple[str, ...] = ()
    """Without one it cannot be guarded."""
    ssids: tuple[str, ...] = ()
    """Those that are guarded as its own."""
    enrolled_ppm: float | None = None
    last_verified_s: float | None = None
    """When the fingerprint of a frame under its address last spoke for it."""
    crystal_ppm: Trend = ()
    """Of such frames, less the receiver's offset."""


class Snapshot(NamedTuple):
    incidents: tuple[IncidentRecord, ...]
    """The newest first."""
    radios: tuple[RadioRecord, ...]


class Records:
    def __init__(self) -> None:
        self._lock, self._started_s = threading.Lock(), time.time()
        self._incidents: dict[int, IncidentRecord] = {}
        self._radios: dict[str, RadioRecord] = {}

    def snapshot(self) -> Snapshot:
        with self._lock:
            incidents, radios = list(self._incidents.values()), tuple(self._radios.values())
        return Snapshot(tuple(sorted(incidents, key=lambda each: -each.number)), radios)

    def dated(self, time_s: float) -> float:
        """A frame's time. An input without a date is taken to have begun with this run."""
        return time_s if time_s > EARLIEST_DATE_S else self._started_s + time_s

    def incident(self, number: int) -> IncidentRecord | None:
        return self._incidents.get(number)

    def put_incident(self, incident: IncidentRecord) -> None:
        """It keeps the status that it had. Past `MOST_INCIDENTS`, the longest unchanged goes."""
        with self._lock:
            old = self._incidents.pop(incident.number, incident)
            self._incidents[incident.number] = replace(incident, status=old.status)
            if len(self._incidents) > MOST_INCIDENTS:
                del self._incidents[next(iter(self._incidents))]

    def set_status(self, number: int, status: str) -> None:
        with self._lock:
            if (old := self._incidents.get(number)) and old.status != status:
                self._incidents[number] = replace(old, status=status)

    def end_incident(self, number: int, time_s: float) -> None:
        with self._lock:
            if old := self._incidents.get(number):
                self._incidents[number] = replace(old, last_time_s=time_s, over_at_s=time_s)

    def radio(self, label: str) -> RadioRecord:
        return self._radios.get(label) or RadioRecord(label)

    def put_radio(self, radio: RadioRecord) -> None:
        with self._lock:
            self._radios[radio.label] = radio

    def set_radios(self, radios: Iterable[RadioRecord]) -> None:
        by_label = {radio.label: radio for radio in radios}
        with self._lock:
            self._radios = by_label


def extended(trend: Trend, time_s: float, value: float) -> Trend:
    """Past `MOST_POINTS`, it loses the point that leaves the least gap for its age."""
    points = [*(point for point in trend if point[0] < time_s), (time_s, value)]
    if len(points) > MOST_POINTS:
        gaps = [
            (after - before) / math.sqrt(time_s - before)
            for (before, _), (after, _) in zip(points, points[2:], strict=False)
        ]
        del points[1 + gaps.index(min(gaps))]
    return tuple(points)
