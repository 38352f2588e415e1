"""A `Watch` that can be left alone: it follows its files and the user's answers, and remembers."""

import itertools
import logging
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from rffi.dataset.roster import RosterEntry, read_roster
from rffi.errors import RffiError
from rffi.identification.profiles import addresses_and_labels
from rffi.models import load_model
from rffi.models.model import Model
from rffi.monitoring.accepting import with_accepted
from rffi.monitoring.changing_file import ChangingFile
from rffi.monitoring.deafness import Cause, Deafness
from rffi.monitoring.keeper import Keeper
from rffi.monitoring.messages import Alert, Notice
from rffi.monitoring.outlets import Outlets
from rffi.monitoring.records import NEW, Records
from rffi.monitoring.watch import Watch
from rffi.words import printable, some

REMIND_AFTER_S = 3600.0
LOOK_EVERY_S = 1.0
_WARNINGS = ("undecided_frames", "uncalibrated", "unguarded")

_log = logging.getLogger(__name__)


class Sentry:
    """Without a model it has no `watch`. Without a `state` folder it writes no file."""

    def __init__(
        self,
        model_path: Path | None,
        roster_path: Path | None,
        state: Path | None,
        on_alert: str | None,
        receiver: str,
        rate_hz: float,
    ) -> None:
        self._roster = ChangingFile(roster_path, read_roster) if roster_path else None
        self._enrolled = ChangingFile(model_path, _load_for_guarding) if model_path else None
        self.records = Records()
        self._keeper = keeper = Keeper(state, self.records, rate_hz) if state else None
        self.keeps_evidence = bool(state and model_path)
        self._accepted = self._now_accepted()
        self._coverage, self._look_due_s = set[Notice](), 0.0
        self.outlets = Outlets(on_alert)
        numbers = itertools.count(keeper.first_number if keeper else 1)
        self._deafness = Deafness(self.records, numbers, receiver, self._tell, REMIND_AFTER_S)

        self.model: Model | None = None
        self.watch: Watch | None = None
        if self._enrolled:
            self.model = with_accepted(self._enrolled.content, self._accepted)
            self.watch = Watch(
                self.model,
                on_alert=self._tell,
                on_notice=self._on_notice,
                roster=self._entries(),
                repeat_s=REMIND_AFTER_S,
                records=self.records,
                receiver=receiver,
                evidence=keeper.evidence if keeper else None,
                learnt=keeper.learnt if keeper else None,
                prints_alerts=False,
            )
            self.watch.guard.incidents.numbers = numbers
            self._heed_acknowledgements(self.watch)
        else:
            self.records.set_radios(())
        self._describe()
        if keeper:
            keeper.start(self.watch.learnt if self.watch else None)

    def tend(self, causes: Mapping[object, Cause]) -> None:
        """To be called often, with the present `causes` of deafness."""
        self._deafness.check(causes)
        if time.monotonic() < self._look_due_s:
            return
        are_new = [file.refresh() for file in (self._enrolled, self._roster) if file]
        if any(are_new) or self._now_accepted() != self._accepted:
            self._change()
        if self.watch:
            self._heed_acknowledgements(self.watch)
        self._look_due_s = time.monotonic() + LOOK_EVERY_S

    def close(self) -> None:
        """Raises an `RffiError` if the state is not all saved."""
        with closing(self.outlets):
            if self._keeper:
                self._keeper.close()

    def _heed_acknowledgements(self, watch: Watch) -> None:
        incidents = self.records.snapshot().incidents
        watch.guard.incidents.acknowledged = {i.number for i in incidents if i.status != NEW}

    def _change(self) -> None:
        before, self._accepted = self._accepted, self._now_accepted()
        if self._enrolled and self.watch:
            self.model = with_accepted(self._enrolled.content, self._accepted)
            self.watch.change(self.model, self._entries(), settled=self._accepted)
            for number in sorted(self._accepted.keys() ^ before.keys()):
                since = "now" if number in self._accepted else "no longer"
                _log.info("The radio of incident %d is %s one of ours.", number, since)
        self._describe()

    def _describe(self) -> None:
        """Names the addresses, and says what is guarded, as far as that is news."""
        profiles = addresses_and_labels(self._enrolled.content.profiles) if self._enrolled else []
        self.names = {address: label for address, label in profiles if label != address} | {
            entry.address: entry.name for entry in self._entries() if entry.name
        }
        coverage = self.watch.coverage() if self.watch else []
        for notice in coverage:
            if notice not in self._coverage:
                self._on_notice(notice)
        self._coverage = set(coverage)

    def _entries(self) -> list[RosterEntry]:
        return self._roster.content if self._roster else []

    def _now_accepted(self) -> dict[int, dict[str, Any]]:
        return self._keeper.accepted if self._keeper else {}

    def _tell(self, alert: Alert) -> None:
        _log.error("%s", alert)
        if self._keeper:
            self.outlets.send(alert, before=self._keeper.hurry(with_learnt=True))
        elif self._enrolled:  # A mere survey has standard output to itself.
            self.outlets.send(alert)

    def _on_notice(self, notice: Notice) -> None:
        _log.log(logging.WARNING if notice.kind in _WARNINGS else logging.INFO, "%s", notice)
        if self._keeper and notice.kind == "guarding":
            self._keeper.hurry(with_learnt=True)


def _load_for_guarding(path: Path) -> Model:
    model = load_model(path)
    enrolled = addresses_and_labels(model.profiles)
    if unguarded := sorted(set(model.labels) - {label for _, label in enrolled}):
        problem = (
            f"{path}: no address is known for {printable(some(unguarded))}; give "
            "each its own with: rffi_classify model MODEL --rename DEVICE ADDRESS"
        )
        if not enrolled:
            raise RffiError(problem)
        _log.warning("%s", problem)
    return model
