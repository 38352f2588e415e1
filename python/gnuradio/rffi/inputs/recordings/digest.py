"""Knowing a recording by its exact samples, whatever its name and its metadata."""

import math

import xxhash

from gnuradio.rffi.inputs.recordings.recording import Recording
from gnuradio.rffi.inputs.recordings.source import open_samples

PIECE_BYTES = 1 << 18
MOST_PIECES = 512


def sample_digest(recording: Recording) -> bytes:
    """Of all samples, or of a long recording's length and evenly spread pieces. A pipe has none."""
    if recording.container == "pipe":
        return b""
    end_byte = math.inf if recording.parts else recording.path.stat().st_size
    spans = [
        (s.offset_bytes, int(min(s.size_bytes, end_byte - s.offset_bytes)))
        for s in recording.segments
    ]
    total_bytes = sum(size for _, size in spans)
    step = PIECE_BYTES * max(1, math.ceil(total_bytes / (PIECE_BYTES * MOST_PIECES)))
    digest, passed_bytes = xxhash.xxh3_128(b"%d" % total_bytes), 0
    with open_samples(recording) as file:
        for offset, size in spans:
            for piece in range(-(passed_bytes % step), size, step):
                first, end = max(piece, 0), min(piece + PIECE_BYTES, size)
                file.seek(offset + first)
                digest.update(file.read(max(0, end - first)) or b"")
            passed_bytes += size
    return digest.digest()
