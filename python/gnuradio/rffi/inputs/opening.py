"""Opening whichever input the options name."""

from pathlib import Path

from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.radios.radio_input import RadioInput
from gnuradio.rffi.inputs.recordings.describe import describe_recording
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput


def open_input(options: InputOptions, path: Path | None = None) -> Input:
    """The radio, or the recording at `path`, by default the first. It serves for one run.

    Raises RffiError or OSError if it cannot be opened, or does not hold the wanted channels.
    """
    if options.paths:
        path = path or options.paths[0]
        return RecordingInput(path, describe_recording(path, options), options)
    return RadioInput(options)
