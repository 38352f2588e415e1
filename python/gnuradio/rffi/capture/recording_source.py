"""The block that reads a recording or a pipe. Unlike a File Source, it can be told to end."""

import fcntl
import io
import os
import select
import sys
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.capture.recording import STANDARD_INPUT, Recording
from gnuradio.rffi.capture.samples import check_format, to_floats
from gnuradio.rffi.guarded_block import WORK_DONE, GuardedBlock
from gnuradio.rffi.resampling import margin_samples
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS

_PIECE_SAMPLES = 1 << 16
"""Integers are converted this many at a time, while they are in the processor's cache."""
_PIPE_BYTES = 1 << 20
_PIPE_WAIT_S = 0.1


class RecordingSource(GuardedBlock):
    """Complex samples, with zeros at each end if a resampler follows."""

    def __init__(self, recording: Recording, duration_s: float | None) -> None:
        super().__init__("recording_source", None, [np.complex64])
        self.recording = recording
        self.bytes_read = 0
        self._is_pipe = recording.container == "pipe"
        self._format_is_checked = not self._is_pipe
        self._file = _open(recording)
        wanted_samples = round(duration_s * recording.rate_hz) if duration_s else sys.maxsize
        self._wanted_bytes = wanted_samples * recording.form.sample_bytes
        self._stored_bytes = sys.maxsize if recording.size_bytes is None else recording.size_bytes
        self._piece = np.empty(_PIECE_SAMPLES * recording.form.sample_bytes, np.uint8)
        self._partial_sample = np.empty(0, np.uint8)
        self._leading_zeros = self._trailing_zeros = margin_samples(recording.rate_hz)
        self._ending = self._ended = self._exhausted = False

    def end(self) -> None:
        """Read no more than a pipe holds already, and let the flowgraph drain."""
        self._ending = True
        last_byte = self.bytes_read + (_PIPE_BYTES if self._is_pipe else 0)
        self._wanted_bytes = min(self._wanted_bytes, last_byte)

    def fault_at_end(self) -> RffiError | None:
        """Whether the input, read to its end, turned out to be empty or cut short."""
        name, form = self.recording.name, self.recording.form
        if self._exhausted and not self.bytes_read:
            return RffiError(f"{name}: is empty: it holds no samples")
        if self._exhausted and (len(self._partial_sample) or self.recording.cut_short):
            sign = "before its header says" if self.recording.cut_short else "inside a sample"
            samples = f"{self.bytes_read // form.sample_bytes:,} {form.name} samples"
            return RffiError(
                f"{name}: is truncated: it ends {sign}, after {samples}; "
                "the whole frames before that are kept"
            )
        return None

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        out = outputs[0]
        count = min(self._leading_zeros, len(out))
        self._leading_zeros -= count
        out[:count] = 0
        wait_s = _PIPE_WAIT_S
        while count < len(out) and not self._ended:
            was_ending = self._ending
            if self._is_pipe and not select.select([self._file], [], [], wait_s)[0]:
                self._ended = was_ending
                return count
            count += self._read_samples(out[count:])
            wait_s = 0
        if count or not self._ended:
            return count
        count = min(self._trailing_zeros, len(out))
        self._trailing_zeros -= count
        out[:count] = 0
        return count or WORK_DONE

    def close(self) -> None:
        self._file.close()

    def _read_samples(self, out: NDArray[np.complex64]) -> int:
        form = self.recording.form
        in_place = form == SAMPLE_FORMATS["cf32"]
        room = out.view(np.uint8) if in_place else self._piece[: len(out) * form.sample_bytes]
        stored = self._read_whole_samples(room)
        if not self._format_is_checked and len(stored) >= 4096:
            check_format(stored[:_PIPE_BYTES].tobytes(), form.name, self.recording.name)
            self._format_is_checked = True
        count = len(stored) // form.sample_bytes
        if not in_place:
            to_floats(stored, form, out[:count].view(np.float32))
        return count

    def _read_whole_samples(self, room: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A pipe may pause inside a sample, whose first bytes then wait for the next call."""
        held = len(self._partial_sample)
        room[:held] = self._partial_sample
        allowed = max(0, min(self._wanted_bytes, self._stored_bytes) - self.bytes_read)
        size = self._file.readinto(room[held:][: min(allowed, len(room))].data)
        if size == 0:
            self._ended = True
            self._exhausted = not self._ending and self.bytes_read < self._wanted_bytes
        self.bytes_read += size or 0
        filled = held + (size or 0)
        whole = filled - filled % self.recording.form.sample_bytes
        self._partial_sample = room[whole:filled].copy()
        if self.bytes_read == self._wanted_bytes:
            self._ended = True
        return room[:whole]


def _open(recording: Recording) -> io.FileIO:
    if recording.path == STANDARD_INPUT:
        if os.isatty(0):
            raise RffiError("standard input is a terminal; pipe samples into it")
        file = io.FileIO(0, closefd=False)
    else:  # Without O_NONBLOCK, opening a named pipe would wait for its writer.
        file = io.FileIO(os.open(recording.path, os.O_RDONLY | os.O_NONBLOCK))
    if recording.container != "pipe":
        file.seek(recording.offset_bytes)
    else:
        with suppress(OSError, AttributeError):  # Fewer wake-ups, where the system allows it.
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return file
