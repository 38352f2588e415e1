"""SigMF recordings and archives: their capture segments, antennas and labels."""

import json
import math
from bisect import bisect_right
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from gnuradio.rffi.inputs.recordings.labels import LabelSpan
from gnuradio.rffi.inputs.recordings.recording import CUT_SHORT, TO_THE_END, Recording, Segment
from gnuradio.rffi.inputs.recordings.sigmf_archive import archive_of, locate, metadata_paths
from rffi.errors import RffiError
from rffi.sample_formats import SampleFormat

GENERATOR = "gr-rffi"
"""Marks the annotations of `--annotate`, whose labels only repeat the frames' addresses."""
_MOST_ANTENNAS = 32


def sigmf_time(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, timezone.utc):%Y-%m-%dT%H:%M:%S.%fZ}"


def sigmf_metadata(document: dict[str, Any]) -> dict[str, Any]:
    return document.get("_metadata", document)  # As the ORACLE data set wraps it.


def describe_sigmf(path: Path, declared: SampleFormat | None) -> Recording:
    # The library is not shown the samples: it refuses a cut file, and mixes up an archive's.
    from sigmf.sigmffile import dtype_info

    if (archive := archive_of(path)) == path:
        if len(inner := metadata_paths(path)) != 1:
            hint = f"; name one, such as {inner[0]}" if inner else ""
            raise RffiError(f"holds {len(inner)} recordings{hint}")
        path = inner[0]
    metadata_path = path.with_suffix(".sigmf-meta")
    holder, first_byte, size_bytes = locate(metadata_path, archive)
    text = np.fromfile(holder, np.uint8, size_bytes, offset=first_byte).tobytes()
    metadata = sigmf_metadata(json.loads(text))
    facts = metadata["global"]
    data_name = facts.get("core:dataset") or f"{path.stem}.sigmf-data"
    holder, first_byte, size_bytes = locate(path.parent / data_name, archive)
    if not declared and not (datatype := dtype_info(facts["core:datatype"]))["is_complex"]:
        raise RffiError("holds real samples, not complex ones")
    recording = Recording(
        holder,
        "sigmf_archive" if archive else "sigmf",
        declared or SampleFormat(datatype["component_dtype"].str),
        _number(facts, "core:sample_rate"),
        antennas=_count(facts, "core:num_channels", _MOST_ANTENNAS) or 1,
        metadata_path=None if archive else metadata_path,
    )
    captures = sorted(metadata.get("captures") or [{}], key=lambda entry: _start(entry, facts))
    starts = [0, *(_start(capture, facts) for capture in captures[1:]), TO_THE_END]
    end_byte = first_byte + size_bytes - _count(facts, "core:trailing_bytes")
    _add_segments(recording, captures, starts, first_byte, end_byte)
    recording.labels = [
        _label_span(entry, _start(entry, facts), starts)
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
    starts: list[int],
    position: int,
    end_byte: int,
) -> None:
    recording.segments = []
    frequency_hz, epoch_s = 0.0, 0.0
    for capture, first, end in zip(captures, starts, starts[1:], strict=False):
        position += _count(capture, "core:header_bytes")
        recording.damage = CUT_SHORT * (position > end_byte)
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


def _label_span(entry: dict[str, Any], first: int, starts: list[int]) -> LabelSpan:
    """Without a count, an annotation ends with its segment."""
    segment = bisect_right(starts, first) - 1
    is_open = entry.get("core:sample_count") is None
    return LabelSpan(
        first,
        starts[segment + 1] if is_open else first + _count(entry, "core:sample_count"),
        str(entry["core:label"]),
        float(entry.get("core:freq_lower_edge", -math.inf)),
        float(entry.get("core:freq_upper_edge", math.inf)),
        segment,
    )
