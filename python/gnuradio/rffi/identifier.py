"""The block that runs a trained model on the live stream."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pmt
from numpy.typing import NDArray

from gnuradio.rffi.network_sink import NetworkSink
from rffi.preamble import SAMPLE_RATE_HZ

if TYPE_CHECKING:
    from rffi.monitoring.messages import Alert

MOST_SYMBOLS = 50_000
"""GNU Radio never frees a symbol, so a flood's further addresses leave as empty text."""


class identifier(NetworkSink):
    """Gives verdicts on the selected frames, and alerts on spoofed addresses and evil twins.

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
        on_alert: Callable[["Alert"], None] | None = None,
        input_rate_hz: float = SAMPLE_RATE_HZ,
    ) -> None:
        # Only a flowgraph with this block waits for pandas and scikit-learn to load.
        from rffi.identification.verdicts import VERDICTS
        from rffi.models import load_model
        from rffi.monitoring.watch import Watch

        super().__init__("identifier", input_rate_hz)
        self.model = load_model(model_path)
        self._watch = Watch(self.model, frames_per_decision, verdicts_path, alerts_path, on_alert)
        known = (*self.model.labels, *self.model.addresses, *VERDICTS)
        self._symbols = {text: pmt.intern(text) for text in known}
        self.message_port_register_out(pmt.intern("verdicts"))
        self.message_port_register_out(pmt.intern("alerts"))

    def counters(self) -> dict[str, int]:
        """Decisions by verdict, and alerts, so far."""
        return self._watch.counters()

    def open(self) -> None:
        super().open()
        self._watch.open(self.defer)

    def take(self, frames: NDArray) -> None:
        super().take(frames)
        # GNU Radio ends the listeners before it stops this block, so nothing may wait until then.
        if self._is_heard("verdicts") or self._is_heard("alerts"):
            with self.lock:
                self._flush()

    def take_rows(self, rows: dict[str, NDArray]) -> None:
        findings = self._watch.take(rows)
        self._publish("verdicts", _records(findings.verdicts), self._symbol)
        alerts = (alert.as_dict() | {"text": str(alert)} for alert in findings.alerts)
        self._publish("alerts", alerts, pmt.intern)

    def _symbol(self, text: str) -> object:
        if text not in self._symbols:
            if len(self._symbols) >= MOST_SYMBOLS:
                return pmt.intern("")
            self._symbols[text] = pmt.intern(text)
        return self._symbols[text]

    def _is_heard(self, port_name: str) -> bool:
        return not pmt.is_null(self.message_subscribers(pmt.intern(port_name)))

    def _publish(
        self, port_name: str, records: Iterable[dict[str, Any]], of_text: Callable[[str], object]
    ) -> None:
        if not self._is_heard(port_name):
            return
        converters = {str: of_text, float: pmt.from_double, int: pmt.from_long}
        for record in records:
            message = pmt.make_dict()
            for key, value in record.items():
                convert = converters.get(type(value), pmt.to_pmt)  # which takes ten times as long
                message = pmt.dict_add(message, pmt.intern(key), convert(value))
            self.message_port_pub(pmt.intern(port_name), message)


def _records(columns: dict[str, NDArray]) -> Iterator[dict[str, Any]]:
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))
