"""Running a capture from its start to its summary."""

import sys
from contextlib import ExitStack, closing

from gnuradio.rffi.capture.display import Progress, progress_display
from gnuradio.rffi.capture.each_device import take_turns
from gnuradio.rffi.capture.flowgraph import CaptureFlowgraph
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.summary import summary_lines
from gnuradio.rffi.inputs.base import Counters
from gnuradio.rffi.inputs.reception import stop_signals
from rffi.words import counted


def run_capture(options: CaptureOptions) -> None:
    """Raises the run's first error, after everything received has been written and summed up."""
    graph = CaptureFlowgraph(options)
    try:
        if graph.targets_are_full():
            print(f"Every listed device has its {options.count:,} rows in {options.output}.")
            return
        graph.open_logs()
        with stop_signals() as signals:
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
    print(*summary_lines(graph.dataset, graph.counters(), graph.input, graph.targets), sep="\n")
    if graph.identifier:
        decisions = graph.identifier.counters()
        alerts = counted(decisions.pop("alerts"), "alert")
        print(f"Verdicts: {', '.join(f'{n:,} {name}' for name, n in decisions.items())}; {alerts}")
    sys.stdout.flush()


def _run(graph: CaptureFlowgraph, signals: list[int]) -> Exception | None:
    options = graph.options
    with ExitStack() as stack:
        show = stack.enter_context(progress_display(Progress(graph.dataset, graph.targets)))
        turns = None
        if options.each_device and options.count:
            turns = take_turns(
                graph.targets, options.each_device, options.count, options.device_timeout_s
            )
            stack.enter_context(closing(turns))

        def watch(counters: Counters) -> bool:
            current = next(turns, None) if turns else None
            show(counters, current)
            return not (graph.targets_are_full() or (turns and not current))

        return graph.receive(signals, watch, graph.stop_waiting_for_readers)
