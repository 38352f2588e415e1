"""The block that writes a radio's samples to a pipe, in the pieces that `radio_pipe` reads."""

import io
import struct
import time

import numpy as np
import pmt
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.guarded_block import WORK_DONE
from gnuradio.rffi.inputs.radios.tuning_plan import Radio
from gnuradio.rffi.inputs.radios.wall_clock import Stamp, WallClock
from gnuradio.rffi.inputs.tags import TIME_KEY

_PIECE_HEADER = struct.Struct("QQdd")
_SAMPLES_A_CALL = 1 << 16


class Sender(gr.sync_block):
    """Call `expect` before each start of the flowgraph, which counts its samples from 0 again."""

    def __init__(self, descriptor: int, radio: Radio) -> None:
        super().__init__("sender", [np.complex64], None)
        self.set_output_multiple(_SAMPLES_A_CALL)
        self._pipe = io.BufferedWriter(io.FileIO(descriptor, "w", closefd=False))
        self._rate_hz: float = radio.granted.settings["sample_rate_hz"]
        # Times count from the epoch, because one float holds Unix time only to five samples.
        whole_s, fraction_s = divmod(time.time(), 1)
        self._epoch_s = int(whole_s)
        self._clock = None if radio.keeps_unix_time else WallClock(self._rate_hz, fraction_s)

    def expect(self, frequency_hz: float, settling_s: float) -> None:
        self._frequency_hz = frequency_hz
        self._next_index = round(settling_s * self._rate_hz)
        self._stamp = Stamp(0, time.time() - self._epoch_s)
        if self._clock:
            self._clock.restart()

    def work(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        samples, first = inputs[0], self.nitems_read(0)
        try:
            for stamp in self._stamps(first, len(samples)):
                self._send(samples[: stamp.sample - first], first)
                self._stamp = stamp
            self._send(samples, first)
        except BrokenPipeError:
            return WORK_DONE
        return len(samples)

    def _stamps(self, first: int, count: int) -> list[Stamp]:
        origin_s, stamps = 0 if self._clock else self._epoch_s, []
        for tag in self.get_tags_in_window(0, 0, count, TIME_KEY):
            whole_s, fraction_s = pmt.to_python(tag.value)
            stamps.append(Stamp(tag.offset, whole_s - origin_s + fraction_s))
        return self._clock.stamps(first, count, stamps) if self._clock else stamps

    def _send(self, samples: NDArray[np.complex64], first: int) -> None:
        """Those that are still to be sent. They begin with sample number `first`."""
        if len(piece := samples[self._next_index - first :]):
            time_s = self._stamp.time_s + (self._next_index - self._stamp.sample) / self._rate_hz
            self._pipe.write(
                _PIECE_HEADER.pack(len(piece), self._epoch_s, time_s, self._frequency_hz)
            )
            self._pipe.write(piece.data)
            self._pipe.flush()
            self._next_index += len(piece)
