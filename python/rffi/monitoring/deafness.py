"""Not hearing is an incident too, since an attack would go unnoticed."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rffi.monitoring.incidents import OVER_AFTER_S, REPEAT_AFTER_S
from rffi.monitoring.messages import DEAF, Alert
from rffi.monitoring.records import NEW, IncidentRecord, Records

_RECORD_EVERY_S = 10.0


class Cause(NamedTuple):
    severity: str
    reason: str


@dataclass
class _Spell:
    number: int
    first_time_s: float
    last_time_s: float
    due_s: float
    is_over: bool = False


class Deafness:
    """A cause that soon returns is the same incident, and is told again only if it then lasts."""

    def __init__(
        self,
        records: Records,
        numbers: Iterator[int],
        receiver: str,
        tell: Callable[[Alert], None],
        repeat_s: float,
    ) -> None:
        self._records, self._numbers, self._receiver = records, numbers, receiver
        self._tell, self._repeat_s = tell, repeat_s
        self._spells: dict[object, _Spell] = {}

    def check(self, causes: Mapping[object, Cause]) -> None:
        """Given all that are present now, each under a key that lasts."""
        now_s = time.time()
        for key, spell in self._spells.items():
            if key not in causes and not spell.is_over:
                spell.is_over, spell.last_time_s = True, now_s
                self._records.end_incident(spell.number, now_s)
        for key, cause in causes.items():
            self._follow(self._spell_of(key, now_s), cause, now_s)

    def _spell_of(self, key: object, now_s: float) -> _Spell:
        spell = self._spells.get(key)
        if not spell or (spell.is_over and now_s - spell.last_time_s > OVER_AFTER_S):
            spell = self._spells[key] = _Spell(next(self._numbers), now_s, now_s, due_s=now_s)
        elif spell.is_over:
            spell.due_s = now_s + REPEAT_AFTER_S
        return spell

    def _follow(self, spell: _Spell, cause: Cause, now_s: float) -> None:
        is_due = now_s >= spell.due_s
        if not (is_due or spell.is_over or abs(now_s - spell.last_time_s) > _RECORD_EVERY_S):
            return
        spell.is_over, spell.last_time_s = False, now_s
        alert = Alert(
            DEAF, incident=spell.number, time_s=now_s, receiver=self._receiver, **cause._asdict()
        )
        old = self._records.incident(spell.number)
        times_s = spell.first_time_s, now_s, now_s + 2 * _RECORD_EVERY_S
        self._records.put_incident(
            IncidentRecord(spell.number, json.loads(alert.to_json()), str(alert), *times_s)
        )
        if is_due:
            spell.due_s = now_s + self._repeat_s
            if not old or old.status == NEW:
                self._tell(alert)
