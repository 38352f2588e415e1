"""What `rffi_monitor` was asked for. This module needs no GNU Radio."""

from dataclasses import dataclass
from pathlib import Path

from gnuradio.rffi.inputs.options import InputOptions
from rffi.page.address import Address


@dataclass(frozen=True)
class MonitorOptions:
    input: InputOptions
    model: Path | None = None
    roster_path: Path | None = None
    on_alert: str | None = None
    survey: bool = False
    state: Path | None = None
    http: Address | None = None
