"""One incident for each radio that attacks, however many addresses or SSIDs it takes."""

import itertools
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from rffi.features.traits import Floats
from rffi.identification.comparison import Comparer, Heard, Known
from rffi.identification.grouping import FRAMES_PER_ADDRESS
from rffi.identification.known import just_heard
from rffi.monitoring.messages import Alert

REPEAT_AFTER_S = 60.0
OVER_AFTER_S = 5 * REPEAT_AFTER_S
"""Without a new frame of its radio."""

_MOST_OPEN, _MOST_OF_A_SUBJECT, _MOST_SUBJECTS = 256, 8, 1000
_OTHER_RADIO_ODDS = 100.0  # that it takes to see a second attacker on one victim
_SAME_RADIO_ODDS = 10.0  # and to see one attacker on two victims

_Sets = TypeVar("_Sets", Heard, Known)


@dataclass(eq=False)
class Incident:
    number: int
    latest: Alert
    heard: Heard
    known: Known
    """Its radio, as that was last heard."""
    subjects: dict[str, None] = field(default_factory=dict)
    told_at_s: float = np.inf
    told_subjects: int = 0


class Incidents:
    """An incident is told at once, and every `repeat_s`, or a minute later if it has spread."""

    def __init__(self, comparer: Comparer, repeat_s: float) -> None:
        self._comparer, self._repeat_s = comparer, repeat_s
        self.numbers: Iterator[int] = itertools.count(1)
        self.open: list[Incident] = []
        self.acknowledged: Container[int] = ()
        """These are told again only if they spread."""

    def take_over(self, earlier: "Incidents", settled: Container[int]) -> None:
        """Its numbers, and its open incidents but the `settled`, as this model sees them."""
        self.numbers, self.acknowledged = earlier.numbers, earlier.acknowledged
        if _columns(self._comparer) != _columns(earlier._comparer):
            return
        self.open = [old for old in earlier.open if old.number not in settled]
        for incident in self.open:
            incident.heard, incident.known = self._radio_of(incident.latest)

    def fold(self, alert: Alert) -> tuple[Alert, bool]:
        """The alert as part of its incident, and whether it is news."""
        now_s = _time_s(alert)
        self.open = [old for old in self.open if abs(now_s - _time_s(old.latest)) < OVER_AFTER_S]
        heard, known = self._radio_of(alert)
        incident = self._same_radio(alert, heard, known)
        if not incident:
            self.open.append(incident := Incident(next(self.numbers), alert, heard, known))
        if len(incident.subjects) < _MOST_SUBJECTS:
            incident.subjects[alert.subject] = None
        also = tuple(sorted(incident.subjects.keys() - {alert.subject}))
        incident.latest = replace(alert, incident=incident.number, also=also)
        incident.heard, incident.known = heard, known

        has_spread = len(incident.subjects) > incident.told_subjects
        repeat_s = np.inf if incident.number in self.acknowledged else self._repeat_s
        if abs(now_s - incident.told_at_s) < (REPEAT_AFTER_S if has_spread else repeat_s):
            return incident.latest, False
        incident.told_at_s, incident.told_subjects = now_s, len(incident.subjects)
        return incident.latest, True

    def _radio_of(self, alert: Alert) -> tuple[Heard, Known]:
        readings = alert.frames["reading"][None, -FRAMES_PER_ADDRESS:]
        heard = self._comparer.pool(readings).as_single_frames()
        return heard, just_heard(readings, self._comparer)

    def _same_radio(self, alert: Alert, heard: Heard, known: Known) -> Incident | None:
        alike = [old for old in self.open if old.latest.kind == alert.kind]
        if not alike:
            return None
        shares_subject = np.array([alert.subject in old.subjects for old in alike])
        apart_s = np.array([abs(_time_s(alert) - _time_s(old.latest)) for old in alike])
        odds = self._odds_of_two_radios(alike, heard, known, apart_s)
        odds += np.log(np.where(shares_subject, 1 / _OTHER_RADIO_ODDS, _SAME_RADIO_ODDS))
        # A radio that keeps changing its fingerprint must not drown the log.
        if shares_subject.sum() >= _MOST_OF_A_SUBJECT:
            return alike[np.where(shares_subject, odds, np.inf).argmin()]
        return alike[odds.argmin()] if odds.min() < 0 or len(alike) >= _MOST_OPEN else None

    def _odds_of_two_radios(
        self, incidents: Sequence[Incident], heard: Heard, known: Known, apart_s: Floats
    ) -> Floats:
        """Each way round, since either side may hold the frames of two attackers."""
        return np.minimum(
            self._comparer.compare(heard, _joined([i.known for i in incidents]), apart_s).against,
            self._comparer.compare(_joined([i.heard for i in incidents]), known, apart_s).against,
        )


def _columns(comparer: Comparer) -> list[tuple[str, ...]]:
    return [trait.columns for trait in comparer.traits]


def _joined(sets: Sequence[_Sets]) -> _Sets:
    return type(sets[0])(*(np.concatenate(each, -1) for each in zip(*sets, strict=True)))


def _time_s(alert: Alert) -> float:
    return float(np.nan_to_num(alert.time_s))
