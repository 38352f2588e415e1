"""What recorders say of a recording in its file's name."""

import re
from datetime import datetime, timezone, tzinfo
from typing import NamedTuple

_HZ = r"\d{5,11}(?:\.\d+)?|\d(?:\.\d+)?e\+?0?[4-9]"
"""A smaller number in a name is more likely a count."""


class NamedFacts(NamedTuple):
    rate_hz: float = 0.0
    frequency_hz: float = 0.0
    time_s: float | None = None


class _Recorder(NamedTuple):
    pattern: str
    time_format: str
    zone: tzinfo | None = None
    """None for the local time."""


_RECORDERS = {
    "gqrx": _Recorder(
        rf"gqrx_(?P<time>\d{{8}}_\d{{6}})_(?P<frequency>{_HZ})_(?P<rate>{_HZ})_fc",
        "%Y%m%d_%H%M%S",
        timezone.utc,
    ),
    "osmocom_fft": _Recorder(
        rf"-f(?P<frequency>{_HZ})-s(?P<rate>{_HZ})(?:-t(?P<time>\d{{14}}))?", "%Y%m%d%H%M%S"
    ),
    "SDR++": _Recorder(
        rf"baseband_(?P<frequency>{_HZ})Hz_(?P<time>[\d-]{{8}}_[\d-]{{10}})", "%H-%M-%S_%d-%m-%Y"
    ),
}


def facts_in_name(name: str) -> NamedFacts:
    for recorder in _RECORDERS.values():
        if match := re.search(recorder.pattern, name):
            rate_hz, frequency_hz = match.groupdict().get("rate", 0), match["frequency"]
            return NamedFacts(float(rate_hz), float(frequency_hz), _time_s(match["time"], recorder))
    return NamedFacts()


def _time_s(text: str | None, recorder: _Recorder) -> float | None:
    try:
        time = datetime.strptime(text or "", recorder.time_format)
        return time.replace(tzinfo=recorder.zone).timestamp()
    except ValueError:
        return None
