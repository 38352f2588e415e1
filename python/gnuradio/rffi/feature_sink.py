"""The block that turns frames into a dataset."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.batching_sink import BatchingSink
from gnuradio.rffi.capture_ids import CaptureIds
from gnuradio.rffi.frame_labels import Label, frame_labels, is_given
from gnuradio.rffi.frame_rows import (
    CORRUPT_HEADER,
    EXCHANGE,
    UNREADABLE,
    forget_corrupt_headers,
    frame_ids,
    is_filtered_out,
    row_columns,
)
from gnuradio.rffi.tally import Tally
from rffi.dataset.capture_record import CaptureRecord
from rffi.dataset.columns import GIVEN
from rffi.dataset.file_names import device_file_name
from rffi.dataset.folder import DatasetFolder, RowCounts
from rffi.dataset.roster import RosterEntry, read_roster
from rffi.dataset.stored_frames import Multiset
from rffi.preamble import SAMPLE_RATE_HZ

RECORD_INTERVAL_S = 1.0

Judge = Callable[[dict[str, NDArray]], Mapping[str, NDArray[np.bool_]]]


class feature_sink(BatchingSink):
    """Appends each selected frame's preamble, features and facts to its device's CSV file.

    It locks `directory`, repairs what a crash left there, leaves out frames that the folder holds
    already, writes every row within a second and keeps a record of the capture.

    A frame whose exchange names its sender gives a row too, but not under a given label, since it
    may be the other station's, and not under a `count`, which is of rows to train on.

    Args:
        directory: The dataset folder, made if it is missing. Several sinks can share an open
            `DatasetFolder`, which brings its own count and roster, and which its owner unlocks.
        count: Most rows for a device, those on disk included. 0 means no limit.
        roster: A roster, or its file. Only its devices are kept, under its device numbers.
        input_rate_hz: The rate ahead of any resampler, in which `sample_index` counts.
        describe: Gives further entries for the record, each time that it is written.
        label: The device, with `{address}` standing for each frame's own, or a function from
            sample indices and frequencies to labels. Where it is empty, the address is the label.
        receiver: The name of the radio that listens.
        day: The name of the day, or of any other session, for a folder that `has_day`.
        keep_bad_fcs: Bursts whose FCS fails give rows too, where `label` names their device.
        judge: Sees each batch's columns before they are written. It returns words for `flaws`,
            each with a mask of the rows that get it. It also sees the management frames that have
            the flaw `bad_fcs`, as a `NetworkSink` does, and these are not written.
        judge_sees_all: The judge also sees the frames of addresses that the receiver was not given,
            marked in the column `is_filtered_out`. These are not written either.
    """

    batch_rows = 8192
    """More than the air holds between two ticks: each batch costs a write for every device."""

    def __init__(
        self,
        directory: str | Path | DatasetFolder,
        count: int = 0,
        roster: str | Path | Sequence[RosterEntry] = (),
        input_rate_hz: float = SAMPLE_RATE_HZ,
        describe: Callable[[], dict[str, Any]] = dict,
        *,
        label: Label = "",
        receiver: str = "",
        day: str = "",
        keep_bad_fcs: bool = False,
        judge: Judge | None = None,
        judge_sees_all: bool = False,
    ) -> None:
        super().__init__("feature_sink")
        if isinstance(label, str):
            device_file_name(label)  # One that cannot name a file is refused before the run.
        if isinstance(roster, str | Path):
            roster = read_roster(Path(roster)) if roster else []
        self._owns_folder = not isinstance(directory, DatasetFolder)
        if not isinstance(directory, DatasetFolder):
            directory = DatasetFolder(Path(directory), count, roster, bool(day))
        self.folder = directory
        self.record = CaptureRecord(self.folder.path)
        self.tally = Tally()
        self.capture_ids = CaptureIds()
        self.counts = RowCounts()
        """This sink's share of the folder's."""
        self._input_rate_hz, self._describe = input_rate_hz, describe
        self._label, self._judge, self._keeps_bad_fcs = label, judge, keep_bad_fcs
        self._judge_sees_all = judge_sees_all
        self._constants = {"receiver": receiver} | ({"day": day} if self.folder.has_day else {})
        self._next_record_s = 0.0

    def open(self) -> None:
        super().open()
        self.folder.lock()  # Again, if the flowgraph is being restarted.
        self.counts.offered = Multiset()  # Its source may then begin anew.
        self.defer(partial(self.write_record, "running"))

    def also_takes(self, frames: NDArray) -> NDArray[np.bool_]:
        usual = super().also_takes(frames) | self._is_kept_unread(frames)
        return usual | is_filtered_out(frames) if self._judge_sees_all else usual

    def take(self, frames: NDArray) -> None:
        self.capture_ids.notice(frames, self._is_kept_unread(frames))
        self.tally.add(frames)
        super().take(frames)

    def take_batch(self, rows: NDArray) -> None:
        if self._keeps_bad_fcs:
            forget_corrupt_headers(rows)
        self.capture_ids.notice(rows, rows["clue"] == EXCHANGE)  # Its answer may be yet to come.
        columns = self._columns(rows)
        clues, given = rows["clue"], columns["label_source"] == GIVEN
        is_labelled = np.where(given, clues != EXCHANGE, clues != UNREADABLE)
        is_out = is_filtered_out(rows)
        columns["label"][is_out] = columns["mac_address"][is_out]
        is_stored = is_labelled & (clues != CORRUPT_HEADER) & ~is_out
        if self.folder.count:
            is_stored &= clues != EXCHANGE
        columns = _only(columns, is_labelled)
        judged = columns | {"is_filtered_out": is_out[is_labelled]}
        for word, marked in (self._judge(judged) if self._judge else {}).items():
            flaws = columns["flaws"][marked]
            columns["flaws"][marked] = np.where(flaws == "", word, flaws + f" {word}")
        stored = _only(columns, is_stored[is_labelled])
        self.defer(partial(self.folder.append, stored, self.counts), rows.nbytes)

    def _is_kept_unread(self, frames: NDArray) -> NDArray[np.bool_]:
        clues = frames["clue"]
        return ((clues == UNREADABLE) | (clues == CORRUPT_HEADER)) & self._keeps_bad_fcs

    def _columns(self, rows: NDArray) -> dict[str, NDArray]:
        columns = row_columns(rows, self._input_rate_hz)
        columns |= {
            name: np.full(len(rows), text, object) for name, text in self._constants.items()
        }
        columns |= {"capture_id": self.capture_ids.of(rows), "frame_id": frame_ids(rows)}
        addresses, places = (
            columns["mac_address"],
            (columns["sample_index"], columns["frequency_hz"]),
        )
        columns["label"] = frame_labels(self._label, *places, addresses)
        columns["label_source"][is_given(self._label, columns["label"], addresses)] = GIVEN
        return columns

    def tick(self) -> None:
        if time.monotonic() >= self._next_record_s:
            self._next_record_s = time.monotonic() + RECORD_INTERVAL_S
            self.defer(partial(self.write_record, "running"))

    def close(self) -> None:
        with self.guard():
            super().close()
        self.finish_deferred()
        with self.guard():
            self.folder.check()
        try:
            self.write_record("failed" if self.error else "finished", self.error)
        finally:
            if self._owns_folder:
                self.folder.unlock()

    def write_record(self, status: str, error: Exception | None = None) -> None:
        captures = dict(self.capture_ids.by_frequency)
        self.record.write(
            {
                "gnuradio_version": gr.version(),
                "capture_id": next(iter(captures.values()), None),
                "captures": {name: hz or None for hz, name in captures.items()},
                "status": status,
                "error": error and str(error),
                "source": {"kind": "flowgraph", "sample_rate_hz": self._input_rate_hz},
                "rows": dict(self.counts.rows),
                "flawed_rows": dict(self.counts.flaws),
                "frames": self.tally.frames_by_outcome(),
                "clipped_frames": self.tally.clipped_frames(),
                **self._describe(),
            }
        )


def _only(columns: dict[str, NDArray], kept: NDArray[np.bool_]) -> dict[str, NDArray]:
    return columns if kept.all() else {name: cells[kept] for name, cells in columns.items()}
