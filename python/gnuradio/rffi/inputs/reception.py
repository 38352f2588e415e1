"""A receiver on each of an input's channels, and the loop that runs them to an orderly end."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from gnuradio.rffi.rffi_python import receiver, was_cut_off
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.guarded_block import GuardedBlock
from gnuradio.rffi.inputs.base import Counters, Input
from rffi.errors import RffiError

WATCH_INTERVAL_S = 0.1
FRAMES, RFTAP = 0, 1
"""A receiver's outputs."""
_COUNTERS_OF_THE_INPUT = ("samples", "overflows")
_starting = threading.Lock()
"""GNU Radio frees addresses and then maps a buffer there. Another start's threads can take them."""


class Reception(gr.top_block):
    """`attach` the sinks, then `receive`. With `addresses`, only their frames are selected."""

    def __init__(self, source: Input, addresses: Sequence[str] = ()) -> None:
        super().__init__("reception")
        self.input = source
        self.sinks: list[GuardedBlock] = []
        self.receivers = [
            receiver(
                addresses,
                channel.frequency_hz,
                source.start_time_s,
                source.bandwidth_hz,
                channel.wide_rate_hz,
                channel.wide_offset_hz,
            )
            for channel in source.channels
        ]
        self._inlets: list[_Inlet] = []  # GNU Radio does not keep a Python block alive.
        source.connect(self)
        for channel, block in zip(source.channels, self.receivers, strict=True):
            self.connect(channel.stream, block)
            if channel.wide_stream:
                self.connect(channel.wide_stream, (block, 1))

    def attach(self, sink: GuardedBlock, output: int = FRAMES) -> None:
        """The sink gets every channel's items, each channel's in order."""
        self.sinks.append(sink)
        sink.is_cut_off = False  # It may have served an earlier flowgraph.
        ends = [sink]
        if len(self.receivers) > 1:
            lock, working = threading.Lock(), set[_Inlet]()
            ends = [_Inlet(sink, lock, working) for _ in self.receivers]
            working.update(ends)
            self._inlets += ends
        for block, end in zip(self.receivers, ends, strict=True):
            self.connect((block, output), end)
        sink.is_awaited = False  # It may be freed with this flowgraph, even if that never runs.

    def counters(self) -> Counters:
        """The receivers' together, with the input's `losses`."""
        each = [block.counters() for block in self.receivers]
        total = {
            name: (max if name in _COUNTERS_OF_THE_INPUT else sum)(c[name] for c in each)
            for name in each[0]
        }
        return total | self.input.losses(total["overflows"])

    def receive(
        self,
        signals: Sequence[int],
        watch: Callable[[Counters], bool] = lambda counters: True,
        while_stopping: Callable[[], None] = lambda: None,
    ) -> Exception | None:
        """Runs until all that was received has reached the sinks. Returns the first error.

        The input is ended when `signals` fills, when a sink fails, or when `watch`, which is
        called ten times a second, returns False. `while_stopping` is called after a signal.
        """
        started = threading.Event()
        errors: list[Exception | None] = []

        def run() -> None:
            try:
                with _starting:
                    self.start()
            except Exception as error:
                cause = "no memory for its buffers" if isinstance(error, MemoryError) else error
                errors.append(RffiError(f"{self.input.name}: cannot be started: {cause}"))
                # The threads that did start must be out of Python when it exits, or it aborts.
                self.input.end()
                time.sleep(WATCH_INTERVAL_S)
                return
            self.input.begin()
            started.set()
            gr.top_block_wait_unlocked(self._impl)  # `wait` needs a thread more, which may fail.

        runner = threading.Thread(target=run, daemon=True)
        try:
            runner.start()
            while runner.is_alive() and not signals and self._goes_on(watch, started.is_set()):
                runner.join(WATCH_INTERVAL_S)
        except Exception as error:
            errors.append(error)

        if runner.is_alive():
            self.input.end()
        is_stopped = False
        while True:
            has_ended = not runner.is_alive()
            if not is_stopped and self._has_lost_a_thread():
                errors.append(RffiError(f"{self.input.name}: a block failed, as said above"))
                is_stopped = True
                self.stop()  # Its neighbours would wait for it for ever.
            if has_ended:
                break
            if signals:
                while_stopping()
            runner.join(WATCH_INTERVAL_S)
        errors += [sink.claim_error() for sink in self.sinks]
        errors.append(self.input.fault())
        first = next(filter(None, errors), None)
        if first is None or isinstance(first, RffiError | OSError):
            return first
        return RffiError(f"{self.input.name}: {first!r}")  # Such as a thread that cannot start.

    def _has_lost_a_thread(self) -> bool:
        """GNU Radio only logs what a block throws."""
        in_sinks = any(sink.is_cut_off for sink in self.sinks)
        return in_sinks or self.input.is_cut_off() or any(map(was_cut_off, self.receivers))

    def _goes_on(self, watch: Callable[[Counters], bool], has_started: bool) -> bool:
        counters = self.counters()
        if any(sink.error for sink in self.sinks) or self._has_lost_a_thread():
            return False
        if self.input.has_stalled(counters) or self.input.time_is_up(counters):
            return False
        return not has_started or watch(counters)


class _Inlet(gr.sync_block):
    """Stands in the flowgraph for a sink that several receivers feed.

    A block with an input for each would wait on a quiet channel.
    """

    def __init__(self, sink: GuardedBlock, lock: threading.Lock, working: set["_Inlet"]) -> None:
        super().__init__("inlet", sink.in_sig(), None)
        self._sink, self._lock, self._working = sink, lock, working

    def start(self) -> bool:
        """No block works before all have started."""
        return self._sink.start() if self is min(self._working, key=id) else True

    def work(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        with self._lock:
            return self._sink.work(inputs, outputs)

    def stop(self) -> bool:
        self._sink.is_cut_off |= was_cut_off(self.to_basic_block())
        with self._lock:
            self._sink.work_off(self)
            self._working.remove(self)
            return True if self._working else self._sink.stop()


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Collects the signals that ask for an orderly end. One that `nohup` ignores stays ignored."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
