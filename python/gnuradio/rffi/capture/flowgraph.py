"""The flowgraph of `rffi_capture`."""

import itertools
from pathlib import Path
from typing import Any

from gnuradio import gr, rffi
from gnuradio.rffi.capture.annotations import Annotator
from gnuradio.rffi.capture.inputs import Input, RadioInput, RecordingInput
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.recording import describe_recording
from gnuradio.rffi.capture.summary import fell_short
from gnuradio.rffi.guarded_block import GuardedBlock
from rffi.dataset.roster import RosterEntry, read_roster
from rffi.errors import RffiError
from rffi.output_file import OutputFile

VERDICTS_NAME = "verdicts.csv"
ALERTS_NAME = "alerts.jsonl"


class CaptureFlowgraph(gr.top_block):
    """The input is checked before the folder is touched, and the folder before other outputs."""

    def __init__(self, options: CaptureOptions) -> None:
        super().__init__("rffi_capture")
        self.options = options
        _check_paths_differ(options.input, options.frame_log, options.pcap)
        roster = read_roster(options.roster_path) if options.roster_path else []
        addresses = _addresses(options, roster)
        self.sinks: list[GuardedBlock] = []
        self._output_files: list[OutputFile] = []

        self.input: Input
        if options.input:
            recording = describe_recording(options.input, options.format, options.sample_rate_hz)
            self.input = RecordingInput(recording, options)
        else:
            self.input = RadioInput(options)
        if options.annotate:
            self.sinks.append(Annotator(recording, self.input.frequency_hz))

        self.identifier = None
        if options.model:
            self.identifier = rffi.identifier(
                options.model,
                options.frames_per_decision,
                verdicts_path=options.output / VERDICTS_NAME,
                alerts_path=options.output / ALERTS_NAME,
                input_rate_hz=self.input.rate_hz,
            )
            self.sinks.append(self.identifier)

        self.dataset = rffi.feature_sink(
            options.output, options.count or 0, roster, self.input.rate_hz, self.describe
        )
        self.dataset.tally.has_full_scale = self.input.has_full_scale
        self.sinks.insert(0, self.dataset)
        self.targets = [self.dataset.folder.device(address) for address in addresses]
        """The devices asked for by `--mac` or the roster."""

    def assemble(self) -> None:
        """Call just before `start`: it renames earlier logs and waits for a pipe's reader."""
        options = self.options
        log = rffi.frame_log(options.frame_log, self.input.rate_hz) if options.frame_log else None
        pcap = rffi.pcap_sink(options.pcap) if options.pcap else None
        logs = [sink for sink in (log, pcap) if sink is not None]
        self.sinks += logs
        self._output_files = [sink.file for sink in logs]
        if isinstance(self.input, RadioInput):
            self.stop_waiting_for_readers()
        self.receiver = rffi.receiver(
            [device.address for device in self.targets],
            self.input.frequency_hz,
            self.input.start_time_s(),
        )
        self.connect(*self.input.chain, self.receiver)
        for sink in self.sinks:
            self.connect((self.receiver, 1 if sink is pcap else 0), sink)

    def stop_waiting_for_readers(self) -> None:
        for file in self._output_files:
            file.impatient = True

    def targets_are_full(self) -> bool:
        return bool(self.targets) and all(map(self.dataset.folder.is_full, self.targets))

    def describe(self) -> dict[str, Any]:
        """The command's entries in the capture's record."""
        options = self.options
        return {
            "source": self.input.settings,
            "selection": {
                "addresses": list(options.addresses),
                "roster": options.roster_path and str(options.roster_path),
                "count": options.count,
                "duration_s": options.duration_s,
            },
            "counters": self.receiver.counters(),
            "fell_short": [d.address for d in fell_short(self.targets, options.count or 0)],
            "verdicts": self.identifier and self.identifier.counters(),
        }


def _addresses(options: CaptureOptions, roster: list[RosterEntry]) -> list[str]:
    """`--mac` narrows a roster."""
    listed = [entry.address for entry in roster]
    if roster and (strangers := set(options.addresses).difference(listed)):
        raise RffiError(f"--mac {min(strangers)} is not in {options.roster_path}")
    return list(dict.fromkeys(options.addresses)) or listed


def _check_paths_differ(*paths: Path | None) -> None:
    for first, second in itertools.combinations(filter(None, paths), 2):
        if first.resolve() == second.resolve():
            raise RffiError(f"{second}: --input, --frame-log and --pcap each need their own file")
