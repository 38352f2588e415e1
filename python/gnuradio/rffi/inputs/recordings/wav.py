"""WAV and RF64 files. libsndfile reads the format, but believes sizes that recorders get wrong."""

import os
import re
import struct
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import BinaryIO

from gnuradio.rffi.inputs.recordings.recording import CUT_SHORT, Recording, Segment
from rffi.errors import RffiError
from rffi.sample_formats import SampleFormat
from rffi.words import counted

_COMPONENTS = {"PCM_U8": "|u1", "PCM_16": "=i2", "PCM_32": "=i4", "FLOAT": "=f4", "DOUBLE": "=f8"}
_WRAP = 1 << 32
_AUXI = struct.Struct("<2H2x5H16xI")
"""The start as a Windows SYSTEMTIME, less its weekday; then, past the end's, the centre in Hz."""


def describe_wav(path: Path, declared: SampleFormat | None) -> Recording:
    import soundfile

    wav = soundfile.info(os.fsencode(path))
    if wav.channels != 2:
        raise RffiError(f"has {counted(wav.channels, 'channel')}; I and Q need two")
    if wav.subtype not in _COMPONENTS and not declared:
        raise RffiError(f"holds {wav.subtype_info}; use 8, 16 or 32 bits or floats")
    order = ">" if wav.endian == "BIG" else "<"
    form = declared or SampleFormat(_COMPONENTS[wav.subtype].replace("=", order))

    with path.open("rb") as file:
        chunks = {}
        for name, start, length in _chunks(file, 12, order):
            if name == b"data":
                offset, stated = start, length
                break
            chunks[name] = file.read(_AUXI.size)
        else:
            raise ValueError("it has no data chunk")
        if b"ds64" in chunks:
            stated = int.from_bytes(chunks[b"ds64"][8:16], "little")
        stored = path.stat().st_size - offset
        # Sizes wrap at 4 GiB, and stay 0 or stale if the recorder is killed. So the samples end
        # where the header says only if a whole chunk follows them there.
        size = stated + max(0, stored - stated) // _WRAP * _WRAP
        file_bytes, end = offset + stored, None
        for name, start, length in _chunks(file, offset + min(size, stored), order):
            if start + length <= file_bytes:
                chunks[name], end = file.read(_AUXI.size), start + length + length % 2
    segment = Segment(offset, size if end else stored)
    _read_auxi(chunks.get(b"auxi", b""), segment)
    unread = [f"its last {file_bytes - end:,} bytes"] if end and end < file_bytes else []
    is_cut = stated > stored and stated not in (_WRAP - 1, _WRAP**2 - 1)  # These mark a stream.
    damage = CUT_SHORT * is_cut
    return Recording(path, "wav", form, wav.samplerate, [segment], damage=damage, unread=unread)


def _chunks(file: BinaryIO, position: int, order: str) -> Iterator[tuple[bytes, int, int]]:
    """Each one's name, and the offset and size of its content, at which the file then stands."""
    while True:
        file.seek(position + position % 2)
        if not (header := re.fullmatch(rb"([ -~]{4})(.{4})", file.read(8), re.DOTALL)):
            return
        (size,) = struct.unpack(f"{order}I", header[2])
        position = file.tell() + size
        yield header[1], file.tell(), size


def _read_auxi(content: bytes, segment: Segment) -> None:
    try:
        year, month, day, hour, minute, second, milliseconds, frequency_hz = _AUXI.unpack(content)
        time = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except (struct.error, ValueError):  # There is none, or it is some recorder's XML.
        return
    segment.time_s = time.timestamp() + milliseconds / 1000
    # 32 bits do not reach the 5 GHz band. A frequency that has wrapped is no longer round.
    segment.frequency_hz = frequency_hz + _WRAP * ((frequency_hz + _WRAP) % 1000 == 0)
