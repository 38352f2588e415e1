"""One incident for each radio that attacks, however many addresses or SSIDs it takes."""

from dataclasses import dataclass, field, replace

import numpy as np

from rffi.identification.comparison import Comparer, Known
from rffi.identification.grouping import FRAMES_PER_ADDRESS
from rffi.identification.known import just_heard
from rffi.monitoring.messages import Alert

REPEAT_AFTER_S = 60.0
OVER_AFTER_S = 5 * REPEAT_AFTER_S
"""Without a new frame of its radio."""

_MOST_OPEN, _MOST_OF_A_SUBJECT, _MOST_SUBJECTS = 256, 8, 1000
_OTHER_RADIO_ODDS = 100.0


@dataclass(eq=False)
class Incident:
    latest: Alert
    radio: Known
    subjects: dict[str, None] = field(default_factory=dict)
    told_at_s: float = np.inf
    told_subjects: int = 0


class Incidents:
    """An incident is told at once, and every `repeat_s`, or a minute later if it has spread."""

    def __init__(self, comparer: Comparer, repeat_s: float) -> None:
        self._comparer, self._repeat_s = comparer, repeat_s
        self.open: list[Incident] = []

    def fold(self, alert: Alert) -> Alert | None:
        """The alert, if it is news."""
        now_s = _time_s(alert)
        self.open = [old for old in self.open if abs(now_s - _time_s(old.latest)) < OVER_AFTER_S]
        incident = self._incident_of(alert)
        incident.latest = alert
        if len(incident.subjects) < _MOST_SUBJECTS:
            incident.subjects[alert.subject] = None
        has_spread = len(incident.subjects) > incident.told_subjects
        if abs(now_s - incident.told_at_s) < (REPEAT_AFTER_S if has_spread else self._repeat_s):
            return None
        incident.told_at_s, incident.told_subjects = now_s, len(incident.subjects)
        return replace(alert, also=tuple(sorted(incident.subjects.keys() - {alert.subject})))

    def _incident_of(self, alert: Alert) -> Incident:
        readings = alert.frames["reading"][None, -FRAMES_PER_ADDRESS:]
        radio = just_heard(readings, self._comparer)
        alike = [old for old in self.open if old.latest.kind == alert.kind]
        if alike:
            radios = Known(
                *(np.concatenate(f, -1) for f in zip(*(old.radio for old in alike), strict=True))
            )
            apart_s = np.array([abs(_time_s(alert) - _time_s(old.latest)) for old in alike])
            odds = self._comparer.compare(self._comparer.pool(readings), radios, apart_s).stranger
            # Another victim's attacker is taken for a new one unless it is shown to be this one.
            shares_subject = np.array([alert.subject in old.subjects for old in alike])
            odds += np.log(_OTHER_RADIO_ODDS) * np.where(shares_subject, -1, 0.5)
            # A radio that keeps changing its fingerprint must not drown the log.
            is_full = shares_subject.sum() >= _MOST_OF_A_SUBJECT or len(alike) >= _MOST_OPEN
            if odds.min() < 0 or is_full:
                incident = alike[odds.argmin()]
                incident.radio = radio
                return incident
        self.open.append(Incident(alert, radio))
        return self.open[-1]


def _time_s(alert: Alert) -> float:
    return float(np.nan_to_num(alert.time_s))
