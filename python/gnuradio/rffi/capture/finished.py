"""Knowing which recordings a folder holds already, so that a rerun need not read them."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput
from rffi.dataset.folder import Device

JOB_KEY = "finished_job"
MARKS_KEY = "finished_files"
_MARKED_BYTES = 1 << 13


def job_digest(source: Input, options: CaptureOptions) -> str | None:
    """It changes with the files, and with each option that bears on the rows."""
    if not isinstance(source, RecordingInput) or source.recording.container == "pipe":
        return None
    paths = (source.recording.path, source.recording.metadata_path, options.roster_path)
    facts = (
        [(p.resolve(), p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p and p.is_file()],
        source.path.resolve() if source.recording.container == "sigmf_archive" else None,
        replace(options.input, paths=()),
        (options.label, options.addresses, options.count, options.annotate),
        (options.facts_in(source.path), options.keep_bad_fcs),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def file_marks(devices: Iterable[Device]) -> dict[str, tuple[int, str]]:
    """Each file's size, and a digest of its last rows. Deleting any row would move these."""
    files = [(file.path, file.size) for device in devices for file in device.files.values()]
    return {path.name: (size, _digest_before(path, size)) for path, size in files}


def finished_jobs(folder: Path) -> set[str]:
    """The digests of runs that ended well and gave rows, all of which are still there."""
    jobs = set()
    for path in folder.glob("capture_*.json"):
        # Whatever is amiss with the record or the files, the recording is read again.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads(path.read_bytes())
            marks = record[MARKS_KEY].items()
            is_whole = all(
                _digest_before(folder / name, size) == was for name, (size, was) in marks
            )
            if record[JOB_KEY] and marks and is_whole:
                jobs.add(record[JOB_KEY])
    return jobs


def _digest_before(path: Path, size_bytes: int) -> str:
    with path.open("rb") as file:
        start = file.seek(max(0, size_bytes - _MARKED_BYTES))
        return hashlib.sha256(file.read(size_bytes - start)).hexdigest()[:16]
