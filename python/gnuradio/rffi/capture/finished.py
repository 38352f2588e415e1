"""Knowing which recordings a folder holds already, so that a rerun need not read them."""

import hashlib
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput
from rffi.dataset.columns import CAPTURE_ID_LENGTH, NO_PREAMBLE_FORMAT

JOB_KEY = "finished_job"
_CAPTURE_ID = re.compile(rb"c[0-9a-f]{%d}" % (CAPTURE_ID_LENGTH - 1))


def job_digest(source: Input, options: CaptureOptions) -> str | None:
    """It changes with the files, and with each option that bears on the rows."""
    if not isinstance(source, RecordingInput) or source.recording.container == "pipe":
        return None
    paths = (source.recording.path, source.recording.metadata_path, options.roster_path)
    facts = (
        [(p.resolve(), p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p and p.is_file()],
        replace(options.input, paths=()),
        (options.label, options.addresses, options.count, options.annotate),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def finished_jobs(folder: Path) -> set[str]:
    """The digests of runs that ended well and gave rows, all of which are still there."""
    jobs = []
    for path in folder.glob("capture_*.json"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # Then it is run again.
            record = json.loads(path.read_bytes())
            rows = record["rows"]["added"] + record["rows"]["already_stored"]
            if record[JOB_KEY] and rows > 0:
                ids = [name[-CAPTURE_ID_LENGTH:].encode() for name in record["captures"]]
                jobs.append((str(record[JOB_KEY]), ids, rows))
    stored = _rows_by_capture(folder) if jobs else Counter()
    return {digest for digest, ids, rows in jobs if sum(stored[name] for name in ids) >= rows}


def _rows_by_capture(folder: Path) -> Counter[bytes]:
    counts = Counter[bytes]()
    for path in (*folder.glob("*_pre.csv"), *folder.glob(f"*_{NO_PREAMBLE_FORMAT}.csv")):
        with path.open("rb", 1 << 20) as file:
            for line in file:
                counts.update(_CAPTURE_ID.findall(line, line.rfind(b"]") + 1)[-1:])
    return counts
