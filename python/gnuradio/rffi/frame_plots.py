"""The block that turns frames into something that GNU Radio's plots can draw."""

import numpy as np
from gnuradio.rffi.rffi_python import frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.guarded_block import GuardedBlock, as_frames
from rffi.preamble import WINDOW_SAMPLES


class frame_plots(GuardedBlock):
    """Puts out two vectors for each frame, to be shown by QT GUI Vector Sinks.

    Output 0 is the magnitude of the newest selected preamble. Output 1 is each device's newest
    CFO in kHz, with the devices in the order in which they were first heard.

    Args:
        device_count: Length of output 1. Devices beyond that number are not shown.
    """

    def __init__(self, device_count: int = 16) -> None:
        super().__init__(
            "frame_plots",
            [(np.uint8, frame_dtype.itemsize)],
            [(np.float32, (WINDOW_SAMPLES,)), (np.float32, (device_count,))],
        )
        self._magnitude = np.zeros(WINDOW_SAMPLES, np.float32)
        self._cfo_khz = np.zeros(device_count, np.float32)  # A NaN would stick in the plot.
        self._positions: dict[int, int] = {}

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        frames = as_frames(inputs[0])
        selected = np.flatnonzero(frames["selected"])
        addresses = frames["transmitter_address"][selected].tolist()
        for address, cfo_hz in zip(addresses, frames["cfo_hz"][selected].tolist(), strict=True):
            if len(self._positions) < len(self._cfo_khz):
                self._positions.setdefault(address, len(self._positions))
            if address in self._positions:
                self._cfo_khz[self._positions[address]] = cfo_hz / 1e3
        if len(selected):
            self._magnitude = np.abs(frames["preamble"][selected[-1]])
        outputs[0][:] = self._magnitude
        outputs[1][:] = self._cfo_khz
        return len(frames)
