"""An incident's frames as files that only the user can read: pcap, and SigMF."""

import json
import math
import struct
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from rffi import __version__
from rffi.files import errors_naming, whole_file
from rffi.monitoring.evidence import MOST_PACKET_BYTES, Exhibit, Frame
from rffi.monitoring.records import EARLIEST_DATE_S
from rffi.preamble import WINDOW_SAMPLES

OWNER_ONLY_FOLDER = 0o700
_MICROSECOND_MAGIC, _LINKTYPE_RADIOTAP = 0xA1B2C3D4, 127
_PCAP_HEADER = struct.pack("<IHHiIII", _MICROSECOND_MAGIC, 2, 4, 0, 0, 65535, _LINKTYPE_RADIOTAP)
_HAS_FLAGS, _HAS_CHANNEL, _ENDS_WITH_FCS = 1 << 1, 1 << 3, 0x10  # of radiotap
_BAND_2_GHZ, _BAND_5_GHZ = 0x80, 0x100


def files_of(exhibit: Exhibit, rate_hz: float) -> dict[str, bytes]:
    """By name. The samples come before their description, which is so never ahead of them."""
    files = {}
    for side, frames in (("attacker", exhibit.attacker), ("owner", exhibit.owner)):
        if frames:
            about = f"The preambles of the {side}'s frames in incident {exhibit.number}."
            files[f"{side}.pcap"] = _PCAP_HEADER + b"".join(map(_pcap_record, frames))
            files[f"{side}.sigmf-data"] = b"".join(frame.preamble.tobytes() for frame in frames)
            files[f"{side}.sigmf-meta"] = json.dumps(_sigmf(frames, about, rate_hz)).encode()
    return files


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    with errors_naming(folder):
        folder.mkdir(OWNER_ONLY_FOLDER, exist_ok=True)
    for name, content in files.items():
        with whole_file(folder / name, private=True) as draft:
            draft.write_bytes(content)


def _pcap_record(frame: Frame) -> bytes:
    flags = 0 if len(frame.packet) == MOST_PACKET_BYTES else _ENDS_WITH_FCS
    if frame.frequency_hz > 0:
        band = _BAND_2_GHZ if frame.frequency_hz < 3e9 else _BAND_5_GHZ
        channel = round(frame.frequency_hz / 1e6) % 2**16, band
        radiotap = struct.pack("<2xHIBxHH", 14, _HAS_FLAGS | _HAS_CHANNEL, flags, *channel)
    else:
        radiotap = struct.pack("<2xHIB", 9, _HAS_FLAGS, flags)
    # A frame may begin just before the input's first sample, and pcap has no time before 0.
    fraction, seconds = math.modf(max(0.0, frame.time_s))
    size = len(radiotap) + len(frame.packet)
    header = struct.pack("<IIII", int(seconds) % 2**32, int(fraction * 1e6), size, size)
    return header + radiotap + frame.packet


def _sigmf(frames: Sequence[Frame], description: str, rate_hz: float) -> dict[str, Any]:
    captures, annotations = [], []
    for index, frame in enumerate(frames):
        start: dict[str, Any] = {"core:sample_start": index * WINDOW_SAMPLES}
        captures.append(capture := dict(start))
        if frame.frequency_hz > 0:
            capture["core:frequency"] = frame.frequency_hz
        if frame.time_s > EARLIEST_DATE_S:
            date = datetime.fromtimestamp(frame.time_s, timezone.utc)
            capture["core:datetime"] = f"{date:%Y-%m-%dT%H:%M:%S.%fZ}"
        told = {"core:label": frame.mac_address, "core:comment": frame.frame_type}
        annotations.append(start | {"core:sample_count": WINDOW_SAMPLES} | told)
    facts = {
        "core:description": description,
        "core:datatype": "cf32_le",
        "core:sample_rate": rate_hz,
        "core:recorder": f"gr-rffi {__version__}",
        "core:version": "1.0.0",
    }
    return {"global": facts, "captures": captures, "annotations": annotations}
