"""Where a recording's samples lie and what they are: raw files, pipes, SigMF and WAV."""

import json
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from gnuradio.rffi.capture.samples import check_format
from gnuradio.rffi.resampling import check_rate
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.sample_formats import FORMAT_OF_SUFFIX, SAMPLE_FORMATS, SampleFormat
from rffi.words import counted

STANDARD_INPUT = Path("-")
_WAV_COMPONENTS = {
    "PCM_U8": "|u1",
    "PCM_16": "=i2",
    "PCM_32": "=i4",
    "FLOAT": "=f4",
    "DOUBLE": "=f8",
}
_PROBE_COUNT = 16
_PROBE_BYTES = 1 << 14


@dataclass
class Recording:
    path: Path
    """The file that holds the samples."""
    container: str
    """`raw`, `pipe`, `wav`, `sigmf` or `sigmf_archive`."""
    form: SampleFormat
    rate_hz: float = 0.0
    frequency_hz: float = 0.0
    """0 where unknown."""
    start_time_s: float = 0.0
    offset_bytes: int = 0
    size_bytes: int | None = None
    """Of the samples, where the file holds more."""
    cut_short: bool = False
    """The file is shorter than its header says."""
    metadata_path: Path | None = None

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)


def describe_recording(path: Path, declared_format: str | None, rate_hz: float | None) -> Recording:
    """A format or rate that the user declares must agree with what the file says of itself."""
    suffix = path.suffix.lower()
    mode = stat.S_IFIFO if path == STANDARD_INPUT else path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise RffiError(f"{path}: is a folder, not a recording")
    if not stat.S_ISREG(mode):
        recording = Recording(
            path, "pipe", SAMPLE_FORMATS[declared_format or _format_of(path, "cf32")]
        )
    elif not path.stat().st_size:
        raise RffiError(f"{path}: the file is empty")
    elif re.search(r"\.sigmf(-meta|-data|\.gz|\.xz|\.zip)?$", path.name):
        recording = _describe_sigmf(path)
    elif suffix == ".wav":
        recording = _describe_wav(path)
    else:
        name = declared_format or _format_of(path)
        check_format(_probe(path), name, str(path))
        recording = Recording(path, "raw", SAMPLE_FORMATS[name])

    if declared_format not in (None, stated := recording.form.name):
        raise RffiError(f"{path}: says that it holds {stated}, not {declared_format}")
    if rate_hz and recording.rate_hz and rate_hz != recording.rate_hz:
        raise RffiError(
            f"{path}: says that it was taken at {recording.rate_hz / 1e6:g} MS/s, "
            f"not {rate_hz / 1e6:g}"
        )
    recording.rate_hz = recording.rate_hz or rate_hz or SAMPLE_RATE_HZ
    check_rate(recording.rate_hz, recording.name)
    return recording


def _format_of(path: Path, default: str | None = None) -> str:
    if name := FORMAT_OF_SUFFIX.get(path.suffix.lower(), default):
        return name
    raise RffiError(
        f"{path}: its name does not tell its format; give --format {'|'.join(SAMPLE_FORMATS)}"
    )


def _probe(path: Path) -> bytes:
    """Pieces from all over the file, so that one odd stretch does not decide."""
    pieces = -(-path.stat().st_size // _PROBE_BYTES)
    probe = b""
    with path.open("rb") as file:
        for piece in range(0, pieces, -(-pieces // _PROBE_COUNT)):
            file.seek(piece * _PROBE_BYTES)
            probe += file.read(_PROBE_BYTES)
    return probe


def _describe_wav(path: Path) -> Recording:
    import soundfile

    try:
        with path.open("rb", buffering=0) as file, soundfile.SoundFile(file) as wav:
            wav.seek(0)
            if wav.channels != 2:
                raise RffiError(f"{path}: has {counted(wav.channels, 'channel')}; I and Q need two")
            if wav.subtype not in _WAV_COMPONENTS:
                raise RffiError(f"{path}: holds {wav.subtype_info}; use 8, 16 or 32 bits or floats")
            order = ">" if wav.endian == "BIG" else "<"
            form = SampleFormat(_WAV_COMPONENTS[wav.subtype].replace("=", order))
            return Recording(
                path,
                "wav",
                form,
                rate_hz=wav.samplerate,
                offset_bytes=file.tell(),
                size_bytes=wav.frames * form.sample_bytes,
                cut_short=bool(re.search(r"^data : \d+ \(should be", wav.extra_info, re.MULTILINE)),
            )
    except soundfile.LibsndfileError as error:
        raise RffiError(f"{path}: cannot be read as WAV: {error.error_string}") from None


def _describe_sigmf(path: Path) -> Recording:
    if path.suffix in (".gz", ".xz", ".zip"):
        raise RffiError(f"{path}: is a compressed archive; unpack it first")
    try:
        return _read_sigmf(path)
    except (RffiError, OSError):
        raise
    except Exception as error:  # The library lets through whatever bad metadata provokes.
        reason = str(error).partition("\n")[0]
        raise RffiError(f"{path}: cannot be read as SigMF: {reason}") from None


def _read_sigmf(path: Path) -> Recording:
    from sigmf import sigmffile, utils

    metadata_path = None
    if path.suffix == ".sigmf":
        meta = sigmffile.fromarchive(path, skip_checksum=True)
        data_path, offset_bytes, size_bytes = path, meta.data_offset, meta.data_size_bytes
    else:
        # The library is not shown the samples: it refuses a file that was cut short.
        metadata_path = sigmffile.get_sigmf_filenames(path)["meta_fn"]
        metadata = json.loads(metadata_path.read_bytes())
        meta = sigmffile.SigMFFile(metadata)
        data_path = sigmffile.get_dataset_filename_from_metadata(metadata_path, metadata)
        if not data_path:
            raise RffiError(f"{path}: its samples, {path.stem}.sigmf-data, are missing")
        headers = [capture.get("core:header_bytes", 0) for capture in meta.get_captures()]
        if any(headers[1:]):
            raise RffiError(f"{path}: has headers between its samples, which is not supported")
        offset_bytes = sum(headers)
        trailing_bytes = meta.get_global_field("core:trailing_bytes", 0)
        size_bytes = max(0, data_path.stat().st_size - offset_bytes - trailing_bytes)

    datatype = sigmffile.dtype_info(meta.get_global_field("core:datatype"))
    if not datatype["is_complex"] or meta.get_global_field("core:num_channels") != 1:
        raise RffiError(f"{path}: is not one channel of complex samples")
    first_capture = (meta.get_captures() or [{}])[0]
    start = first_capture.get("core:datetime", "").replace("+00:00", "Z")
    return Recording(
        data_path,
        "sigmf" if metadata_path else "sigmf_archive",
        SampleFormat(datatype["component_dtype"].str),
        rate_hz=float(meta.get_global_field("core:sample_rate", 0)),
        frequency_hz=float(first_capture.get("core:frequency", 0)),
        start_time_s=utils.parse_iso8601_datetime(start).timestamp() if start else 0.0,
        offset_bytes=offset_bytes,
        size_bytes=size_bytes,
        metadata_path=metadata_path,
    )
