"""Keeps the monitor's memory in a `Store`, on a thread of its own, since a disk may stall."""

import fcntl
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rffi.errors import RffiError
from rffi.files import errors_naming, remove_abandoned_drafts
from rffi.monitoring.accepting import accepted_radio, fingerprint_of
from rffi.monitoring.evidence import Evidence
from rffi.monitoring.evidence_files import OWNER_ONLY_FOLDER, files_of, write_files
from rffi.monitoring.incidents import OpenIncident
from rffi.monitoring.learnt import Learnt
from rffi.monitoring.records import (
    ACCEPTED,
    EARLIEST_DATE_S,
    MOST_INCIDENTS,
    IncidentRecord,
    Records,
)
from rffi.monitoring.store import EVIDENCE, Store

SAVE_EVERY_S = 1.0
LONGEST_DELAY_S = 1.0
"""For which an alert waits to be on the disk before it is told."""
LONGEST_UNSAVED_S = 300.0
"""Of drifts and trends, which change all the time and would wear out a memory card."""
_LEAST_PAUSE_S = 0.1
_REWRITE_AFTER_S = 5.0  # an incident that merely goes on
_BLOCK_BYTES = 4096

_log = logging.getLogger(__name__)


class Keeper:
    """It restores the `records`, and saves them from `start` on. A full disk is waited out."""

    def __init__(self, folder: Path, records: Records, rate_hz: float) -> None:
        self.accepted: dict[int, dict[str, Any]] = {}
        """The fingerprints by incident. A change makes a new dictionary."""
        self._records, self._rate_hz = records, rate_hz
        self._saved: dict[int, IncidentRecord] = {}
        self._changes_seen, self._error = -1, ""
        self._started_s = self._learnt_due_s = self._rewrite_due_s = time.monotonic()
        self._wake, self._closing, self._next_save = (threading.Event() for _ in range(3))
        with ExitStack() as opened:
            opened.callback(os.close, _locked(folder))
            self._store = opened.enter_context(closing(Store(folder, create=True)))
            self._restore()
            self._opened = opened.pop_all()

    def start(self, learnt: Callable[[], Learnt] | None) -> None:
        """Without `learnt` no radio is guarded, and what is stored of radios stays as it is."""
        self._learnt = learnt
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def hurry(self, with_learnt: bool = False) -> Callable[[], object]:
        """Saves now. What it returns waits for that, until `LONGEST_DELAY_S` from now."""
        if with_learnt:
            self._learnt_due_s = 0.0
        self._rewrite_due_s = 0.0
        done, late_at_s = self._next_save, time.monotonic() + LONGEST_DELAY_S
        self._wake.set()
        return lambda: done.wait(late_at_s - time.monotonic())

    def close(self) -> None:
        """Raises an `RffiError` if the last changes could not be saved."""
        with self._opened:
            self._closing.set()
            self._wake.set()
            self._thread.join()
            self.hurry(with_learnt=True)
            self._save()

    def _restore(self) -> None:
        store = self._store
        self.first_number = store.highest_number() + 1
        self.evidence = Evidence(self.first_number - 1)
        self._records.set_radios(store.radios())
        for incident in store.incidents(MOST_INCIDENTS):
            self._records.put_incident(incident)
            if (folder := store.evidence_folder(incident.number)).is_dir():
                remove_abandoned_drafts(folder)
        self._saved = {incident.number: incident for incident in self._records.snapshot().incidents}
        with store.reading():
            learnt = Learnt(**store.learnt())
            lasting = self._lasting(map(OpenIncident._make, learnt.incidents))
            self.learnt = replace(learnt, incidents=tuple(lasting))
        self._take_up_the_users_changes()

    def _lasting(self, incidents: Iterable[OpenIncident]) -> Iterator[OpenIncident]:
        """An input without a date has a clock of its own, on which no incident can go on."""
        for incident in incidents:
            record = self._saved.get(incident.number)
            if record and record.status != ACCEPTED and incident.last_s > EARLIEST_DATE_S:
                yield incident._replace(last_s=record.last_time_s)  # which is saved more often

    def _work(self) -> None:
        while not self._closing.wait(_LEAST_PAUSE_S):
            self._wake.wait(SAVE_EVERY_S)
            self._wake.clear()
            done, self._next_save = self._next_save, threading.Event()
            try:
                self._take_up_the_users_changes()
                self._save()
            except RffiError as error:
                if not self._error:
                    _log.error("The watch goes on, but its state is not being saved: %s", error)
                self._error, self._learnt_due_s, self._rewrite_due_s = str(error), 0.0, 0.0
            else:
                if self._error:
                    _log.info("The state is saved again.")
                self._error = ""
            done.set()

    def _take_up_the_users_changes(self) -> None:
        if (changes := self._store.changes_by_others()) == self._changes_seen:
            return
        for number, status in self._store.statuses().items():
            self._records.set_status(number, status)
        if (accepted := self._store.accepted()) != self.accepted:
            with self._store.reading():
                for number in accepted.keys() - self.accepted.keys():
                    accepted_radio(number, accepted[number])  # Damage shows here, with its file.
            self.accepted = accepted
        self._changes_seen = changes

    def _save(self) -> None:
        now_s = time.monotonic()
        if now_s >= self._rewrite_due_s:
            self._rewrite_due_s = now_s + _REWRITE_AFTER_S
            self._save_incidents()
        if self._learnt and now_s >= self._learnt_due_s:
            # Most is learnt at first.
            self._learnt_due_s = now_s + min((now_s - self._started_s) / 4, LONGEST_UNSAVED_S)
            self._store.put_learnt(vars(self._learnt()), self._records.snapshot().radios)

    def _save_incidents(self) -> None:
        exhibits = self.evidence.unsaved()  # First, so that the snapshot has their incidents.
        incidents = {each.number: each for each in self._records.snapshot().incidents}
        changed = [each for each in incidents.values() if each is not self._saved.get(each.number)]
        if not changed and not exhibits:
            return
        self._store.put_incidents(changed)
        self._saved = incidents
        exhibits = [each for each in exhibits if each.number in incidents]
        files = [files_of(each, self._rate_hz) for each in exhibits]
        self._store.put_evidence(
            (each.number, _size_on_disk(own), fingerprint_of(each))
            for each, own in zip(exhibits, files, strict=True)
        )
        for exhibit, own in zip(exhibits, files, strict=True):
            write_files(self._store.evidence_folder(exhibit.number), own)
            self.evidence.saved(exhibit)
        self._store.prune()


def _size_on_disk(files: dict[str, bytes]) -> int:
    return _BLOCK_BYTES + sum(len(content) + _BLOCK_BYTES for content in files.values())


def _locked(folder: Path) -> int:
    """A descriptor of the folder, which is made if need be."""
    with errors_naming(folder):
        for each in (folder, folder / EVIDENCE):
            each.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise RffiError(f"{folder}: another rffi_monitor is using it") from None
    return descriptor
