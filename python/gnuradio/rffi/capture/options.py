"""What a capture is asked to do. The fields are the options of `rffi_capture`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gnuradio.rffi.capture.path_pattern import PathPattern
from gnuradio.rffi.inputs.options import InputOptions


@dataclass(frozen=True)
class CaptureOptions:
    input: InputOptions
    output: Path
    label: str | None
    path_pattern: PathPattern | None
    keep_bad_fcs: bool
    jobs: int
    addresses: Sequence[str]
    roster_path: Path | None
    count: int | None
    each_device: str | None
    device_timeout_s: float
    frame_log: Path | None
    pcap: Path | None
    bursts: Path | None
    annotate: bool
    model: Path | None
    frames_per_decision: int

    def facts_in(self, path: Path | None) -> dict[str, str]:
        """What `--path-pattern` finds in the path of a recording."""
        return self.path_pattern.facts_in(path) if self.path_pattern and path else {}

    @property
    def logs(self) -> list[Path]:
        """The files beside the dataset, which hold each input's frames in turn."""
        return [path for path in (self.frame_log, self.pcap, self.bursts) if path]
