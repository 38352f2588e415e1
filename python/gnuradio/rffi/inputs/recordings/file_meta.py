"""The files of GNU Radio's File Meta Sink, with headers among the samples or in FILE.hdr."""

from pathlib import Path
from typing import Any, BinaryIO

import pmt

from gnuradio.rffi.inputs.recordings.recording import Recording, Segment
from rffi.errors import RffiError
from rffi.sample_formats import SampleFormat

_HEADER_BYTES = 149
_COMPONENTS = {0: "|i1", 1: "<i2", 2: "<i4", 5: "<f4", 6: "<f8"}
"""By `blocks.gr_file_types`."""
_SERIAL_KEY = b"\x02\x00\x04strt"


def header_file_of(path: Path) -> Path | None:
    """`path` itself or the detached file, if either holds such headers."""
    for candidate in (path, Path(f"{path}.hdr")):
        if candidate.is_file():
            with candidate.open("rb") as file:
                if _SERIAL_KEY in file.read(_HEADER_BYTES):
                    return candidate
    return None


def describe_file_meta(path: Path, declared: SampleFormat | None) -> Recording:
    path = path.with_suffix("") if path.suffix == ".hdr" else path
    headers_path = header_file_of(path) or path
    is_inline, file_bytes = headers_path == path, path.stat().st_size
    headers, segments, position = [], [], 0
    with headers_path.open("rb") as file:
        while header := _read_header(file):
            position += header["strt"] * is_inline
            seconds, fraction = header["rx_time"]
            frequency_hz = float(header.get("rx_freq", 0))
            headers.append(header)
            segments.append(Segment(position, header["bytes"], frequency_hz, seconds + fraction))
            position += header["bytes"]
            if is_inline:
                file.seek(position)
    if not segments[-1].size_bytes:  # The size is filled in only when a segment is closed.
        segments[-1].size_bytes = max(0, file_bytes - position)
    elif position < file_bytes and is_inline:
        raise ValueError(f"the header at byte {position:,} is damaged")

    # The first header holds the block's parameter until a radio's tag replaces it.
    filled = [h for h, segment in zip(headers, segments, strict=True) if segment.size_bytes]
    first = (filled or headers)[0]
    if any(header["rx_rate"] != first["rx_rate"] for header in filled):
        raise RffiError(f"{path}: its sample rate changes, which is not supported")
    if not first["cplx"] and not declared:
        raise RffiError(f"{path}: holds real samples; if I and Q alternate, give --format")
    return Recording(
        path,
        "file_meta",
        declared or SampleFormat(_COMPONENTS[first["type"]]),
        float(first["rx_rate"]),
        [segment for segment in segments if segment.size_bytes] or segments[:1],
        cut_short=position > file_bytes,
    )


def _read_header(file: BinaryIO) -> dict[str, Any] | None:
    fixed = file.read(_HEADER_BYTES)
    if len(fixed) < _HEADER_BYTES or _SERIAL_KEY not in fixed:
        return None
    header = pmt.to_python(pmt.deserialize_str(fixed))
    if header["strt"] < _HEADER_BYTES:
        raise ValueError("a header is damaged")
    if extra := file.read(header["strt"] - _HEADER_BYTES):
        frequency = pmt.dict_ref(pmt.deserialize_str(extra), pmt.intern("rx_freq"), pmt.PMT_NIL)
        header["rx_freq"] = pmt.to_python(frequency) or 0
    return header
