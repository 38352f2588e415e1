"""The block that shows an identifier's verdicts and alerts in a Qt window."""

import threading
from collections import Counter, deque

import pmt
from PyQt5 import QtCore, QtWidgets

from gnuradio import gr
from rffi.identification.verdicts import VERDICTS

MOST_ADDRESSES = 200
_MOST_ALERTS = 200
_REFRESH_MS = 500


class verdict_board(gr.basic_block):
    """Takes the identifier's `verdicts` and `alerts`. Put `widget` in the flowgraph's window."""

    def __init__(self) -> None:
        super().__init__("verdict_board", None, None)
        self._lock = threading.Lock()
        self._verdicts: dict[str, Counter[str]] = {}
        self._new_alerts: deque[str] = deque(maxlen=_MOST_ALERTS)
        for port, handler in (("verdicts", self._take_verdict), ("alerts", self._take_alert)):
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)

        self.table = QtWidgets.QTableWidget(0, 1 + len(VERDICTS))
        self.table.setHorizontalHeaderLabels(["Address", *VERDICTS])
        self.table.setEditTriggers(QtWidgets.QAbstractItemView.NoEditTriggers)
        self.table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.ResizeToContents)
        self.alerts = QtWidgets.QPlainTextEdit()  # A label would take an SSID for HTML.
        self.alerts.setReadOnly(True)
        self.alerts.setMaximumBlockCount(_MOST_ALERTS)
        self.alerts.setPlaceholderText("No alerts.")
        self.widget = QtWidgets.QSplitter()
        self.widget.addWidget(self.table)
        self.widget.addWidget(self.alerts)
        self._timer = QtCore.QTimer(self.widget)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(_REFRESH_MS)

    def refresh(self) -> None:
        """Only Qt's own thread may touch the widgets."""
        with self._lock:
            rows = [(a, *(f"{c[v]:,}" for v in VERDICTS)) for a, c in self._verdicts.items()]
        self.table.setRowCount(len(rows))
        for row, cells in enumerate(sorted(rows)):
            for column, cell in enumerate(cells):
                self.table.setItem(row, column, QtWidgets.QTableWidgetItem(cell))
        while self._new_alerts:
            self.alerts.appendPlainText(self._new_alerts.popleft())

    def _take_verdict(self, message: object) -> None:
        address, verdict = _text(message, "mac_address"), _text(message, "verdict")
        with self._lock:
            if address not in self._verdicts and len(self._verdicts) >= MOST_ADDRESSES:
                del self._verdicts[min(self._verdicts, key=lambda a: self._verdicts[a].total())]
            self._verdicts.setdefault(address, Counter())[verdict] += 1

    def _take_alert(self, message: object) -> None:
        self._new_alerts.append(_text(message, "text"))


def _text(message: object, key: str) -> str:
    return pmt.symbol_to_string(pmt.dict_ref(message, pmt.intern(key), pmt.intern("")))
