"""Progress while a capture runs: a live table on a terminal, plain lines anywhere else."""

import heapq
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gnuradio.rffi.feature_sink import feature_sink
from rffi.dataset.folder import Device
from rffi.words import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

FIRST_LOG_LINE_S = 1.0
LONGEST_LOG_INTERVAL_S = 10.0
RATE_SPAN_UPDATES = 4
# The display holds Python's lock, which the sinks need, so its work is bounded.
REFRESH_INTERVAL_S = 0.25
MOST_DEVICES_SHOWN = 20
DEVICES_SCANNED_AT_ONCE = 1000

Show = Callable[[dict[str, int], Device | None], None]
"""Takes the receiver's counters, and the device whose turn it is."""


class Progress:
    """`targets` are the devices asked for by name. Without any, all that are heard are shown."""

    def __init__(self, sink: feature_sink, targets: Sequence[Device], rate_hz: float) -> None:
        self._sink, self._targets, self._rate_hz = sink, targets, rate_hz
        self._history = deque([(time.monotonic(), 0)], RATE_SPAN_UPDATES)
        self._leaders: list[Device] = []
        self._unscanned: list[Device] = []
        self._full = self._full_so_far = 0

    def scan(self) -> None:
        """Looks at the next few devices: at all of them, unless there are very many."""
        folder = self._sink.folder
        unscanned = self._unscanned or list(self._targets or folder.devices.values())
        batch = unscanned[-DEVICES_SCANNED_AT_ONCE:]
        del unscanned[-DEVICES_SCANNED_AT_ONCE:]
        self._leaders = heapq.nsmallest(
            MOST_DEVICES_SHOWN,
            {device.label: device for device in (*self._leaders, *batch)}.values(),
            key=lambda device: (folder.is_full(device), -device.added, device.number),
        )
        self._full_so_far += sum(map(folder.is_full, batch)) if self._targets else 0
        self._unscanned = unscanned
        if not unscanned:
            self._full, self._full_so_far = self._full_so_far, 0

    def devices(self, most: int, current: Device | None) -> tuple[list[Device], int]:
        """The devices that matter most now, and how many others there are."""
        others = [device for device in self._leaders if device is not current]
        shown = ([current, *others] if current else others)[:most]
        total = len(self._targets or self._sink.folder.devices)
        return sorted(shown, key=lambda device: device.number), total - len(shown)

    def rows_of(self, device: Device) -> str:
        count = self._sink.folder.count
        return f"{device.rows:,}/{count:,}" if count else f"{device.rows:,}"

    def headline(self, counters: dict[str, int]) -> str:
        folder, tally = self._sink.folder, self._sink.tally
        (then_s, frames_then), now_s = self._history[0], time.monotonic()
        self._history.append((now_s, tally.frames))
        parts = [
            f"{counters['samples'] / self._rate_hz:,.1f} s",
            f"{(tally.frames - frames_then) / (now_s - then_s):,.0f} frames/s",
            "SNR -" if tally.recent_snr_db is None else f"SNR {tally.recent_snr_db:.0f} dB",
            f"{folder.row_counts['added']:,} rows added",
            f"{counters['overflows']:,} overflows",
        ]
        if self._targets and folder.count:
            parts.append(f"{self._full:,} of {len(self._targets):,} devices full")
        if clipped := folder.flawed_rows["clipped"]:
            parts.append(f"{clipped:,} rows CLIPPED: lower the gain")
        return ", ".join(parts)

    def table(self, height: int, current: Device | None) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        devices, others = self.devices(max(1, height - 5), current)
        most_rows = self._sink.folder.count or max((device.rows for device in devices), default=1)
        table = Table("Device", "Label", "Name", "", "Rows", "SNR", box=None)
        for device in devices:
            table.add_row(
                str(device.number),
                Text(printable(device.label)),
                Text(printable(device.name), overflow="ellipsis", no_wrap=True),
                ProgressBar(most_rows or 1, device.rows, width=20),
                self.rows_of(device),
                "" if device.snr_db is None else f"{device.snr_db:.0f} dB",
                style="bold" if device is current else None,
            )
        table.caption = f"and {others:,} more" if others else None
        return table


@contextmanager
def progress_display(progress: Progress) -> Iterator[Show]:
    if not sys.stderr.isatty():
        yield _line_printer(progress)
        return

    from rich.console import Console, Group
    from rich.live import Live

    console = Console(stderr=True, highlight=False)
    live = Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    )
    due_s = 0.0

    def show(counters: dict[str, int], current: Device | None) -> None:
        nonlocal due_s
        progress.scan()
        if time.monotonic() >= due_s:
            table = progress.table(console.height, current)
            live.update(Group(progress.headline(counters), table), refresh=True)
            due_s = time.monotonic() + REFRESH_INTERVAL_S

    with live:
        yield show


def _line_printer(progress: Progress) -> Show:
    interval_s = FIRST_LOG_LINE_S
    due_s = time.monotonic() + interval_s

    def show(counters: dict[str, int], current: Device | None) -> None:
        nonlocal interval_s, due_s
        progress.scan()
        headline = progress.headline(counters)
        if time.monotonic() < due_s:
            return
        interval_s = min(2 * interval_s, LONGEST_LOG_INTERVAL_S)
        due_s = time.monotonic() + interval_s
        devices, others = progress.devices(4, current)
        parts = [f"{printable(device.label)} {progress.rows_of(device)}" for device in devices]
        parts += [f"{others:,} more"] * bool(others)
        listed = f"; {', '.join(parts)}" if parts else ""
        print(f"{time.strftime('%H:%M:%S')} {headline}{listed}", file=sys.stderr, flush=True)

    return show
