"""The block that runs a trained model on the live stream."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pmt
from numpy.typing import NDArray

from gnuradio.rffi.batching_sink import BATCH_ROWS, BatchingSink
from gnuradio.rffi.resampling import input_indices
from rffi.address import format_address
from rffi.dataset.writer import format_header, format_rows
from rffi.output_file import OutputFile
from rffi.preamble import SAMPLE_RATE_HZ

if TYPE_CHECKING:
    from rffi.identification.alerts import Alert

_TO_PMT = {str: pmt.intern, float: pmt.from_double, int: pmt.from_long}


def _print_sentence(alert: "Alert") -> None:
    print(alert, file=sys.stderr, flush=True)


class identifier(BatchingSink):
    """Gives verdicts on the selected frames, and alerts when an address is used by another radio.

    Both leave as dictionaries on the message ports `verdicts` and `alerts`. An alert also prints
    a sentence on standard error and one line of JSON on standard output.

    Args:
        model_path: A file from `rffi_classify train`.
        frames_per_decision: Consecutive frames of one address that make one verdict.
        verdicts_path: A CSV file for the verdicts, if any. An earlier one is kept, numbered.
        alerts_path: A file for the JSON lines, likewise.
        on_alert: Called with each alert, in place of printing the sentence.
        input_rate_hz: The rate ahead of any resampler, in which `sample_index` counts.
    """

    def __init__(
        self,
        model_path: str | Path,
        frames_per_decision: int = 1,
        verdicts_path: str | Path = "",
        alerts_path: str | Path = "",
        on_alert: Callable[["Alert"], None] = _print_sentence,
        input_rate_hz: float = SAMPLE_RATE_HZ,
    ) -> None:
        # Only a flowgraph with this block waits for pandas and scikit-learn to load.
        from rffi.identification import load_model
        from rffi.identification.live import LiveIdentifier
        from rffi.identification.model import LIVE_COLUMNS, VERDICTS

        super().__init__("identifier")
        self.model = load_model(model_path)
        self._live = LiveIdentifier(self.model, frames_per_decision)
        self._verdicts_path, self._alerts_path = verdicts_path, alerts_path
        self._verdicts_header = format_header(LIVE_COLUMNS)
        self._verdict_file: OutputFile | None = None
        self._alert_file: OutputFile | None = None
        self._on_alert = on_alert
        self._input_rate_hz = input_rate_hz
        self._counters = dict.fromkeys((*VERDICTS, "alerts"), 0)
        self.message_port_register_out(pmt.intern("verdicts"))
        self.message_port_register_out(pmt.intern("alerts"))
        # Makes GNU Radio give the input a buffer of a whole batch, whichever block feeds it.
        self.set_output_multiple(BATCH_ROWS // 2)

    def counters(self) -> dict[str, int]:
        """Decisions by verdict, and alerts, so far."""
        return dict(self._counters)

    def open(self) -> None:
        super().open()
        self.set_output_multiple(1)  # the buffer is made by now, and no frame may be held back
        if self._verdicts_path and not self._verdict_file:
            path = Path(self._verdicts_path)
            self._verdict_file = OutputFile(path, "verdict file", self._verdicts_header)
            self._verdict_file.begin()
        if self._alerts_path and not self._alert_file:
            self._alert_file = OutputFile(Path(self._alerts_path), "alert file", b"")

    def take(self, frames: NDArray) -> None:
        super().take(frames)
        # GNU Radio ends the listeners before it stops this block, so nothing may wait until then.
        if self._is_heard("verdicts") or self._is_heard("alerts"):
            with self.lock:
                self._flush()

    def take_batch(self, rows: NDArray) -> None:
        frames: dict[str, Any] = {
            "mac_address": [format_address(key) for key in rows["transmitter_address"].tolist()],
            "time_s": rows["time_s"],
            "sample_index": input_indices(rows["sample_index"], self._input_rate_hz),
        }
        verdicts, alerts = self._live.process(frames, rows["preamble"])

        if self._verdict_file:
            self._verdict_file.write(format_rows(dict(verdicts)))
        for verdict, count in verdicts["verdict"].value_counts().items():
            self._counters[verdict] += count
        self._publish("verdicts", (row._asdict() for row in verdicts.itertuples(index=False)))
        for alert in alerts:
            self._counters["alerts"] += 1
            if self._alert_file:
                self._alert_file.write(f"{alert.to_json()}\n".encode())
            self._on_alert(alert)
            print(alert.to_json(), flush=True)
        self._publish("alerts", map(asdict, alerts))

    def _is_heard(self, port_name: str) -> bool:
        return not pmt.is_null(self.message_subscribers(pmt.intern(port_name)))

    def _publish(self, port_name: str, records: Iterable[dict[str, Any]]) -> None:
        if not self._is_heard(port_name):
            return
        for record in records:
            message = pmt.make_dict()
            for key, value in record.items():  # pmt.to_pmt takes ten times as long
                message = pmt.dict_add(message, pmt.intern(key), _TO_PMT[type(value)](value))
            self.message_port_pub(pmt.intern(port_name), message)
