"""Running a capture of each of several recordings, into one folder."""

import gc
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from joblib import Parallel, delayed

from gnuradio.rffi.capture.finished import finished_jobs, job_digest
from gnuradio.rffi.capture.flowgraph import CaptureFlowgraph
from gnuradio.rffi.capture.labels import fixed_label
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.outputs import Outputs
from gnuradio.rffi.capture.result import Totals
from gnuradio.rffi.capture.summary import advice, summary_lines
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.options import STANDARD_INPUT
from gnuradio.rffi.inputs.reception import stop_signals
from gnuradio.rffi.inputs.recordings.describe import recording_key
from gnuradio.rffi.inputs.recordings.sigmf_archive import archive_of
from rffi.errors import RffiError
from rffi.words import counted


def run_collection(options: CaptureOptions) -> None:
    """A bad recording is reported at once, and raised when the others are done."""
    paths = _distinct(options.input.paths)
    labels = dict.fromkeys(fixed_label(options, path) for path in paths)
    with Outputs(options) as outputs:
        # Numbered here, in the order given, and not by which thread comes first.
        targets = [device for label in labels for device in outputs.targets(label)]
        collection = _Collection(outputs, len(paths))
        # These hold one recording after another, and --count keeps a device's first frames.
        in_turn = options.logs or options.model or options.count
        with stop_signals() as signals, _quick_garbage_collection():
            Parallel(1 if in_turn else options.jobs, "threading")(
                delayed(collection.capture)(path, signals) for path in paths
            )
        totals = collection.totals
        if totals.has_own_labels:
            targets = []
        print(collection.input_line(), *summary_lines(totals, outputs, targets), sep="\n")
    collection.raise_error()


class _Collection:
    """Its threads share one locked folder. The receivers work outside Python's lock."""

    def __init__(self, outputs: Outputs, total: int) -> None:
        self.totals = Totals()
        self._outputs, self._total = outputs, total
        options = outputs.options
        wants_every_frame = options.logs or options.model
        self._finished = set() if wants_every_frame else finished_jobs(outputs.open_folder().path)
        self._told = self._skipped = 0
        self._failed: list[Path] = []
        self._fatal_error: Exception | None = None
        self._telling = threading.Lock()

    def capture(self, path: Path, signals: list[int]) -> None:
        if signals or self._fatal_error:
            return
        try:
            self._capture(path, signals)
        except Exception as error:
            self._fail(path, error)
        # A flowgraph refers to itself, and Python does not know how much its buffers hold.
        gc.collect()

    def _capture(self, path: Path, signals: list[int]) -> None:
        options = self._outputs.options
        source = open_input(options.input, path)
        is_done = job_digest(source, options) in self._finished
        graph = None if is_done else CaptureFlowgraph(source, self._outputs)
        if graph is None or graph.targets_are_full():
            self._tell(f"{path}: skipped, since the folder has its rows", skipped=True)
            return
        try:
            graph.open_outputs()
        except (RffiError, OSError) as error:
            self._fatal_error = error
            return
        result = graph.capture(signals, lambda _: not self._fatal_error)
        with self._telling:
            self.totals.add(result)
        lines = [f"{path}: {counted(result.rows['added'], 'row')} added", *advice(result, options)]
        if result.outputs_failed:
            self._fatal_error = self._fatal_error or result.error
        if result.error and not result.outputs_failed:
            self._fail(path, result.error, lines)
        else:
            self._tell("\n".join(lines))

    def _fail(self, path: Path, error: Exception, lines: Sequence[str] = ()) -> None:
        self._failed.append(path)
        cause = error if isinstance(error, RffiError | OSError) else f"{path}: {error!r}"
        self._tell("\n".join([*lines, f"error: {cause}"]))

    def input_line(self) -> str:
        totals = self.totals
        line = f"Input: {totals.duration_s:,.6g} s in {counted(totals.inputs, 'recording')}"
        if totals.partly_read:
            line += f"; {totals.partly_read:,} read only in part, as said above"
        if self._skipped:
            line += f"; {self._skipped:,} skipped, whose rows the folder has"
        if unread := self._total - self._told:
            line += f"; {unread:,} not reached"
        return line

    def raise_error(self) -> None:
        if self._fatal_error:
            raise self._fatal_error
        if self._failed:
            raise RffiError(
                f"{len(self._failed):,} of {self._total:,} recordings failed, as said above; "
                f"the first is {self._failed[0]}"
            )

    def _tell(self, text: str, skipped: bool = False) -> None:
        with self._telling:
            self._told += 1
            self._skipped += skipped
            print(f"[{self._told}/{self._total}] {text}", file=sys.stderr, flush=True)


@contextmanager
def _quick_garbage_collection() -> Iterator[None]:
    """What exists already, the libraries above all, is not searched."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _distinct(paths: Sequence[Path]) -> list[Path]:
    """A shell's pattern names a recording twice if its metadata is in a file of its own."""
    by_recording: dict[str, Path] = {}
    for path in paths:
        if path != STANDARD_INPUT:
            (archive_of(path) or path).stat()  # A mistyped name is refused before any work.
        by_recording.setdefault(recording_key(path), path)
    return list(by_recording.values())
