"""A recording or a pipe as an input."""

import math
from collections.abc import Sequence
from pathlib import Path

from gnuradio.rffi.rffi_python import frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.reception import Reception
from gnuradio.rffi.inputs.recordings.diagnosis import Guess, diagnose
from gnuradio.rffi.inputs.recordings.digest import sample_digest
from gnuradio.rffi.inputs.recordings.labels import Labels
from gnuradio.rffi.inputs.recordings.recording import Recording, Segment
from gnuradio.rffi.inputs.recordings.source import RecordingSource
from gnuradio.rffi.resampling import check_rate, resampling_ratio
from gnuradio.rffi.tuner import TAIL_SAMPLES, widest_offset_hz
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_SAMPLES
from rffi.sample_formats import SAMPLE_FORMATS
from rffi.words import counted


class RecordingInput(Input):
    is_live = False

    def __init__(self, path: Path, recording: Recording, options: InputOptions) -> None:
        self.path, self.recording, self._options = path, recording, options
        recording.rate_hz = recording.rate_hz or SAMPLE_RATE_HZ
        check_rate(recording.rate_hz, options.bandwidth_hz, recording.name)
        ratio = resampling_ratio(recording.rate_hz, options.bandwidth_hz)
        antenna = _choose_antenna(recording, options.antenna)
        self._source = RecordingSource(
            recording,
            0 if recording.parts else antenna,
            options.duration_s,
            checks_pipe=not options.format,
            trailing_zeros=0 if ratio == 1 else math.ceil(TAIL_SAMPLES / ratio),
        )
        tunings_hz = _tunings_hz(recording, options.frequencies_hz)
        centers_hz = list(dict.fromkeys(tunings_hz))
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
        spans = [s.tuned_to(tunings_hz[s.segment], self.rate_hz) for s in recording.labels]
        self.labels = Labels(spans, lead_samples)
        self.unread = recording.unread
        reach_hz, wanted_hz = widest_offset_hz(self.rate_hz, self.bandwidth_hz), self.frequencies_hz
        if elsewhere := sum(min(abs(hz - f) for f in wanted_hz) > reach_hz for hz in tunings_hz):
            self.unread.append(f"{counted(elsewhere, 'segment')} tuned away from the channel")

    def end(self) -> None:
        self._source.end()

    def shares(self) -> dict[float, float]:
        read = self._source.bytes_by_tuning
        # With no channel named, the receiver follows the centre.
        is_fixed = bool(self._options.frequencies_hz)
        reach_hz = widest_offset_hz(self.rate_hz, self.bandwidth_hz) if is_fixed else 0
        unstated_hz, total = self.frequencies_hz[0], sum(read.values()) or 1
        return {
            hz: sum(n for at_hz, n in read.items() if abs((at_hz or unstated_hz) - hz) <= reach_hz)
            / total
            for hz in self.frequencies_hz
        }

    def digest(self) -> bytes:
        return sample_digest(self.recording)

    def fault(self) -> Exception | None:
        return self._source.claim_error() or self._source.fault_at_end()

    def diagnose(self, counters: Counters) -> str | None:
        if counters["decoded"]:
            return None
        center_hz = self.recording.segments[0].frequency_hz
        return diagnose(self._source.loudest, self.rate_hz, center_hz, self._options, self._try)

    def _try(self, samples: NDArray, guess: Guess) -> int:
        from gnuradio import blocks

        any_hz = 1e9
        recording = Recording(
            self.path,
            "npy",
            SAMPLE_FORMATS["cf32"],
            guess.rate_hz,
            [Segment(frequency_hz=any_hz)],
            parts=(samples.real[None], samples.imag[None]),
            name=self.name,
        )
        options = InputOptions(
            frequencies_hz=[any_hz + guess.offset_hz],
            bandwidth_hz=guess.bandwidth_hz,
            swap_iq=guess.swap_iq,
        )
        graph = Reception(RecordingInput(self.path, recording, options))
        graph.connect(*graph.receivers, blocks.null_sink(frame_dtype.itemsize))
        if error := graph.receive(signals=()):
            raise error
        return graph.counters()["decoded"]


def _choose_antenna(recording: Recording, wanted: str | None) -> int:
    """An array's rows are all read, unless the user says that they are antennas."""
    count = len(recording.segments) if recording.parts else recording.antennas
    if wanted and not (wanted.isdecimal() and int(wanted) < count):
        raise RffiError(
            f"{recording.name}: has {counted(count, 'antenna')}, numbered from 0, "
            f"so there is no --antenna {wanted}"
        )
    if wanted and recording.parts:
        recording.segments = [recording.segments[int(wanted)]]
    elif not wanted and recording.antennas > 1:
        recording.unread.append(f"all but the first of {count} antennas; see --antenna")
    return int(wanted or 0)


def _tunings_hz(recording: Recording, wanted_hz: Sequence[float]) -> list[float]:
    """Each segment's. Where it does not say, it is taken to be centred on the wanted channel."""
    if len(wanted_hz) > 1 and not recording.segments[0].frequency_hz:
        raise RffiError(
            f"{recording.name}: does not say what it was tuned to; for several channels, give "
            "--center-frequency"
        )
    return [segment.frequency_hz or next(iter(wanted_hz), 0.0) for segment in recording.segments]
