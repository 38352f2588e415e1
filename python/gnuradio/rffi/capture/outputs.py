"""What all the inputs of one `rffi_capture` write to: the folder, and the files beside it."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from gnuradio.rffi.capture.burst_cutter import BurstCutter
from gnuradio.rffi.capture.burst_file import BurstFile
from gnuradio.rffi.capture.identifying import Watches
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.frame_labels import BY_ADDRESS, Label
from gnuradio.rffi.frame_log import frame_log
from gnuradio.rffi.inputs.reception import RFTAP, Reception
from gnuradio.rffi.inputs.recordings.describe import recording_key
from gnuradio.rffi.pcap_sink import pcap_sink
from rffi.dataset.folder import DatasetFolder, Device
from rffi.dataset.roster import RosterEntry, read_roster
from rffi.errors import RffiError
from rffi.files import remove_abandoned_drafts


class Outputs(ExitStack):
    """Each is opened when it is first needed, and closed when the `with` block ends."""

    def __init__(self, options: CaptureOptions) -> None:
        super().__init__()
        self.options = options
        _check_paths_differ(options.input.paths, options.logs)
        self._roster = read_roster(options.roster_path) if options.roster_path else []
        self.addresses = _addresses(options, self._roster)
        """Those asked for by `--mac` or the roster."""
        self.watches = Watches(options)
        self.bursts: BurstFile | None = None
        self._folder: DatasetFolder | None = None
        self._log: frame_log | None = None
        self._pcap: pcap_sink | None = None

    def open_folder(self) -> DatasetFolder:
        if not self._folder:
            options = self.options
            has_day = bool(options.path_pattern and "{day}" in options.path_pattern.text)
            self._folder = DatasetFolder(options.output, options.count or 0, self._roster, has_day)
            self.callback(self._folder.unlock)
            remove_abandoned_drafts(self._folder.path)
        return self._folder

    def targets(self, label: Label) -> list[Device]:
        """The devices that are known beforehand to be wanted from an input with this label."""
        if callable(label):
            return []
        template = label or BY_ADDRESS
        by_address = [template.replace(BY_ADDRESS, address) for address in self.addresses]
        labels = by_address if BY_ADDRESS in template else [template]
        return list(map(self.open_folder().device, labels))

    def fell_short(self, targets: Sequence[Device]) -> list[Device]:
        return [device for device in targets if device.rows < (self.options.count or 1)]

    def connect(self, graph: Reception, label: Label) -> None:
        options, source = self.options, graph.input
        if options.frame_log:
            name = source.name if len(options.input.paths) > 1 else None
            self._log = self._log or frame_log(options.frame_log, input_name=name)
            self._log.input_rate_hz, self._log.input_name = source.index_rate_hz, name
            graph.attach(self._log)
        if options.pcap:
            self._pcap = self._pcap or pcap_sink(options.pcap)
            graph.attach(self._pcap, RFTAP)
        if options.bursts:
            if self.bursts is None:
                self.bursts = self.enter_context(BurstFile(options.bursts, source.bandwidth_hz))
            for channel, receiver in zip(source.channels, graph.receivers, strict=True):
                cutter = BurstCutter(receiver, partial(self.bursts.write, source, label))
                graph.connect(channel.stream, cutter)
                graph.connect(receiver, cutter.frames)
                graph.sinks += [cutter, cutter.frames]
        if source.is_live:
            self.stop_waiting_for_readers()

    def stop_waiting_for_readers(self) -> None:
        for sink in (self._log, self._pcap):
            if sink is not None:
                sink.file.impatient = True


def _addresses(options: CaptureOptions, roster: list[RosterEntry]) -> list[str]:
    """`--mac` narrows a roster."""
    listed = [entry.address for entry in roster]
    if roster and (strangers := set(options.addresses).difference(listed)):
        raise RffiError(f"--mac {min(strangers)} is not in {options.roster_path}")
    return list(dict.fromkeys(options.addresses)) or listed


def _check_paths_differ(inputs: Sequence[Path], logs: Sequence[Path]) -> None:
    taken = set(map(recording_key, inputs))
    for path in logs:
        if recording_key(path) in taken:
            raise RffiError(f"{path}: each input and each output needs a file of its own")
        taken.add(recording_key(path))
