"""One incident for each radio that attacks, however many addresses or SSIDs it takes."""

import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, readings_dtype, widths_of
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


class _Radio(NamedTuple):
    """An attacker, as it was last heard."""

    readings: NDArray
    heard: Heard
    known: Known


@dataclass(eq=False)
class Incident:
    number: int
    kind: str
    radio: _Radio
    last_s: float
    subjects: set[str] = field(default_factory=set)
    told_at_s: float = np.inf
    told_subjects: int = 0


class OpenIncident(NamedTuple):
    """An `Incident` as plain data, for another model or a later run to go on with."""

    number: int
    kind: str
    readings: tuple[tuple[tuple[float, ...], tuple[float, ...]], ...]
    last_s: float
    subjects: tuple[str, ...]
    told_at_s: float


class Incidents:
    """An incident is told at once, and every `repeat_s`, or a minute later if it has spread."""

    def __init__(self, comparer: Comparer, repeat_s: float) -> None:
        self._comparer, self._repeat_s = comparer, repeat_s
        self.numbers: Iterator[int] = itertools.count(1)
        self.open: list[Incident] = []
        self.acknowledged: Container[int] = ()
        """These are told again only if they spread."""

    def still_open(self) -> Iterator[OpenIncident]:
        for each in self.open:
            readings = tuple((tuple(a.tolist()), tuple(b.tolist())) for a, b in each.radio.readings)
            subjects = tuple(sorted(each.subjects))
            yield OpenIncident(
                each.number, each.kind, readings, each.last_s, subjects, each.told_at_s
            )

    def resume(self, incidents: Iterable[OpenIncident]) -> None:
        """Their readings must be of this comparer's traits."""
        reading = readings_dtype(widths_of(self._comparer.traits))
        for number, kind, readings, last_s, subjects, told_at_s in incidents:
            radio = self._radio_of(np.array(list(readings), reading))
            self.open.append(
                Incident(number, kind, radio, last_s, set(subjects), told_at_s, len(subjects))
            )

    def fold(self, alert: Alert) -> tuple[Alert, bool]:
        """The alert as part of its incident, and whether it is news."""
        now_s = float(np.nan_to_num(alert.time_s))
        self.open = [old for old in self.open if abs(now_s - old.last_s) < OVER_AFTER_S]
        radio = self._radio_of(alert.frames["reading"][-FRAMES_PER_ADDRESS:].copy())
        incident = self._same_radio(alert, radio, now_s)
        if not incident:
            self.open.append(incident := Incident(next(self.numbers), alert.kind, radio, now_s))
        incident.radio, incident.last_s = radio, now_s
        if len(incident.subjects) < _MOST_SUBJECTS:
            incident.subjects.add(alert.subject)
        also = tuple(sorted(incident.subjects - {alert.subject}))
        alert = replace(alert, incident=incident.number, also=also)

        has_spread = len(incident.subjects) > incident.told_subjects
        repeat_s = np.inf if incident.number in self.acknowledged else self._repeat_s
        if abs(now_s - incident.told_at_s) < (REPEAT_AFTER_S if has_spread else repeat_s):
            return alert, False
        incident.told_at_s, incident.told_subjects = now_s, len(incident.subjects)
        return alert, True

    def _radio_of(self, readings: NDArray) -> _Radio:
        heard = self._comparer.pool(readings[None]).as_single_frames()
        return _Radio(readings, heard, just_heard(readings[None], self._comparer))

    def _same_radio(self, alert: Alert, radio: _Radio, now_s: float) -> Incident | None:
        alike = [old for old in self.open if old.kind == alert.kind]
        if not alike:
            return None
        shares_subject = np.array([alert.subject in old.subjects for old in alike])
        apart_s = np.array([abs(now_s - old.last_s) for old in alike])
        odds = self._odds_of_two_radios([old.radio for old in alike], radio, apart_s)
        odds += np.log(np.where(shares_subject, 1 / _OTHER_RADIO_ODDS, _SAME_RADIO_ODDS))
        # A radio that keeps changing its fingerprint must not drown the log.
        if shares_subject.sum() >= _MOST_OF_A_SUBJECT:
            return alike[np.where(shares_subject, odds, np.inf).argmin()]
        return alike[odds.argmin()] if odds.min() < 0 or len(alike) >= _MOST_OPEN else None

    def _odds_of_two_radios(self, others: Sequence[_Radio], own: _Radio, apart_s: Floats) -> Floats:
        """Each way round, since either side may hold the frames of two attackers."""
        _, heard, known = zip(*others, strict=True)
        return np.minimum(
            self._comparer.compare(own.heard, _joined(known), apart_s).against,
            self._comparer.compare(_joined(heard), own.known, apart_s).against,
        )


def _joined(sets: Sequence[_Sets]) -> _Sets:
    return type(sets[0])(*(np.concatenate(each, -1) for each in zip(*sets, strict=True)))
