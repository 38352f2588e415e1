"""What a capture is asked to do. The fields are the options of `rffi_capture`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CaptureOptions:
    output: Path
    input: Path | None
    uhd: str | None
    soapy: str | None
    format: str | None
    sample_rate_hz: float | None
    frequency_hz: float | None
    gain_db: float | None
    antenna: str | None
    lo_offset_hz: float | None
    addresses: Sequence[str]
    roster_path: Path | None
    count: int | None
    duration_s: float | None
    each_device: str | None
    device_timeout_s: float
    frame_log: Path | None
    pcap: Path | None
    annotate: bool
    model: Path | None
    frames_per_decision: int
