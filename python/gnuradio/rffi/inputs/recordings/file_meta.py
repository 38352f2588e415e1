"""The files of GNU Radio's File Meta Sink, with headers among the samples or in FILE.hdr."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pmt

from gnuradio.rffi.inputs.recordings.recording import CUT_SHORT, Recording, Segment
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
    is_inline, file_bytes, position = headers_path == path, path.stat().st_size, 0
    headers: list[dict[str, Any]] = []
    segments: list[Segment] = []
    with headers_path.open("rb") as file:
        while header := _read_header(file):
            position += header["strt"] * is_inline
            if headers and not headers[-1]["bytes"]:  # A tag at its first sample replaced it.
                del headers[-1], segments[-1]
            time_s = None if headers and _runs_on(headers[-1], header) else sum(header["rx_time"])
            headers.append(header)
            segments.append(Segment(position, header["bytes"], header.get("rx_freq", 0), time_s))
            position += header["bytes"]
            if is_inline:
                file.seek(position)
    if not headers:
        raise ValueError("its first header is cut short")
    damage = CUT_SHORT * (position > file_bytes)
    if not segments[-1].size_bytes:  # The size is filled in only when a segment is closed.
        segments[-1].size_bytes = max(0, file_bytes - position)
    elif position < file_bytes:
        damage = f"no whole header describes its last {file_bytes - position:,} bytes"
    first = headers[0]
    if any(header["rx_rate"] != first["rx_rate"] for header in headers):
        raise RffiError("its sample rate changes, which is not supported")
    if not first["cplx"] and not declared:
        raise RffiError("holds real samples; if I and Q alternate, give --format")
    form = declared or SampleFormat(_COMPONENTS[first["type"]])
    return Recording(path, "file_meta", form, float(first["rx_rate"]), segments, damage=damage)


def _runs_on(earlier: dict[str, Any], header: dict[str, Any]) -> bool:
    """Its time is no news: any other tag repeats the earlier one, and a full segment adds to it."""
    step_s = np.subtract(header["rx_time"], earlier["rx_time"]).sum()
    return round(step_s * header["rx_rate"]) in (0, earlier["bytes"] // earlier["size"])


def _read_header(file: BinaryIO) -> dict[str, Any] | None:
    fixed = file.read(_HEADER_BYTES)
    if len(fixed) < _HEADER_BYTES or _SERIAL_KEY not in fixed:
        return None
    header = pmt.to_python(pmt.deserialize_str(fixed))
    extra = file.read(max(0, header["strt"] - _HEADER_BYTES))
    if _HEADER_BYTES + len(extra) != header["strt"]:
        return None
    if extra:
        frequency = pmt.dict_ref(pmt.deserialize_str(extra), pmt.intern("rx_freq"), pmt.PMT_NIL)
        header["rx_freq"] = float(pmt.to_python(frequency) or 0)
    return header
