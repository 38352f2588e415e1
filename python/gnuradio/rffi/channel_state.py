"""The block that publishes each frame's channel estimate."""

import pmt
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import row_columns, selected_facts
from gnuradio.rffi.guarded_block import FrameSink
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.features.channel import channel_estimates
from rffi.preamble import SAMPLE_RATE_HZ

_FACTS = {
    "transmitter_address": pmt.from_uint64,
    "time_s": pmt.from_double,
    "sample_index": pmt.from_long,
    "frequency_hz": pmt.from_double,
    "snr_db": pmt.from_double,
    "flaws": pmt.from_long,
}


class channel_state(FrameSink):
    """Sends a PDU on `csi` for each selected OFDM frame: `rffi.channel_estimates` of its preamble.

    The dictionary holds the frame's `transmitter_address`, `time_s`, `sample_index`,
    `frequency_hz`, `snr_db` and `flaws`, as the receiver's own PDUs do.

    Args:
        input_rate_hz: The rate ahead of any resampler, in which `sample_index` counts.
    """

    def __init__(self, input_rate_hz: float = SAMPLE_RATE_HZ) -> None:
        super().__init__("channel_state")
        self._input_rate_hz = input_rate_hz
        self._port = pmt.intern("csi")
        self.message_port_register_out(self._port)

    def take(self, frames: NDArray) -> None:
        rows = selected_facts(frames)
        columns = row_columns(rows, self._input_rate_hz)
        columns |= {name: rows[name] for name in ("transmitter_address", "frequency_hz", "flaws")}
        is_ofdm = columns["format"] != NO_PREAMBLE_FORMAT
        gains = channel_estimates(columns["preamble"][is_ofdm]).tolist()
        fields = [
            (pmt.intern(name), list(map(convert, columns[name][is_ofdm].tolist())))
            for name, convert in _FACTS.items()
        ]
        for row, values in enumerate(gains):
            facts = pmt.make_dict()
            for key, cells in fields:
                facts = pmt.dict_add(facts, key, cells[row])
            pdu = pmt.cons(facts, pmt.init_c32vector(len(values), values))
            self.message_port_pub(self._port, pdu)
