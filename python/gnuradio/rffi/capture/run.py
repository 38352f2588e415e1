"""Running a capture from its start to its summary."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from gnuradio.rffi.capture.display import Progress, progress_display
from gnuradio.rffi.capture.each_device import take_turns
from gnuradio.rffi.capture.flowgraph import CaptureFlowgraph
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.summary import summary_lines
from rffi.words import counted

WATCH_INTERVAL_S = 0.1


def run_capture(options: CaptureOptions) -> None:
    """Raises the run's first error, after everything received has been written and summed up."""
    graph = CaptureFlowgraph(options)
    try:
        if graph.targets_are_full():
            print(f"Every listed device has its {options.count:,} rows in {options.output}.")
            return
        graph.assemble()
        with _stop_signals() as signals:
            error = _run(graph, signals)
            with graph.dataset.guard():
                status = "failed" if error else "interrupted" if signals else "finished"
                graph.dataset.write_record(status, error)
    finally:
        graph.dataset.folder.unlock()
    last_error = graph.dataset.claim_error()
    _print_summary(graph)
    if error := error or last_error:
        raise error


def _print_summary(graph: CaptureFlowgraph) -> None:
    counters = graph.receiver.counters()
    print(*summary_lines(graph.dataset, counters, graph.input.settings, graph.targets), sep="\n")
    if graph.identifier:
        decisions = graph.identifier.counters()
        alerts = counted(decisions.pop("alerts"), "alert")
        print(f"Verdicts: {', '.join(f'{n:,} {name}' for name, n in decisions.items())}; {alerts}")
    sys.stdout.flush()


def _run(graph: CaptureFlowgraph, signals: list[int]) -> Exception | None:
    graph.start()
    runner = threading.Thread(target=graph.wait, daemon=True)
    runner.start()
    errors: list[Exception | None] = []
    try:
        _supervise(graph, runner, signals)
    except Exception as error:
        errors.append(error)
    _drain(graph, runner, signals)
    errors += [sink.claim_error() for sink in graph.sinks]
    errors.append(graph.input.fault())
    return next(filter(None, errors), None)


def _supervise(graph: CaptureFlowgraph, runner: threading.Thread, signals: list[int]) -> None:
    """Returns when the flowgraph has ended, or should."""
    options = graph.options
    with ExitStack() as stack:
        show = stack.enter_context(progress_display(Progress(graph.dataset, graph.targets)))
        turns = None
        if options.each_device and options.count:
            turns = take_turns(
                graph.targets, options.each_device, options.count, options.device_timeout_s
            )
            stack.enter_context(closing(turns))
        while runner.is_alive() and not signals and not any(sink.error for sink in graph.sinks):
            current = next(turns, None) if turns else None
            if graph.targets_are_full() or (turns and not current):
                return
            counters = graph.receiver.counters()
            if graph.input.has_stalled(counters) or graph.input.time_is_up(counters):
                return
            show(counters, current)
            runner.join(WATCH_INTERVAL_S)


def _drain(graph: CaptureFlowgraph, runner: threading.Thread, signals: list[int]) -> None:
    """End the input and wait until all that is in the flowgraph has reached the sinks."""
    if runner.is_alive():
        graph.input.end()
    while runner.is_alive():
        if signals:
            graph.stop_waiting_for_readers()
        if graph.input.has_stalled(graph.receiver.counters()):
            graph.stop()  # The end of a radio's stream travels with its next samples.
        runner.join(WATCH_INTERVAL_S)


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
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
