"""The block that turns frames into something that GNU Radio's plots can draw."""

import numpy as np
from gnuradio.gr.gateway import py_io_signature
from gnuradio.rffi.rffi_python import FRAME_FORMATS, frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.guarded_block import GuardedBlock, as_frames
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.features.channel import channel_estimates
from rffi.preamble import SUBCARRIERS, WINDOW_SAMPLES

_DSSS = FRAME_FORMATS.index(NO_PREAMBLE_FORMAT)


class frame_plots(GuardedBlock):
    """Puts out vectors for each frame, to be shown by QT GUI Vector Sinks.

    Output 0 is the magnitude of the newest selected preamble. Output 1 is each device's newest
    CFO in kHz, with the devices in the order in which they were first heard. Output 2, which may
    stay unconnected, is the newest frame's gain on each subcarrier, in dB about their mean power.

    Args:
        device_count: Length of output 1. Devices beyond that number are not shown.
    """

    def __init__(self, device_count: int = 16) -> None:
        sizes = (WINDOW_SAMPLES, device_count, len(SUBCARRIERS))
        outputs = py_io_signature(2, 3, [(np.float32, (size,)) for size in sizes])
        super().__init__("frame_plots", [(np.uint8, frame_dtype.itemsize)], outputs)
        self._channel_db = np.zeros(len(SUBCARRIERS), np.float32)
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
        preambles = frames["preamble"][selected[frames["format"][selected] != _DSSS][-1:]]
        if len(preambles) and np.isfinite(preambles).all():
            self._magnitude = np.abs(preambles[0])
            if len(outputs) > 2:
                power = np.abs(channel_estimates(preambles[0])) ** 2
                self._channel_db = 10 * np.log10(np.fmax(power / power.mean(), 1e-6))
        for output, values in zip(
            outputs, (self._magnitude, self._cfo_khz, self._channel_db), strict=False
        ):
            output[:] = values
        return len(frames)
