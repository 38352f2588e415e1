"""Finding out what a recording is: from its metadata, its name and the user's options."""

import re
from pathlib import Path

from gnuradio.rffi.inputs.options import STANDARD_INPUT, InputOptions
from gnuradio.rffi.inputs.recordings.arrays import describe_arrays
from gnuradio.rffi.inputs.recordings.file_meta import describe_file_meta, header_file_of
from gnuradio.rffi.inputs.recordings.names import facts_in_name
from gnuradio.rffi.inputs.recordings.recording import Recording
from gnuradio.rffi.inputs.recordings.samples import check_format, probe, refuse_other_kinds
from gnuradio.rffi.inputs.recordings.sigmf_archive import archive_of
from gnuradio.rffi.inputs.recordings.sigmf_file import describe_sigmf
from gnuradio.rffi.inputs.recordings.wav import describe_wav
from rffi.dataset.array_formats import ARRAY_FORMATS
from rffi.errors import RffiError
from rffi.files import errors_reading, is_stream
from rffi.sample_formats import FORMAT_OF_SUFFIX, SAMPLE_FORMATS, SampleFormat
from rffi.words import path_text

_CONTAINERS = {
    **{suffix: (kind, describe_arrays) for suffix, (kind, _) in ARRAY_FORMATS.items()},
    **dict.fromkeys((".sigmf", ".sigmf-meta", ".sigmf-data"), ("SigMF", describe_sigmf)),
    **dict.fromkeys((".wav", ".rf64"), ("WAV", describe_wav)),
}


def describe_recording(path: Path, options: InputOptions) -> Recording:
    """An option wins over what the file says of itself, and `--format` over what it looks like."""
    declared = SAMPLE_FORMATS[options.format] if options.format else None
    recording = _describe(path, declared)
    shown = path if archive_of(path) else recording.path
    recording.name = "standard input" if path == STANDARD_INPUT else path_text(shown)
    (rate_hz, center_hz, time_s), first = facts_in_name(path.name), recording.segments[0]
    first.frequency_hz = first.frequency_hz or center_hz
    first.time_s = time_s if first.time_s is None else first.time_s
    recording.rate_hz = options.sample_rate_hz or recording.rate_hz or rate_hz
    for segment in recording.segments:  # A frequency in another unit counts as unknown.
        stated_hz = segment.frequency_hz if 1e6 <= segment.frequency_hz < 1e12 else 0.0
        segment.frequency_hz = options.center_frequency_hz or stated_hz
    return recording


def recording_key(path: Path) -> str:
    """The same for a recording's samples and for the file of its metadata."""
    return re.sub(r"\.(sigmf-meta|sigmf-data|hdr)$", "", str(path.resolve()))


def _describe(path: Path, declared: SampleFormat | None) -> Recording:
    file = archive_of(path) or path
    if path == STANDARD_INPUT or is_stream(path):
        return _describe_raw(path, "pipe", declared)
    if file.is_dir():
        raise RffiError(f"{path}: is a folder, not a recording")
    if not file.stat().st_size:
        raise RffiError(f"{path}: the file is empty")
    kind, describe = _CONTAINERS.get(path.suffix.lower(), ("a File Meta Sink's file", None))
    if describe or header_file_of(path):
        with errors_reading(path, kind):
            return (describe or describe_file_meta)(path, declared)
    refuse_other_kinds(path)
    recording = _describe_raw(path, "raw", declared)
    if not declared:
        check_format(probe(path), recording.form.name, str(path))
    return recording


def _describe_raw(path: Path, container: str, declared: SampleFormat | None) -> Recording:
    usual = "cf32" if container == "pipe" or facts_in_name(path.name)[0] else ""
    form = declared or SAMPLE_FORMATS.get(FORMAT_OF_SUFFIX.get(path.suffix.lower(), usual))
    if not form:
        raise RffiError(
            f"{path}: its name does not tell its format; give --format {'|'.join(SAMPLE_FORMATS)}"
        )
    return Recording(path, container, form)
