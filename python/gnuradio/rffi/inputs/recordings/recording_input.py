"""A recording or a pipe as an input."""

import math
from pathlib import Path

from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.recordings.describe import describe_recording
from gnuradio.rffi.inputs.recordings.diagnosis import diagnose
from gnuradio.rffi.inputs.recordings.labels import Labels
from gnuradio.rffi.inputs.recordings.recording import Recording
from gnuradio.rffi.inputs.recordings.samples import check_format, probe
from gnuradio.rffi.inputs.recordings.source import RecordingSource
from gnuradio.rffi.resampling import check_rate, resampling_ratio
from gnuradio.rffi.tuner import TAIL_SAMPLES
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_SAMPLES
from rffi.words import counted


class RecordingInput(Input):
    is_live = False

    def __init__(self, path: Path, options: InputOptions) -> None:
        self.recording = recording = describe_recording(path, options)
        self.path, self._options = path, options
        recording.rate_hz = recording.rate_hz or SAMPLE_RATE_HZ
        check_rate(recording.rate_hz, options.bandwidth_hz, recording.name)
        ratio = resampling_ratio(recording.rate_hz, options.bandwidth_hz)
        antenna = _antenna(recording, options.antenna)
        self._source = RecordingSource(
            recording,
            antenna,
            options.duration_s,
            checks_pipe=not options.format,
            trailing_zeros=0 if ratio == 1 else math.ceil(TAIL_SAMPLES / ratio),
        )
        centers_hz = _centers_hz(recording, options)
        settings = {
            "kind": recording.container,
            "path": recording.name,
            "format": recording.form.name,
            "sample_rate_hz": recording.rate_hz,
            "frequency_hz": centers_hz[0] or None,
            "gain_db": options.gain_db,
            "antenna": antenna,
        }
        super().__init__(recording.name, [self._source], settings, centers_hz, options)
        self.start_time_s = recording.segments[0].time_s or 0.0
        lead_samples = round(WINDOW_SAMPLES / 2 * self.rate_hz / self.bandwidth_hz)
        self.labels = Labels(recording.labels, lead_samples)

    def end(self) -> None:
        self._source.end()

    def fault(self) -> Exception | None:
        return self._source.claim_error() or self._source.fault_at_end()

    def diagnose(self, counters: Counters) -> str | None:
        if counters["decoded"]:
            return None
        recording = self.recording
        center_hz = recording.segments[0].frequency_hz
        if cause := diagnose(self._source.loudest, self.rate_hz, center_hz, self._options):
            return cause
        if recording.container in ("raw", "sigmf"):  # These were taken at their word.
            try:
                check_format(probe(recording.path), recording.form.name, recording.name)
            except RffiError as error:
                return f"{error}."
        return None


def _antenna(recording: Recording, wanted: str | None) -> int:
    if wanted and not (wanted.isdecimal() and int(wanted) < recording.antennas):
        raise RffiError(
            f"{recording.name}: has {counted(recording.antennas, 'antenna')}, numbered from 0, "
            f"so there is no --antenna {wanted}"
        )
    return int(wanted or 0)


def _centers_hz(recording: Recording, options: InputOptions) -> list[float]:
    """Where the recording does not say, it is taken to be centred on the one wanted channel."""
    centers_hz = list(dict.fromkeys(segment.frequency_hz for segment in recording.segments))
    if centers_hz[0] or not options.frequencies_hz:
        return centers_hz
    if len(options.frequencies_hz) > 1:
        raise RffiError(
            f"{recording.name}: does not say what it was tuned to; for several channels, give "
            "--center-frequency"
        )
    return [options.frequencies_hz[0], *centers_hz[1:]]
