"""A sink for those who watch a network."""

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.batching_sink import BATCH_ROWS, BatchingSink
from gnuradio.rffi.frame_rows import address_texts, is_filtered_out, row_columns


class NetworkSink(BatchingSink):
    """Hands `take_rows` the `row_columns`, and `network`, `level_dbfs` and `is_filtered_out`.

    `network` is the address of the access point that a client sends to, or empty. A row with the
    flaw `bad_fcs` is a beacon, probe response, deauthentication or disassociation by the look of
    its header. Its address, type, SSIDs and security are as they came, and any may be corrupt.
    `is_filtered_out` marks the rows of addresses that the receiver was not given, which may attack.
    """

    def __init__(self, name: str, input_rate_hz: float) -> None:
        super().__init__(name)
        self._input_rate_hz = input_rate_hz
        # Makes GNU Radio give the input a buffer of a whole batch, whichever block feeds it.
        self.set_output_multiple(BATCH_ROWS // 2)

    def take_rows(self, rows: dict[str, NDArray]) -> None:
        raise NotImplementedError

    def open(self) -> None:
        super().open()
        self.set_output_multiple(1)  # the buffer is made by now, and no frame may be held back

    def also_takes(self, frames: NDArray) -> NDArray[np.bool_]:
        return super().also_takes(frames) | is_filtered_out(frames)

    def take_batch(self, rows: NDArray) -> None:
        access_points = rows["access_point_address"]
        self.take_rows(
            row_columns(rows, self._input_rate_hz)
            | {
                "network": address_texts(access_points, access_points != 0),
                "level_dbfs": rows["power_dbfs"],
                "is_filtered_out": is_filtered_out(rows),
            }
        )
