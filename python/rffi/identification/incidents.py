"""One alert for each radio that attacks, however many addresses or SSIDs it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rffi.features.traits import Trait
from rffi.identification.alerts import REPEAT_AFTER_S
from rffi.identification.grouping import radios_of
from rffi.identification.messages import Alert

OVER_AFTER_S = 5 * REPEAT_AFTER_S
"""Without a new alert."""


@dataclass(eq=False)
class _Incident:
    latest: Alert
    subjects: dict[str, None] = field(default_factory=dict)
    told_at_s: float = np.inf
    told_subjects: int = 0


class Incidents:
    """An incident is told at once, and every `repeat_s`, or a minute later if it has spread."""

    def __init__(self, traits: Sequence[Trait], repeat_s: float) -> None:
        self._traits, self._repeat_s = traits, repeat_s
        self._by_subject: dict[tuple[str, str], _Incident] = {}

    def fold(self, alerts: Sequence[Alert]) -> list[Alert]:
        """Those of the next alerts that are news."""
        if not alerts:
            return []
        now_s = _time_s(alerts[-1])
        self._by_subject = {
            key: incident
            for key, incident in self._by_subject.items()
            if abs(now_s - _time_s(incident.latest)) < OVER_AFTER_S
        }
        self._place([alert for alert in alerts if _key(alert) not in self._by_subject])
        due: dict[_Incident, Alert] = {}
        for alert in alerts:
            incident = self._by_subject[_key(alert)]
            incident.latest, incident.subjects[alert.subject] = alert, None
            has_spread = len(incident.subjects) > incident.told_subjects
            wait_s = REPEAT_AFTER_S if has_spread else self._repeat_s
            if abs(_time_s(alert) - incident.told_at_s) >= wait_s:
                due.setdefault(incident, alert)
        for incident, alert in due.items():
            incident.told_at_s, incident.told_subjects = _time_s(alert), len(incident.subjects)
        return [
            replace(alert, also=tuple(sorted(incident.subjects.keys() - {alert.subject})))
            for incident, alert in due.items()
        ]

    def _place(self, alerts: list[Alert]) -> None:
        """Each joins the incident of its kind and radio, or begins one."""
        if not alerts:
            return
        known = list(dict.fromkeys(self._by_subject.values()))
        each = [alert.frames for alert in (*(incident.latest for incident in known), *alerts)]
        frames, owners = np.concatenate(each), np.repeat(range(len(each)), list(map(np.size, each)))
        radios = radios_of(frames["reading"], owners, frames["time_s"], self._traits).tolist()
        by_radio = {
            (old.latest.kind, radio): old for old, radio in zip(known, radios, strict=False)
        }
        for alert, radio in zip(alerts, radios[len(known) :], strict=True):
            incident = by_radio.setdefault((alert.kind, radio), _Incident(alert))
            self._by_subject[_key(alert)] = incident


def _key(alert: Alert) -> tuple[str, str]:
    return alert.kind, alert.subject


def _time_s(alert: Alert) -> float:
    return float(np.nan_to_num(alert.time_s))
