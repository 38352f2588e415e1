"""Times, trends and long lists, as the page shows them."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rffi.monitoring.records import Trend

_UNITS_S = {"days": 86400, "h": 3600, "min": 60}


class Part(NamedTuple):
    rows: Sequence
    number: int
    last_number: int


def part_of(rows: Sequence, size: int, number: int) -> Part:
    """The nearest to that `number`, from 1. A list may have shrunk since its link was made."""
    last_number = max(math.ceil(len(rows) / size), 1)
    number = min(max(number, 1), last_number)
    return Part(rows[size * (number - 1) : size * number], number, last_number)


class Chart(NamedTuple):
    """In an SVG of 100 by 100, which the page stretches."""

    points: list[str]
    reference_y: float | None
    lowest: float
    highest: float


def chart(trend: Trend, least_span: float, reference: float | None = None) -> Chart:
    """It spans at least `least_span`, so that noise does not look like change."""
    times_s, values = zip(*trend, strict=True)
    shown = values if reference is None else (*values, reference)
    span = max(max(shown) - min(shown), least_span)
    highest = (max(shown) + min(shown) + span) / 2
    length_s = times_s[-1] - times_s[0] or 1.0

    def y(value: float) -> float:
        return round(100 * (highest - value) / span, 1)

    points = [f"{100 - 100 * (times_s[-1] - s) / length_s:.1f},{y(value)}" for s, value in trend]
    return Chart(points, None if reference is None else y(reference), highest - span, highest)


def duration(length_s: float) -> str:
    for unit, unit_s in _UNITS_S.items():
        if length_s >= 2 * unit_s:
            return f"{length_s // unit_s:,.0f} {unit}"
    return f"{length_s:.2g} s" if length_s < 1 else f"{length_s:.0f} s"


def ago(age_s: float) -> str:
    return "just now" if age_s < 2 else f"{duration(age_s)} ago"


def date(time_s: float) -> str:
    """In the sensor's time zone."""
    return datetime.fromtimestamp(time_s).astimezone().strftime("%F %T %Z")
