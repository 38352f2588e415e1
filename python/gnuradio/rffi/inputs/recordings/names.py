"""What recorders say of a recording in its file's name."""

import re
from contextlib import suppress
from datetime import datetime

_HZ = r"\d{5,11}(?:\.\d+)?|\d(?:\.\d+)?e\+?0?[4-9]"
"""A smaller number in a name is more likely a count."""
_TIME_FORMATS = {
    rf"gqrx_(?P<time>\d{{8}}_\d{{6}})_(?P<center>{_HZ})_(?P<rate>{_HZ})_fc": "%Y%m%d_%H%M%S%z",
    rf"-f(?P<center>{_HZ})-s(?P<rate>{_HZ})(?:-t(?P<time>\d{{14}}))?": "%Y%m%d%H%M%S",
    rf"baseband_(?P<center>{_HZ})Hz_(?P<time>[\d-]{{8}}_[\d-]{{10}})": "%H-%M-%S_%d-%m-%Y",
}
"""By the names of gqrx, osmocom_fft and SDR++. The first gives UTC, the others the local time."""


def facts_in_name(name: str) -> tuple[float, float, float | None]:
    """The rate and the centre in Hz, or 0, and the time in seconds, or None."""
    for pattern, time_format in _TIME_FORMATS.items():
        if match := re.search(pattern, name):
            time_s, zone = None, "Z" * time_format.endswith("%z")
            with suppress(ValueError):
                time_s = datetime.strptime(f"{match['time']}{zone}", time_format).timestamp()
            return float(match.groupdict().get("rate", 0)), float(match["center"]), time_s
    return 0.0, 0.0, None
