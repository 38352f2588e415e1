"""The block that lists every frame, decoded or not."""

from functools import partial
from pathlib import Path

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FORMATS, FRAME_OUTCOMES, frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import transmitter_addresses
from gnuradio.rffi.guarded_block import FrameSink
from gnuradio.rffi.resampling import input_indices
from gnuradio.rffi.tally import DECODED
from rffi.dataset.writer import format_header, format_rows
from rffi.output_file import OutputFile
from rffi.preamble import SAMPLE_RATE_HZ


class frame_log(FrameSink):
    """Writes a CSV row for each MPDU, and for each burst that yields none. It holds no payloads.

    Args:
        path: A file or a named pipe. An earlier log of that name is kept under a numbered name.
        input_rate_hz: The rate ahead of any resampler, in which `sample_index` counts.
        input_name: Fills a last column, `input`, for a log of several inputs.
    """

    def __init__(
        self, path: str | Path, input_rate_hz: float = SAMPLE_RATE_HZ, input_name: str | None = None
    ) -> None:
        super().__init__("frame_log")
        self.input_rate_hz, self.input_name = input_rate_hz, input_name
        header = format_header(self._columns(np.empty(0, frame_dtype)))
        self.file = OutputFile(Path(path), "frame log", header)

    def open(self) -> None:
        self.defer(self.file.begin)

    def take(self, frames: NDArray) -> None:
        text = format_rows(self._columns(frames))
        self.defer(partial(self.file.write, text), len(text))

    def close(self) -> None:
        self.defer(self.file.check)

    def _columns(self, frames: NDArray) -> dict[str, NDArray]:
        checksums = zip(frames["fcs"].tolist(), frames["mpdu_bytes"].tolist(), strict=True)
        return {
            "sample_index": input_indices(frames["sample_index"], self.input_rate_hz),
            "format": np.take(FRAME_FORMATS, frames["format"]),
            "rate_mbps": frames["rate_mbps"],
            "length": frames["length_bytes"],
            "fcs_ok": frames["outcome"] == DECODED,
            "fcs": np.array([f"{fcs:08x}" if size else "" for fcs, size in checksums]),
            "mac_address": transmitter_addresses(frames),
            "cfo_hz": frames["cfo_hz"],
            "snr_db": frames["snr_db"],
            "outcome": np.take(FRAME_OUTCOMES, frames["outcome"]),
            "time_s": frames["time_s"],
            "power_dbfs": frames["power_dbfs"],
            "frequency_hz": np.ma.masked_equal(frames["frequency_hz"], 0),
            **({"input": np.full(len(frames), self.input_name, object)} if self.input_name else {}),
        }
