"""A sink whose rows also say what their frames tell of networks. The payloads go no further."""

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_TYPES, frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.batching_sink import BATCH_ROWS, BatchingSink
from gnuradio.rffi.frame_rows import FACTS_DTYPE, row_columns
from rffi.address import format_address
from rffi.ssid import ANNOUNCEMENTS, LONGEST_SSID_BYTES, announced_ssid, ssid_text

_MPDU = frame_dtype.fields["mpdu"][1]
_RECORD = np.dtype(
    {
        **FACTS_DTYPE.fields,
        "flags": (np.uint8, _MPDU + 1),
        "to": (">u8", _MPDU + 2),  # the Duration field, then the receiver's address
        "ssid_bytes": (np.uint8, _MPDU + 10),
        "ssid": ((np.uint8, LONGEST_SSID_BYTES), _MPDU + 16),
    }
)
_ADDRESS_BITS = np.uint64(2**48 - 1)
_TO_NETWORK, _FROM_NETWORK = 1, 2  # the flags To DS and From DS (9.2.4.1.4)

_KINDS = (np.arange(len(FRAME_TYPES)) - 1) // 16
_IS_MANAGEMENT, _IS_DATA = _KINDS == 0, _KINDS == 2
_IS_ANNOUNCEMENT = np.isin(FRAME_TYPES, ANNOUNCEMENTS)
_OF_ACCESS_POINTS = _IS_ANNOUNCEMENT | np.char.endswith(FRAME_TYPES, "association_response")
_OF_CLIENTS = np.isin(
    FRAME_TYPES, ("probe_request", "association_request", "reassociation_request", "ps_poll")
)
_ROLES = np.array(["", "client", "access_point"], object)


class NetworkSink(BatchingSink):
    """Hands `take_rows` the `row_columns`, and five more.

    They are `role`, `ssid`, `network`, `level_dbfs` and `is_management`. `network` is the address
    of the access point that a client sends to. Unknown text is empty.
    """

    record_dtype = _RECORD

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

    def records_of(self, frames: NDArray) -> NDArray:
        selected = np.flatnonzero(frames["selected"])
        records = frames[:, None].view(np.uint8)[selected, : _RECORD.itemsize].view(_RECORD)[:, 0]
        for row in np.flatnonzero(_IS_ANNOUNCEMENT[records["frame_type"]]).tolist():
            frame = frames[selected[row]]
            ssid = announced_ssid(frame["mpdu"][: frame["mpdu_bytes"]].tobytes())
            records["ssid_bytes"][row] = len(ssid)
            records["ssid"][row, : len(ssid)] = memoryview(ssid)
        return records

    def take_batch(self, rows: NDArray) -> None:
        types, ssids = rows["frame_type"], np.full(len(rows), "", object)
        announcing = np.flatnonzero(_IS_ANNOUNCEMENT[types])
        found = zip(rows["ssid"][announcing], rows["ssid_bytes"][announcing].tolist(), strict=True)
        ssids[announcing] = [ssid_text(ssid[:size].tobytes()) for ssid, size in found]

        direction = (rows["flags"] & (_TO_NETWORK | _FROM_NETWORK)) * _IS_DATA[types]
        is_client = _OF_CLIENTS[types] | (direction == _TO_NETWORK)
        is_access_point = _OF_ACCESS_POINTS[types] | (direction == _FROM_NETWORK)
        values, codes = np.unique(rows["to"] & _ADDRESS_BITS, return_inverse=True)
        networks = np.array(list(map(format_address, values.tolist())), object)[codes]
        self.take_rows(
            row_columns(rows, self._input_rate_hz)
            | {
                "role": _ROLES[is_client + 2 * is_access_point],
                "ssid": ssids,
                "network": np.where(direction == _TO_NETWORK, networks, ""),
                "level_dbfs": rows["power_dbfs"],
                "is_management": _IS_MANAGEMENT[types],
            }
        )
