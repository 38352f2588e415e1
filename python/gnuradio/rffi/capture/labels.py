"""Which device a frame is filed under: `--label`, else the recording's label, else its address."""

import re
from pathlib import Path

from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.frame_labels import BY_ADDRESS, Label
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput
from rffi.dataset.file_names import device_file_name
from rffi.words import path_text


def label_for(source: Input, options: CaptureOptions) -> Label:
    """A roster lists devices by their addresses, so it wins over a recording's labels."""
    if not isinstance(source, RecordingInput):
        return fixed_label(options, None)
    if options.label or "label" in options.facts_in(source.path):
        return fixed_label(options, source.path)
    if source.recording.labels and not (options.roster_path or options.each_device):
        return source.labels.at
    return ""


def fixed_label(options: CaptureOptions, path: Path | None) -> str:
    """What the options make of the recording at `path`, or of a radio. Empty means the address."""
    label = options.facts_in(path).get("label") or options.label or ""
    if label in ("", BY_ADDRESS):
        return ""
    if path and options.label:
        names = {"{file}": path.stem, "{folder}": path.absolute().parent.name}
        label = re.sub(r"\{(file|folder)\}", lambda found: path_text(names[found[0]]), label)
    device_file_name(label)  # It refuses one that cannot name a file.
    return label
