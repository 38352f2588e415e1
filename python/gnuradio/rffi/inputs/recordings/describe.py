"""Finding out what a recording is: from its metadata, its name and the user's options."""

import re
import stat
from pathlib import Path

from gnuradio.rffi.inputs.options import STANDARD_INPUT, InputOptions
from gnuradio.rffi.inputs.recordings.arrays import describe_mat, describe_npy, describe_npz
from gnuradio.rffi.inputs.recordings.file_meta import describe_file_meta, header_file_of
from gnuradio.rffi.inputs.recordings.names import facts_in_name
from gnuradio.rffi.inputs.recordings.recording import Recording
from gnuradio.rffi.inputs.recordings.samples import check_format, probe
from gnuradio.rffi.inputs.recordings.sigmf_file import describe_sigmf
from gnuradio.rffi.inputs.recordings.wav import describe_wav
from rffi.errors import RffiError
from rffi.sample_formats import FORMAT_OF_SUFFIX, SAMPLE_FORMATS, SampleFormat

_CONTAINERS = {
    r"\.sigmf(-meta|-data|\.gz|\.xz|\.zip)?$": ("SigMF", describe_sigmf),
    r"(?i)\.(wav|rf64)$": ("WAV", describe_wav),
    r"(?i)\.npy$": ("a NumPy array", describe_npy),
    r"(?i)\.npz$": ("a NumPy archive", describe_npz),
    r"(?i)\.mat$": ("a MATLAB file", describe_mat),
}


def describe_recording(path: Path, options: InputOptions) -> Recording:
    """An option wins over what the file says of itself, and `--format` over what it looks like."""
    declared = SAMPLE_FORMATS[options.format] if options.format else None
    mode = stat.S_IFIFO if path == STANDARD_INPUT else path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise RffiError(f"{path}: is a folder, not a recording")
    if not stat.S_ISREG(mode):
        recording = _describe_raw(path, "pipe", declared)
    elif not path.stat().st_size:
        raise RffiError(f"{path}: the file is empty")
    elif described := _describe_container(path, declared):
        recording = described
    else:
        recording = _describe_raw(path, "raw", declared)
        if not declared:
            check_format(probe(path), recording.form.name, str(path))

    named, first = facts_in_name(path.name), recording.segments[0]
    first.frequency_hz = first.frequency_hz or named.frequency_hz
    first.time_s = named.time_s if first.time_s is None else first.time_s
    recording.form = declared or recording.form
    recording.rate_hz = options.sample_rate_hz or recording.rate_hz or named.rate_hz
    for segment in recording.segments:  # A frequency in another unit counts as unknown.
        stated_hz = segment.frequency_hz if 1e6 <= segment.frequency_hz < 1e12 else 0.0
        segment.frequency_hz = options.center_frequency_hz or stated_hz
    return recording


def recording_key(path: Path) -> str:
    """The same for a recording's samples and for the file of its metadata."""
    return re.sub(r"\.(sigmf-meta|sigmf-data|hdr)$", "", str(path.resolve()))


def _describe_container(path: Path, declared: SampleFormat | None) -> Recording | None:
    kinds = [kind for pattern, kind in _CONTAINERS.items() if re.search(pattern, path.name)]
    if not kinds and header_file_of(path):
        kinds = [("a File Meta Sink's file", describe_file_meta)]
    for name, describe in kinds:
        try:
            return describe(path, declared)
        except RffiError:
            raise
        except Exception as error:  # The libraries let through whatever bad bytes provoke.
            if isinstance(error, OSError) and error.errno:
                raise
            reason = str(getattr(error, "error_string", error)).partition("\n")[0]
            lacks = "it lacks " * isinstance(error, KeyError)
            raise RffiError(f"{path}: cannot be read as {name}: {lacks}{reason}") from None
    return None


def _describe_raw(path: Path, container: str, declared: SampleFormat | None) -> Recording:
    usual = "cf32" if container == "pipe" or facts_in_name(path.name).rate_hz else ""
    form = declared or SAMPLE_FORMATS.get(FORMAT_OF_SUFFIX.get(path.suffix.lower(), usual))
    if not form:
        raise RffiError(
            f"{path}: its name does not tell its format; give --format {'|'.join(SAMPLE_FORMATS)}"
        )
    return Recording(path, container, form)
