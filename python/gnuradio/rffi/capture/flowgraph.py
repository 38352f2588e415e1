"""The flowgraph that takes one input to the outputs of `rffi_capture`."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

from gnuradio.rffi.capture.annotations import Annotator
from gnuradio.rffi.capture.finished import JOB_KEY, MARKS_KEY, file_marks, job_digest
from gnuradio.rffi.capture.labels import label_for
from gnuradio.rffi.capture.mirror import MirrorCheck
from gnuradio.rffi.capture.outputs import Outputs
from gnuradio.rffi.capture.result import Result
from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.reception import Reception
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput
from rffi.dataset.header import as_label


class CaptureFlowgraph(Reception):
    """What can be refused is refused before the folder is touched."""

    def __init__(self, source: Input, outputs: Outputs) -> None:
        super().__init__(source, outputs.addresses)
        self.outputs, self.options = outputs, outputs.options
        self._label = label_for(source, self.options)
        path = source.path if isinstance(source, RecordingInput) else None
        facts = self.options.facts_in(path)
        source.receiver_name = facts.get("receiver", source.receiver_name)
        annotator = Annotator(source) if self.options.annotate else None
        self._watch = outputs.watches.new(source)
        self._mirror = MirrorCheck()
        self._labels_heard: set[str] = set()
        self.dataset = feature_sink(
            outputs.open_folder(),
            input_rate_hz=source.index_rate_hz,
            describe=self._describe,
            label=self._label,
            receiver=source.receiver_name,
            day=facts.get("day", ""),
            keep_bad_fcs=self.options.keep_bad_fcs,
            judge=self._judge,
            judge_sees_all=bool(self._watch),
        )
        self.dataset.capture_ids.input_digest = cache(source.digest)
        self.attach(self.dataset)
        if annotator:
            self.attach(annotator)
        self.targets = outputs.targets(self._label)
        self._unfilled = list(self.targets)
        self._closing_entries: dict[str, Any] = {}

    def targets_are_full(self) -> bool:
        while self._unfilled and self.dataset.folder.is_full(self._unfilled[-1]):
            self._unfilled.pop()
        return bool(self.targets) and not self._unfilled

    def open_outputs(self) -> None:
        """Call just before `capture`: this renames earlier logs and waits for a pipe's reader."""
        self.outputs.connect(self, self._label)
        if self._watch:
            self._watch.open(self.dataset.defer)

    def capture(self, signals: list[int], watch: Callable[[Counters], bool]) -> Result:
        """As `receive`, and ends when the targets are full."""
        error = self.receive(
            signals,
            lambda counters: watch(counters) and not self.targets_are_full(),
            self.outputs.stop_waiting_for_readers,
        )
        status = "failed" if error else "interrupted" if signals else "finished"
        with self.dataset.guard():
            job = job_digest(self.input, self.options) if status == "finished" else None
            labels = sorted(map(as_label, self._labels_heard))
            heard = filter(None, map(self.dataset.folder.devices.get, labels))
            self._closing_entries = {
                "fell_short": [device.label for device in self.outputs.fell_short(self.targets)],
                JOB_KEY: job,
                MARKS_KEY: job and file_marks(heard),
            }
            self.dataset.write_record(status, error)
        last_error = self.dataset.claim_error()
        counters = self.counters()
        return Result(
            counters,
            counters["samples"] / self.input.bandwidth_hz,
            self.dataset.tally,
            self.dataset.counts.rows,
            self._watch.counters() if self._watch else {},
            has_own_labels=callable(self._label),
            unread=self.input.unread,
            diagnosis=None if error or signals else self.input.diagnose(counters),
            error=error or last_error,
            outputs_failed=any(sink.error for sink in self.sinks),
        )

    def _judge(self, rows: Mapping[str, NDArray]) -> dict[str, NDArray]:
        self._labels_heard.update(rows["label"].tolist())
        return self._mirror.flaws(rows) | (self._watch.flaws(rows) if self._watch else {})

    def _describe(self) -> dict[str, Any]:
        """The command's entries in the capture's record."""
        options = self.options
        return {
            "source": self.input.settings,
            "not_read": self.input.unread,
            "receiver": self.input.receiver_name or None,
            "selection": {
                "addresses": list(options.addresses),
                "roster": options.roster_path and str(options.roster_path),
                "count": options.count,
                "duration_s": options.input.duration_s,
                "label": options.label,
                "path_pattern": options.path_pattern and options.path_pattern.text,
                "keep_bad_fcs": options.keep_bad_fcs,
            },
            "counters": self.counters(),
            "verdicts": self._watch and self._watch.counters(),
            **self._closing_entries,
        }
