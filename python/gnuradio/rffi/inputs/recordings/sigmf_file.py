"""SigMF recordings and archives: their capture segments, antennas and labels."""

import json
import math
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from gnuradio.rffi.inputs.recordings.labels import LabelSpan
from gnuradio.rffi.inputs.recordings.recording import MOST_ANTENNAS, TO_THE_END, Recording, Segment
from rffi.errors import RffiError
from rffi.sample_formats import SampleFormat

GENERATOR = "gr-rffi"
"""Marks the annotations of `--annotate`, whose labels only repeat the frames' addresses."""


def sigmf_time(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, timezone.utc):%Y-%m-%dT%H:%M:%S.%fZ}"


def sigmf_metadata(document: dict[str, Any]) -> dict[str, Any]:
    return document.get("_metadata", document)  # As the ORACLE data set wraps it.


def describe_sigmf(path: Path, declared: SampleFormat | None) -> Recording:
    from sigmf import sigmffile

    if path.suffix in (".gz", ".xz", ".zip"):
        raise RffiError(f"{path}: is a compressed archive; unpack it first")
    metadata_path = None
    if path.suffix == ".sigmf":
        archive = sigmffile.fromarchive(path, skip_checksum=True)
        metadata, data_path, first_byte = archive.ordered_metadata(), path, archive.data_offset
        end_byte = first_byte + archive.data_size_bytes
    else:
        # The library is not shown the samples: it refuses a file that was cut short.
        metadata_path = sigmffile.get_sigmf_filenames(path)["meta_fn"]
        metadata = sigmf_metadata(json.loads(metadata_path.read_bytes()))
        data_path = sigmffile.get_dataset_filename_from_metadata(metadata_path, metadata)
        if not data_path:
            raise RffiError(f"{path}: its samples, {path.stem}.sigmf-data, are missing")
        first_byte = 0
        end_byte = data_path.stat().st_size - _count(metadata["global"], "core:trailing_bytes")

    facts = metadata["global"]
    form = declared
    if not form:
        datatype = sigmffile.dtype_info(facts["core:datatype"])
        if not datatype["is_complex"]:
            raise RffiError(f"{path}: holds real samples, not complex ones")
        form = SampleFormat(datatype["component_dtype"].str)
    recording = Recording(
        data_path,
        "sigmf" if metadata_path else "sigmf_archive",
        form,
        _number(facts, "core:sample_rate"),
        antennas=_count(facts, "core:num_channels", MOST_ANTENNAS) or 1,
        metadata_path=metadata_path,
    )
    captures = sorted(metadata.get("captures") or [{}], key=lambda entry: _start(entry, facts))
    _add_segments(recording, captures, facts, first_byte, end_byte)
    recording.labels = [
        _label_span(entry, facts)
        for entry in metadata.get("annotations") or ()
        if entry.get("core:label") not in (None, "") and entry.get("core:generator") != GENERATOR
    ]
    return recording


def _number(entry: dict[str, Any], key: str, most: float = 2**53) -> float:
    """0 where it is missing."""
    with suppress(TypeError, ValueError):
        if 0 <= (value := float(entry.get(key) or 0)) <= most:
            return value
    raise ValueError(f"{key} is {entry[key]!r:.40}, not a number from 0 to {most:.3g}")


def _count(entry: dict[str, Any], key: str, most: float = 2**53) -> int:
    return int(_number(entry, key, most))


def _start(entry: dict[str, Any], facts: dict[str, Any]) -> int:
    return max(0, _count(entry, "core:sample_start") - _count(facts, "core:offset"))


def _add_segments(
    recording: Recording,
    captures: list[dict[str, Any]],
    facts: dict[str, Any],
    position: int,
    end_byte: int,
) -> None:
    starts = [0, *(_start(capture, facts) for capture in captures[1:]), TO_THE_END]
    recording.segments = []
    frequency_hz, epoch_s = 0.0, 0.0
    for capture, first, end in zip(captures, starts, starts[1:], strict=False):
        position += _count(capture, "core:header_bytes")
        recording.cut_short |= position > end_byte
        frequency_hz = _number(capture, "core:frequency") or frequency_hz
        time_s = _time_s(capture["core:datetime"]) if capture.get("core:datetime") else None
        if "core:global_index" in capture and recording.rate_hz:  # It counts lost samples too.
            elapsed_s = _count(capture, "core:global_index") / recording.rate_hz
            time_s = epoch_s + elapsed_s if time_s is None else time_s
            epoch_s = time_s - elapsed_s
        elif time_s is not None and recording.rate_hz:
            epoch_s = time_s - first / recording.rate_hz
        size_bytes = (end - first) * recording.stride_bytes
        stored_bytes = max(0, min(size_bytes, end_byte - position))
        recording.segments.append(
            Segment(min(position, end_byte), stored_bytes, frequency_hz, time_s)
        )
        position += size_bytes


def _time_s(text: str) -> float:
    from dateutil.parser import isoparse

    try:
        time = isoparse(text.strip())
    except ValueError:
        raise ValueError(f"core:datetime {text!r} is not an ISO 8601 time") from None
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()


def _label_span(entry: dict[str, Any], facts: dict[str, Any]) -> LabelSpan:
    first, count = _start(entry, facts), entry.get("core:sample_count")
    return LabelSpan(
        first,
        TO_THE_END if count is None else first + _count(entry, "core:sample_count"),
        str(entry["core:label"]),
        float(entry.get("core:freq_lower_edge", 0)),
        float(entry.get("core:freq_upper_edge", math.inf)),
    )
