"""Statuses for the page, made up so that they may be as odd as a test likes."""

import urllib.request
from collections import Counter

from rffi.monitoring.records import IncidentRecord, RadioRecord, Snapshot, TraitRecord
from rffi.page.status import Bursts, Hearing, Status

NOW_S = 1.8e9


def fetch(url, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, headers=headers), timeout=30) as response:
        return response.read().decode()


def incident(number, subject="lab", *, age_s=5, status="new", **alert):
    alert = {
        **{"alert": "evil_twin", "severity": "high", "label": "ap", "ssid": subject},
        **{"also": [], "frequency_hz": 2437e6, **alert},
    }
    last_s = NOW_S - age_s
    return IncidentRecord(
        number,
        alert,
        f"ALERT: {subject}",
        first_time_s=last_s - 60,
        last_time_s=last_s,
        over_at_s=last_s + 300,
        levels_dbfs=((last_s - 60, -50.0), (last_s, -40.0)),
        traits=(TraitRecord("crystal", "crystal_ppm", "ppm", 1.25, -7.5, 9.0),),
        status=status,
        subject=subject,
    )


def radio(label, age_s=5, **fields):
    fields = {"addresses": (label,), "crystal_ppm": ((NOW_S - 9, 1.0),), **fields}
    return RadioRecord(label, last_verified_s=age_s and NOW_S - age_s, **fields)


def status(incidents=(), radios=(), text="lab", **hearing):
    return Status(
        text,
        text,
        NOW_S,
        Hearing(90.0, Counter(frames=3), {2412e6: 0.25, 2437e6: 0.7}, **hearing),
        (Bursts("decoded", "good FCS", 90), Bursts("bad_fcs", "payload corrupt", 10)),
        {"match": 3},
        Snapshot(tuple(incidents), tuple(radios)),
    )


def survey(text="lab"):
    station = {
        **dict.fromkeys(["mac_address", "ssid", "name"], text),
        **{"radio": 1, "role": "", "channel": None, "level_dbfs": -30.0, "frames": 3},
        "last_time_s": NOW_S,
    }
    return [station]
