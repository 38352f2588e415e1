"""Running a capture of one radio or recording, from its start to its summary."""

from contextlib import ExitStack, closing

from gnuradio.rffi.capture.display import Progress, progress_display
from gnuradio.rffi.capture.each_device import take_turns
from gnuradio.rffi.capture.flowgraph import CaptureFlowgraph
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.outputs import Outputs
from gnuradio.rffi.capture.result import Result, Totals
from gnuradio.rffi.capture.summary import advice, input_line, summary_lines
from gnuradio.rffi.inputs.base import Counters
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.reception import stop_signals


def run_capture(options: CaptureOptions) -> None:
    """Raises the run's first error, after everything received has been written and summed up."""
    with Outputs(options) as outputs:
        graph = CaptureFlowgraph(open_input(options.input), outputs)
        if graph.targets_are_full():
            print(f"Every listed device has its {options.count:,} rows in {options.output}.")
            return
        graph.open_outputs()
        totals = Totals()
        totals.add(result := _run(graph))
        print(
            input_line(graph.input, result),
            *summary_lines(totals, outputs, graph.targets),
            *advice(result, options),
            sep="\n",
        )
    if result.error:
        raise result.error


def _run(graph: CaptureFlowgraph) -> Result:
    options = graph.options
    progress = Progress(graph.dataset, graph.targets, graph.input.bandwidth_hz)
    with stop_signals() as signals, progress_display(progress) as show, ExitStack() as stack:
        turns = None
        if options.each_device and options.count:
            turns = take_turns(
                graph.targets, options.each_device, options.count, options.device_timeout_s
            )
            stack.enter_context(closing(turns))

        def watch(counters: Counters) -> bool:
            current = next(turns, None) if turns else None
            show(counters, current)
            return not turns or current is not None

        return graph.capture(signals, watch)
