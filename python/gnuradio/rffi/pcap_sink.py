"""The block that takes the receiver's RFtap packets to Wireshark."""

import struct
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio.rffi.rffi_python import rftap_dtype
from numpy.typing import NDArray

from gnuradio.rffi.guarded_block import GuardedBlock
from rffi.output_file import OutputFile

_NANOSECOND_MAGIC = 0xA1B23C4D
_LINKTYPE_EXPORTED_PDU = 252
_FILE_HEADER = struct.pack("<IHHiIII", _NANOSECOND_MAGIC, 2, 4, 0, 0, 65535, _LINKTYPE_EXPORTED_PDU)
_RECORD_HEADER = struct.Struct("<IIII")
_FOR_RFTAP = struct.pack(">HH8sHH", 12, 8, b"rftap", 0, 0)
"""Exported-PDU tags: the name of the dissector, then the end of the tags."""


class pcap_sink(GuardedBlock):
    """Writes the receiver's `rftap` output as pcap. The flowgraph outlives a pipe's reader.

    Args:
        path: A file or a named pipe. An earlier capture of that name is kept under a numbered name.
            The file holds payloads, so only its owner can read it.
    """

    def __init__(self, path: str | Path) -> None:
        super().__init__("pcap_sink", [(np.uint8, rftap_dtype.itemsize)], None)
        self.file = OutputFile(Path(path), "pcap file of RFtap records", _FILE_HEADER, private=True)

    def open(self) -> None:
        self.defer(self.file.begin)

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        items = inputs[0].view(rftap_dtype)[:, 0]
        # A frame may begin just before the input's first sample, and pcap has no time before 0.
        times_s = np.maximum(items["time_s"], 0)
        times = zip(*(part.tolist() for part in np.divmod(times_s, 1)), strict=True)
        pieces = []
        for (seconds, fraction), size, packet in zip(
            times, items["size_bytes"].tolist(), items["packet"], strict=True
        ):
            length = len(_FOR_RFTAP) + size
            nanoseconds = min(round(fraction * 1e9), 999_999_999)
            header = _RECORD_HEADER.pack(int(seconds) % 2**32, nanoseconds, length, length)
            pieces += [header, _FOR_RFTAP, packet[:size].data]
        data = b"".join(pieces)
        self.defer(partial(self.file.write, data), len(data))
        return len(items)

    def close(self) -> None:
        self.defer(self.file.check)
