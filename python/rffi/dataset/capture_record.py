"""The JSON record that each run leaves in its dataset folder. It is replaced whole every second.

format_version, gnuradio_version: keys may be added without raising the first.
started, updated: ISO 8601 times.
captures, capture_id: each capture's id with its frequency, and the first id. An id is a digest of
    the first decoded frame and the recording's exact samples, so a replay has the same one and a
    converted or shortened copy has another. A radio or a pipe is known by that frame alone.
status, error: `finished`, `interrupted`, or `failed` and why. A killed run stays `running`.
source, receiver: the input with its settings, as read back from a radio, and the radio's name.
not_read: the parts of the input that were passed over.
rows: how many were `added`, `already_stored`, or `unwanted` as their device was full or unlisted.
flawed_rows: the added rows with each flaw.
frames, clipped_frames: the frame log's rows by outcome, and how many were clipped.
counters: the receiver's, summed over the channels.
selection, fell_short: the options that chose the frames, and the listed devices that lack rows.
verdicts: with a model, the numbers of verdicts and alerts.
finished_job, finished_files: digests of the recording with its options, and of how its devices'
    files then ended. A rerun skips the recording while both match.
"""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from rffi.files import whole_file

FORMAT_VERSION = 1


class CaptureRecord:
    def __init__(self, folder: Path) -> None:
        self._started = datetime.now(timezone.utc)
        self.path = folder / f"capture_{self._started:%Y%m%dT%H%M%S.%fZ}.json"

    def write(self, entries: dict[str, Any]) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "started": self._started.isoformat(),
            "updated": datetime.now(timezone.utc).isoformat(),
            **entries,
        }
        replace_json(self.path, record)


def replace_json(path: Path, content: dict[str, Any]) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", "ascii")
