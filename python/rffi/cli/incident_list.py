"""The work of `rffi_incidents`."""

import json
import sys
import time
from collections.abc import Mapping
from typing import Any

from rffi.errors import RffiError
from rffi.monitoring.records import ACCEPTED, ACKNOWLEDGED, IncidentRecord
from rffi.monitoring.store import EVIDENCE, Store
from rffi.text_tables import grid, plain_console

_HEADER = ("ID", "Status", "Last heard", "What")


def answer(store: Store, statuses: Mapping[int, str]) -> None:
    """Nothing changes unless every incident can take its new status."""
    before = store.statuses()
    if unknown := statuses.keys() - before.keys():
        raise RffiError(f"{store.path.parent}: has no incident {min(unknown)}")
    changes = {
        number: (status, _to_accept(store, number) if status == ACCEPTED else None)
        for number, status in statuses.items()
        if before[number] != status and (before[number], status) != (ACCEPTED, ACKNOWLEDGED)
    }
    for number, (status, fingerprint) in changes.items():
        store.set_status(number, status, fingerprint)
        print(f"Incident {number} is {status} now.", file=sys.stderr)


def print_incidents(store: Store) -> None:
    incidents, now_s = store.incidents(), time.time()
    if not sys.stdout.isatty():
        for incident in incidents:
            print(json.dumps(_line(store, incident, now_s)))
    elif incidents:
        table = grid(_HEADER, (_row(incident, now_s) for incident in incidents), len(_HEADER))
        table.caption = f"Their frames are in {store.path.parent / EVIDENCE}/ID."
        for column in table.columns[:-1]:
            column.no_wrap = True
        plain_console().print(table)
    else:
        print("There has been no incident.")


def _to_accept(store: Store, number: int) -> dict[str, Any]:
    from rffi.monitoring.accepting import accepted_radio  # Listing needs no SciPy.

    fingerprint = store.fingerprint(number)
    with store.reading():
        try:
            if not fingerprint:
                raise RffiError("it has no stored frames")
            accepted_radio(number, fingerprint)
        except RffiError as error:
            raise RffiError(f"incident {number} cannot be accepted: {error}") from None
    return fingerprint


def _line(store: Store, incident: IncidentRecord, now_s: float) -> dict[str, Any]:
    folder = store.evidence_folder(incident.number)
    return incident.alert | {
        "status": incident.status,
        "open": incident.is_open(now_s),
        "first_time_s": incident.first_time_s,
        "last_time_s": incident.last_time_s,
        "evidence": str(folder) if folder.is_dir() else None,
    }


def _row(incident: IncidentRecord, now_s: float) -> list[str]:
    alert = incident.alert
    ssid, name = alert["ssid"] and f'"{alert["ssid"]}"', alert["name"] and f"({alert['name']})"
    what = filter(None, [alert["severity"], alert["alert"], alert["mac_address"], ssid, name])
    last_heard = time.strftime("%F %H:%M", time.localtime(incident.last_time_s))
    return [
        str(incident.number),
        incident.status,
        last_heard + ", open" * incident.is_open(now_s),
        f"{' '.join(what)}: {alert['reason']}",
    ]
