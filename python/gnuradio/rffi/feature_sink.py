"""The block that turns frames into a dataset."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.batching_sink import BatchingSink
from gnuradio.rffi.resampling import input_indices
from gnuradio.rffi.tally import DECODED, Tally
from rffi.address import format_address
from rffi.dataset.capture_record import CaptureRecord
from rffi.dataset.device_file import CAPTURE_ID_LENGTH
from rffi.dataset.folder import DatasetFolder
from rffi.dataset.roster import RosterEntry, read_roster
from rffi.dataset.writer import capture_columns, format_rows
from rffi.preamble import SAMPLE_RATE_HZ

RECORD_INTERVAL_S = 1.0


class feature_sink(BatchingSink):
    """Appends each selected frame's preamble and `paper` features to its device's CSV file.

    It locks `directory`, repairs what a crash left there, leaves out frames that the folder holds
    already, writes every row within a second and keeps a record of the capture.

    Args:
        directory: The dataset folder. It is made if it is missing.
        count: Most rows for a device, those on disk included. 0 means no limit.
        roster: A roster, or its file. Only its devices are kept, under its device numbers.
        input_rate_hz: The rate ahead of any resampler, in which `sample_index` counts.
        describe: Gives further entries for the record, each time that it is written.
    """

    def __init__(
        self,
        directory: str | Path,
        count: int = 0,
        roster: str | Path | Sequence[RosterEntry] = (),
        input_rate_hz: float = SAMPLE_RATE_HZ,
        describe: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        super().__init__("feature_sink")
        if isinstance(roster, str | Path):
            roster = read_roster(Path(roster)) if roster else []
        self.folder = DatasetFolder(Path(directory), count, roster)
        self.record = CaptureRecord(self.folder.path)
        self.tally = Tally()
        self.capture_id: str | None = None
        self._input_rate_hz = input_rate_hz
        self._describe = describe
        self._next_record_s = 0.0

    def open(self) -> None:
        super().open()
        with self.lock:
            self.folder.lock()  # Again, if the flowgraph is being restarted.
            self.write_record("running")

    def take(self, frames: NDArray) -> None:
        self.capture_id = self.capture_id or _capture_id(frames)
        self.tally.add(frames)
        super().take(frames)

    def take_batch(self, rows: NDArray) -> None:
        addresses = rows["transmitter_address"].tolist()
        devices = {
            key: self.folder.wanting(format_address(key)) for key in dict.fromkeys(addresses)
        }
        wanted = {key: device for key, device in devices.items() if device}
        if len(wanted) < len(devices):
            rows = rows[[key in wanted for key in addresses]]
            self.folder.row_counts["unwanted"] += len(addresses) - len(rows)
        if not wanted:
            return
        owners = [wanted[key] for key in addresses if key in wanted]
        columns = capture_columns(
            [device.number for device in owners],
            [device.address for device in owners],
            rows["preamble"],
            time_s=rows["time_s"],
            sample_index=input_indices(rows["sample_index"], self._input_rate_hz),
            snr_db=rows["snr_db"],
            rate_mbps=rows["rate_mbps"],
            capture_id=str(self.capture_id),
        )
        self.folder.append(owners, format_rows(columns))
        for device, snr_db in zip(owners, rows["snr_db"].tolist(), strict=True):
            device.snr_db = snr_db

    def tick(self) -> None:
        if time.monotonic() >= self._next_record_s:
            self.write_record("running")

    def close(self) -> None:
        with self.guard():
            super().close()
        try:
            self.write_record("failed" if self.error else "finished", self.error)
        finally:
            self.folder.unlock()

    def write_record(self, status: str, error: Exception | None = None) -> None:
        self._next_record_s = time.monotonic() + RECORD_INTERVAL_S
        self.record.write(
            {
                "gnuradio_version": gr.version(),
                "capture_id": self.capture_id,
                "status": status,
                "error": error and str(error),
                "source": {"kind": "flowgraph", "sample_rate_hz": self._input_rate_hz},
                "rows": dict(self.folder.row_counts),
                "frames": self.tally.frames_by_outcome(),
                "clipped_frames": self.tally.clipped_frames(),
                **self._describe(),
            }
        )


def _capture_id(frames: NDArray) -> str | None:
    """A digest of the first decoded frame: every replay of a recording is the same capture."""
    for frame in frames[np.flatnonzero(frames["outcome"] == DECODED)[:1]]:
        facts = b"".join(frame[name].tobytes() for name in ("sample_index", "fcs", "preamble"))
        # The letter keeps spreadsheets from reading it as a number.
        return ("c" + hashlib.sha256(facts).hexdigest())[:CAPTURE_ID_LENGTH]
    return None
