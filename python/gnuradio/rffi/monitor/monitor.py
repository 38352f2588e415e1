"""All that the monitor knows. It outlasts the flowgraph, which a radio's return makes anew."""

import socket
import threading
from collections import Counter, deque
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.monitor.options import MonitorOptions
from gnuradio.rffi.network_sink import NetworkSink
from rffi.dataset.columns import FROM_HEADER, has_bad_fcs
from rffi.monitoring.evidence import MOST_PACKET_BYTES
from rffi.monitoring.sentry import Sentry
from rffi.monitoring.survey import MOST_ADDRESSES, Survey
from rffi.monitoring.thinning import Thinning


class Monitor:
    def __init__(self, options: MonitorOptions) -> None:
        self.receiver = options.input.receiver or socket.gethostname()
        self._lock, self._counts = threading.Lock(), Counter[str]()
        self._survey, self._thinning = Survey(), Thinning()
        self.sentry = Sentry(
            options.model,
            options.roster_path,
            options.state,
            options.on_alert,
            self.receiver,
            options.input.bandwidth_hz,
        )
        self.records, self.watch = self.sentry.records, self.sentry.watch

    def take(self, rows: Mapping[str, NDArray]) -> None:
        """`rows` are a `NetworkSink`'s."""
        is_named = (rows["label_source"] == FROM_HEADER) & ~has_bad_fcs(rows["flaws"])
        named = rows if is_named.all() else {name: cells[is_named] for name, cells in rows.items()}
        with self._lock:
            self._survey.take(named)
            self._counts["frames"] += len(named["flaws"])
            self._counts["flawed"] += int(np.count_nonzero(named["flaws"] != ""))
        if not self.watch:
            return
        subjects = self.watch.guard.subjects(rows)
        if len(judged := np.flatnonzero(self._thinning.keeps(rows, subjects))):
            self.watch.take({name: values[judged] for name, values in rows.items()})

    def counters(self) -> Counter[str]:
        """`frames`, `flawed`, `addresses`, `forgotten` and `thinned`, with those of the `Watch`."""
        with self._lock:
            heard, kept = self._survey.addresses_heard, len(self._survey)
            counts = {**self._counts, "addresses": heard, "forgotten": heard - kept}
        judged = self.watch.counters() if self.watch else {}
        return Counter(counts | judged | {"thinned": self._thinning.thinned})

    def survey(self, most: int = MOST_ADDRESSES) -> pd.DataFrame:
        with self._lock:
            snapshot = self._survey.snapshot(most)
        return snapshot.table(self.sentry.names)

    def close(self) -> None:
        self.sentry.close()


class MonitorSink(NetworkSink):
    """Behind a radio it works from a backlog, so that a slow moment costs no samples."""

    batch_rows = 4096  # thinning may leave a tenth of them

    def __init__(self, monitor: Monitor, source: Input) -> None:
        super().__init__("monitor", source.index_rate_hz)
        self._monitor, self._is_live = monitor, source.is_live
        self._packets = deque[bytes]() if monitor.sentry.keeps_evidence else None

    def take(self, frames: NDArray) -> None:
        if self._packets is not None:
            rows = np.flatnonzero(frames["selected"] | self.also_takes(frames))
            starts = rows * frames.itemsize + frames.dtype.fields["mpdu"][1]
            ends = starts + np.minimum(frames["mpdu_bytes"][rows], MOST_PACKET_BYTES)
            items = frames.view(np.uint8).data
            self._packets.extend(
                [bytes(items[a:b]) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
            )
        super().take(frames)

    def take_rows(self, rows: dict[str, NDArray]) -> None:
        size_bytes = len(rows["time_s"]) * self.record_dtype.itemsize
        if self._packets is not None:
            rows["packet"] = np.array([self._packets.popleft() for _ in rows["time_s"]], object)
            size_bytes += sum(map(len, rows["packet"]))
        if self._is_live:
            # Counted twice, which keeps a full backlog and all else well under 500 MB.
            self.defer(partial(self._monitor.take, rows), 2 * size_bytes)
        else:
            self._monitor.take(rows)
