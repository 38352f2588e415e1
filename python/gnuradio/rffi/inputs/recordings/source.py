"""The block that reads a recording or a pipe. Unlike a File Source, it can be told to end."""

import fcntl
import io
import os
import select
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.guarded_block import WORK_DONE, GuardedBlock
from gnuradio.rffi.inputs.buffers import buffer_samples
from gnuradio.rffi.inputs.options import STANDARD_INPUT
from gnuradio.rffi.inputs.recordings.arrays import ArrayFile
from gnuradio.rffi.inputs.recordings.recording import TO_THE_END, Recording, Segment
from gnuradio.rffi.inputs.recordings.samples import check_format, to_floats
from gnuradio.rffi.inputs.tags import tag_frequency, tag_time
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS

_PIECE_BYTES = 1 << 18
"""Integers are converted this many at a time, while they are in the processor's cache."""
_PIPE_BYTES = 1 << 20
_PIPE_WAIT_S = 0.1
_ROUNDING_S = 2e-6
"""A segment's date that is no further than this from the count of samples marks no break."""


class RecordingSource(GuardedBlock):
    """One antenna's samples, with `rx_freq` and `rx_time` tags where a segment changes them.

    Args:
        checks_pipe: Refuse a pipe whose first bytes are plainly of another format.
        trailing_zeros: Put out after the samples, to empty a filter.
    """

    def __init__(
        self,
        recording: Recording,
        antenna: int,
        duration_s: float | None,
        checks_pipe: bool,
        trailing_zeros: int,
    ) -> None:
        super().__init__("recording_source", None, [np.complex64])
        self.set_output_multiple(buffer_samples(recording.rate_hz) // 4)  # or it wakes for a few
        self.recording = recording
        self.loudest = np.empty(0, np.complex64)
        """About the strongest stretch so far, for finding out why nothing decodes."""
        self._loudest_energy = 0.0
        self.bytes_by_tuning = dict.fromkeys(
            [0.0, *(s.frequency_hz for s in recording.segments)], 0
        )
        """How much has been read at each centre frequency; 0 is unknown."""
        self._antenna, self._trailing_zeros = antenna, trailing_zeros
        self._is_pipe = recording.container == "pipe"
        self._must_check = checks_pipe and self._is_pipe
        self._file = open_samples(recording)
        self._segments = iter(recording.segments)
        self._frequency_hz, self._epoch_s = 0.0, -np.inf
        self._bytes_read = self._segment_end = 0
        wanted_samples = round(duration_s * recording.rate_hz) if duration_s else TO_THE_END
        self._wanted_bytes = wanted_samples * recording.stride_bytes
        stride = recording.stride_bytes
        self._piece = np.empty(-(-_PIECE_BYTES // stride) * stride, np.uint8)
        self._partial_sample = np.empty(0, np.uint8)
        self._ending = self._ended = self._exhausted = False

    def end(self) -> None:
        """Read no more than a pipe holds already, and let the flowgraph drain."""
        self._ending = True
        last_byte = self._bytes_read + (_PIPE_BYTES if self._is_pipe else 0)
        self._wanted_bytes = min(self._wanted_bytes, last_byte)

    def fault_at_end(self) -> RffiError | None:
        """Whether the input, read to its end, turned out to be empty or cut short."""
        recording = self.recording
        if self._exhausted and not self._bytes_read:
            return RffiError(f"{recording.name}: is empty: it holds no samples")
        if self._exhausted and (len(self._partial_sample) or recording.damage):
            sign = recording.damage or "it ends inside a sample"
            samples = f"{self._bytes_read // recording.stride_bytes:,} {recording.form.name}"
            return RffiError(
                f"{recording.name}: is truncated: {sign}, after {samples} samples; "
                "the whole frames before that are kept"
            )
        return None

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        out, count, wait_s = outputs[0], 0, _PIPE_WAIT_S
        while count < len(out) and not self._ended:
            was_ending = self._ending
            if self._bytes_read >= self._wanted_bytes:
                self._ended = True
            elif self._bytes_read == self._segment_end:
                self._begin(next(self._segments, None))
            elif self._is_pipe and not select.select([self._file], [], [], wait_s)[0]:
                self._ended = was_ending
                break
            else:
                count += self._read_samples(out[count:])
                wait_s = 0
        if count or not self._ended:
            self._keep_if_loudest(out[:count])
            return count
        count = min(self._trailing_zeros, len(out))
        self._trailing_zeros -= count
        out[:count] = 0
        return count or WORK_DONE

    def close(self) -> None:
        self._file.close()

    def _begin(self, segment: Segment | None) -> None:
        if not segment:
            self._ended = self._exhausted = True
            return
        self._segment_end += segment.size_bytes
        if segment.offset_bytes:
            self._file.seek(segment.offset_bytes)
        index = self._bytes_read // self.recording.stride_bytes
        if segment.frequency_hz not in (0, self._frequency_hz):
            self._frequency_hz = segment.frequency_hz
            tag_frequency(self, index, segment.frequency_hz)
        if segment.time_s is not None or not index:
            time_s = segment.time_s or 0.0
            epoch_s = time_s - index / self.recording.rate_hz
            if abs(epoch_s - self._epoch_s) > _ROUNDING_S:
                self._epoch_s = epoch_s
                tag_time(self, index, time_s)

    def _read_samples(self, out: NDArray[np.complex64]) -> int:
        form, stride = self.recording.form, self.recording.stride_bytes
        in_place = form == SAMPLE_FORMATS["cf32"] and self.recording.antennas == 1
        stored = self._read_whole_samples(
            out.view(np.uint8) if in_place else self._piece[: len(out) * stride]
        )
        if self._must_check and len(stored) >= 4096:
            check_format(stored[:_PIPE_BYTES].tobytes(), form.name, self.recording.name)
            self._must_check = False
        count = len(stored) // stride
        if not in_place:
            samples = stored.view(f"V{form.sample_bytes}")[self._antenna :: self.recording.antennas]
            own = np.ascontiguousarray(samples).view(np.uint8)
            to_floats(own, form, out[:count].view(np.float32))
        return count

    def _read_whole_samples(self, room: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A pipe may pause inside a sample, whose first bytes then wait for the next call."""
        held = len(self._partial_sample)
        room[:held] = self._partial_sample
        allowed = max(0, min(self._wanted_bytes, self._segment_end) - self._bytes_read)
        size = self._file.readinto(room[held:][: min(allowed, len(room))].data)
        if size == 0:
            self._ended, self._exhausted = True, not self._ending
        self._bytes_read += size or 0
        self.bytes_by_tuning[self._frequency_hz] += size or 0
        filled = held + (size or 0)
        whole = filled - filled % self.recording.stride_bytes
        self._partial_sample = room[whole:filled].copy()
        return room[:whole]

    def _keep_if_loudest(self, samples: NDArray[np.complex64]) -> None:
        few = samples[::251]
        if (energy := np.vdot(few, few).real) > 1.25 * self._loudest_energy and energy < np.inf:
            self.loudest, self._loudest_energy = samples.copy(), energy


def open_samples(recording: Recording) -> io.RawIOBase:
    if recording.parts:
        return ArrayFile(recording.parts, recording.form)
    if recording.path == STANDARD_INPUT:
        if os.isatty(0):
            raise RffiError("standard input is a terminal; pipe samples into it")
        file = io.FileIO(0, closefd=False)
    else:  # Without O_NONBLOCK, opening a named pipe would wait for its writer.
        file = io.FileIO(os.open(recording.path, os.O_RDONLY | os.O_NONBLOCK))
    if recording.container == "pipe":
        with suppress(OSError, AttributeError):  # Fewer wake-ups, where the system allows it.
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return file
