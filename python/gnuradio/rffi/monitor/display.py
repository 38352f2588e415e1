"""What the monitor shows: a live table on a terminal, and the survey at the end."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import pandas as pd
from gnuradio.rffi.rffi_python import FRAME_OUTCOMES
from rich.console import Group
from rich.live import Live
from rich.table import Table

from gnuradio.rffi.monitor.monitor import Monitor
from rffi.channels import channel_label
from rffi.identification.verdicts import VERDICTS
from rffi.monitoring.messages import json_line
from rffi.text_tables import grid, plain_console
from rffi.words import counted

REFRESH_S = 1.0
_LIVE_ADDRESSES = 256
_ADDRESSES_OF_A_RADIO, _CLOSING_LINES = 8, 200
_VENDOR_WIDTH = 18
_UNDECODED = FRAME_OUTCOMES[FRAME_OUTCOMES.index("ht_greenfield") :]
_ROLES = {"access_point": "AP", "client": "client", "": ""}

Show = Callable[[str, int], None]
"""Takes the status line, and how many addresses were heard."""


def status_line(heard_s: float, counters: Counter[str], shares: Mapping[float, float]) -> str:
    """`shares` is an input's."""
    length = f"{heard_s:.3g} s" if heard_s < 100 else f"{heard_s:,.0f} s"
    line = f"Heard {counted(counters['frames'], 'frame')} from "
    line += f"{counted(counters['addresses'], 'address')} in {length}"
    losses = {"flawed": "flawed", "thinned": "thinned", "overflows": "overflows"}
    losses["forgotten"] = "addresses forgotten"
    if lost := [f"{counters[name]:,} {words}" for name, words in losses.items() if counters[name]]:
        line += f" ({', '.join(lost)})"
    if undecoded := [f"{counters[name]:,} {name}" for name in _UNDECODED if counters[name]]:
        line += f"; not decoded: {', '.join(undecoded)}"
    if len(shares) > 1:
        each = (f"{share:.0%} on {channel_label(hz)}" for hz, share in shares.items())
        line += f"; listened {', '.join(each)}"
    if "alerts" in counters:
        line += f"; {', '.join(f'{counters[verdict]:,} {verdict}' for verdict in VERDICTS)}"
        line += f"; {counted(counters['alerts'], 'alert')}"
    return f"{line}."


@contextmanager
def live_display(monitor: Monitor) -> Iterator[Show]:
    if not sys.stderr.isatty():
        yield lambda status, addresses: None
        return
    console, due_s = plain_console(stderr=True), 0.0

    def show(status: str, addresses: int) -> None:
        nonlocal due_s
        if time.monotonic() >= due_s:
            table = _table(monitor.survey(_LIVE_ADDRESSES), console.height - 6, addresses)
            live.update(Group(status, table), refresh=True)
            due_s = time.monotonic() + REFRESH_S

    redirect = sys.stdout.isatty()
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=redirect
    ) as live:
        yield show


def print_survey(survey: pd.DataFrame) -> None:
    """A table for people and, unless they would see it too, a line of JSON for each address."""
    if len(survey):
        plain_console(stderr=True).print(_table(survey, _CLOSING_LINES, len(survey)))
    if not sys.stdout.isatty():
        for station in survey.astype(object).where(survey.notna(), None).to_dict("records"):
            print(
                json_line({key: None if value == "" else value for key, value in station.items()})
            )


def _table(survey: pd.DataFrame, most_lines: int, addresses: int) -> Table:
    shown = survey.groupby("radio").head(_ADDRESSES_OF_A_RADIO).head(max(most_lines, 1))
    sizes = survey["radio"].value_counts()
    columns = {
        "Radio": [f"{n} (x{sizes[n]:,})" if sizes[n] > 1 else f"{n}" for n in shown["radio"]],
        "Address": shown["mac_address"],
        "Name": shown["name"],
        "Vendor": shown["vendor"].map(lambda vendor: vendor[:_VENDOR_WIDTH]),
        "Role": shown["role"].map(_ROLES),
        "SSID": shown["ssid"],
        "Ch": ["" if pd.isna(channel) else f"{channel}" for channel in shown["channel"]],
        "dBFS": shown["level_dbfs"].map("{:.0f}".format),
        "Frames": shown["frames"].map("{:,}".format),
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    numbers = len(columns.keys() & {"Ch", "dBFS", "Frames"})
    table = grid(list(columns), zip(*columns.values(), strict=True), len(columns) - numbers)
    for column in table.columns:
        column.no_wrap = column.header in ("Radio", "Address")
    if addresses > len(shown):
        table.caption = f"and {addresses - len(shown):,} more"
    return table
