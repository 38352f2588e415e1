"""The flowgraph of `rffi_capture`."""

import itertools
from pathlib import Path
from typing import Any

from gnuradio.rffi.capture.annotations import Annotator
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.summary import fell_short
from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.frame_log import frame_log
from gnuradio.rffi.guarded_block import GuardedBlock
from gnuradio.rffi.identifier import identifier
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.reception import RFTAP, Reception
from gnuradio.rffi.pcap_sink import pcap_sink
from rffi.dataset.roster import RosterEntry, read_roster
from rffi.errors import RffiError
from rffi.output_file import OutputFile

VERDICTS_NAME = "verdicts.csv"
ALERTS_NAME = "alerts.jsonl"


class CaptureFlowgraph(Reception):
    """The input is checked before the folder is touched, and the folder before other outputs."""

    def __init__(self, options: CaptureOptions) -> None:
        self.options = options
        _check_paths_differ(*options.input.paths, options.frame_log, options.pcap)
        roster = read_roster(options.roster_path) if options.roster_path else []
        addresses = _addresses(options, roster)
        source = open_input(options.input)
        super().__init__(source, addresses)
        self._output_files: list[OutputFile] = []
        others: list[GuardedBlock] = [Annotator(source)] if options.annotate else []

        self.identifier = None
        if options.model:
            self.identifier = identifier(
                options.model,
                options.frames_per_decision,
                verdicts_path=options.output / VERDICTS_NAME,
                alerts_path=options.output / ALERTS_NAME,
                input_rate_hz=source.index_rate_hz,
            )
            others.append(self.identifier)

        self.dataset = feature_sink(
            options.output,
            options.count or 0,
            roster,
            source.index_rate_hz,
            self.describe,
            receiver=source.receiver_name,
        )
        self.dataset.tally.has_full_scale = source.has_full_scale
        for sink in (self.dataset, *others):
            self.attach(sink)
        self.targets = [self.dataset.folder.device(address) for address in addresses]
        """The devices asked for by `--mac` or the roster."""

    def open_logs(self) -> None:
        """Call just before `receive`: it renames earlier logs and waits for a pipe's reader."""
        options = self.options
        if options.frame_log:
            self.attach(log := frame_log(options.frame_log, self.input.index_rate_hz))
            self._output_files.append(log.file)
        if options.pcap:
            self.attach(pcap := pcap_sink(options.pcap), RFTAP)
            self._output_files.append(pcap.file)
        if self.input.is_live:
            self.stop_waiting_for_readers()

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
                "duration_s": options.input.duration_s,
            },
            "counters": self.counters(),
            "fell_short": [d.label for d in fell_short(self.targets, options.count or 0)],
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
