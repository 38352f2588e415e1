"""The folder of `--state`: an SQLite database, and a folder of evidence for each incident.

Every change is one transaction. The monitor and `rffi_incidents` may use it at the same time.
"""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rffi.errors import RffiError
from rffi.files import OWNER_ONLY, errors_naming, errors_reading
from rffi.monitoring.records import ACCEPTED, NEW, IncidentRecord, RadioRecord, TraitRecord

FORMAT_VERSION = 1
DATABASE, EVIDENCE = "state.sqlite", "incidents"
MOST_RECORD_BYTES, MOST_EVIDENCE_BYTES = 32 << 20, 128 << 20
MOST_ACCEPTED = 256
_APPLICATION_ID = int.from_bytes(b"rffi", "big")
_PATIENCE_S = 10.0
_SCHEMA = f"""
BEGIN;
CREATE TABLE incidents (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    status TEXT NOT NULL DEFAULT '{NEW}',
    size_bytes INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE TABLE evidence (
    number INTEGER PRIMARY KEY, size_bytes INTEGER NOT NULL, fingerprint TEXT NOT NULL
);
CREATE TABLE accepted (number INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE radios (label TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE learnt (record TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_PAST_THE_LIMIT = f"""
SELECT number FROM (
    SELECT number, sum(sized.size_bytes) OVER (ORDER BY own.status != '{NEW}', number DESC) AS total
    FROM {{}} AS sized JOIN incidents AS own USING (number)
    WHERE own.status != '{ACCEPTED}' OR ?
) WHERE total > ?
"""


class Store:
    """For one thread at a time. Whatever goes wrong is an `RffiError` that names the file."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self._folder, self.path = folder, folder / DATABASE
        if create and not self.path.exists():
            with errors_naming(self.path):
                self.path.touch(OWNER_ONLY)
        with self.reading():
            if not self.path.is_file():
                raise RffiError("is not there; give the folder of rffi_monitor --state")
            self._database = sqlite3.connect(self.path, _PATIENCE_S, check_same_thread=False)
            is_blank = not self._value("SELECT count(*) FROM sqlite_master")
        if is_blank:
            with self._writing():
                self._database.executescript(_SCHEMA)
        with self.reading():
            if self._value("PRAGMA application_id") != _APPLICATION_ID:
                raise RffiError("is another program's database")
            if (version := self._value("PRAGMA user_version")) != FORMAT_VERSION:
                raise RffiError(
                    f"its format has version {version}, and this release reads up to version "
                    f"{FORMAT_VERSION}"
                )

    def close(self) -> None:
        self._database.close()

    def evidence_folder(self, number: int) -> Path:
        return self._folder / EVIDENCE / str(number)

    def highest_number(self) -> int:
        """Of all incidents that there ever were."""
        with self.reading():
            return self._value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")

    def changes_by_others(self) -> int:
        with self.reading():
            return self._value("PRAGMA data_version")

    def incidents(self, most: int = -1) -> list[IncidentRecord]:
        """The latest, in the order of their numbers."""
        query = "SELECT status, record FROM incidents ORDER BY number DESC LIMIT ?"
        with self.reading():
            rows = self._database.execute(query, [most]).fetchall()
            return [_incident(status, json.loads(record)) for status, record in reversed(rows)]

    def statuses(self) -> dict[int, str]:
        with self.reading():
            return dict(self._database.execute("SELECT number, status FROM incidents"))

    def radios(self) -> list[RadioRecord]:
        with self.reading():
            rows = self._database.execute("SELECT record FROM radios").fetchall()
            return [RadioRecord(**_with_tuples(json.loads(record))) for (record,) in rows]

    def learnt(self) -> dict[str, Any]:
        with self.reading():
            return _with_tuples(json.loads(self._value("SELECT record FROM learnt") or "{}"))

    def fingerprint(self, number: int) -> dict[str, Any] | None:
        query = "SELECT fingerprint FROM evidence WHERE number = ?"
        with self.reading():
            return json.loads(self._value(query, number) or "null")

    def accepted(self) -> dict[int, dict[str, Any]]:
        """Their fingerprints, by incident."""
        with self.reading():
            rows = self._database.execute("SELECT * FROM accepted ORDER BY number").fetchall()
            return {number: json.loads(fingerprint) for number, fingerprint in rows}

    def set_status(
        self, number: int, status: str, fingerprint: Mapping[str, Any] | None = None
    ) -> None:
        """With the `fingerprint` that is accepted, which later frames do not change."""
        with self._writing() as database:
            database.execute("UPDATE incidents SET status = ? WHERE number = ?", [status, number])
            database.execute("DELETE FROM accepted WHERE number = ?", [number])
            if fingerprint:
                database.execute("INSERT INTO accepted VALUES (?, ?)", [number, _text(fingerprint)])
            if self._value("SELECT count(*) FROM accepted") > MOST_ACCEPTED:
                raise RffiError(f"at most {MOST_ACCEPTED} radios are accepted; train a new model")

    def put_incidents(self, incidents: Iterable[IncidentRecord]) -> None:
        """Their status is the user's, and stays."""
        with self._writing() as database:
            for incident in incidents:
                record = _text({k: v for k, v in vars(incident).items() if k != "status"})
                database.execute(
                    "INSERT INTO incidents (number, size_bytes, record) VALUES (?, ?, ?) "
                    "ON CONFLICT (number) DO UPDATE "
                    "SET size_bytes = excluded.size_bytes, record = excluded.record",
                    [incident.number, len(record), record],
                )

    def put_evidence(self, entries: Iterable[tuple[int, int, Mapping[str, Any]]]) -> None:
        """Each incident's number, its files' size and its fingerprint, before the files."""
        with self._writing() as database:
            for number, size_bytes, fingerprint in entries:
                text = _text(fingerprint)
                row = number, size_bytes + len(text), text
                database.execute("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", row)

    def put_learnt(self, learnt: Mapping[str, Any], radios: Iterable[RadioRecord]) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM learnt")
            database.execute("INSERT INTO learnt VALUES (?)", [_text(learnt)])
            database.execute("DELETE FROM radios")
            rows = ((_text(radio.label), _text(vars(radio))) for radio in radios)
            database.executemany("INSERT INTO radios VALUES (?, ?)", rows)

    def prune(self) -> None:
        """First goes what the user has seen, and then the oldest. Accepted incidents stay."""
        with self._writing() as database:
            past = database.execute(_PAST_THE_LIMIT.format("incidents"), [False, MOST_RECORD_BYTES])
            database.executemany("DELETE FROM incidents WHERE number = ?", past.fetchall())
            past = database.execute(_PAST_THE_LIMIT.format("evidence"), [True, MOST_EVIDENCE_BYTES])
            orphans = "SELECT number FROM evidence EXCEPT SELECT number FROM incidents"
            for (number,) in past.fetchall() + database.execute(orphans).fetchall():
                with suppress(FileNotFoundError):
                    shutil.rmtree(self.evidence_folder(number))
                database.execute("DELETE FROM evidence WHERE number = ?", [number])

    def _value(self, query: str, *arguments: object) -> Any:
        rows = self._database.execute(query, arguments).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Also for whoever makes sense of what was read, since damage may show only then."""
        with errors_reading(self.path, "the monitor's state"):
            yield

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with errors_naming(self.path), self._database:
                yield self._database
        except sqlite3.Error as error:
            raise RffiError(f"{self.path}: cannot write: {error}") from None


def _text(content: object) -> str:
    return json.dumps(content, separators=(",", ":"))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {name: frozen(value) for name, value in fields.items()}


def _incident(status: str, fields: dict[str, Any]) -> IncidentRecord:
    incident = IncidentRecord(status=status, **_with_tuples(fields))
    return replace(incident, traits=tuple(map(TraitRecord._make, incident.traits)))
