"""The two kinds of input, recordings and radios, behind one face."""

import time
from abc import ABC, abstractmethod
from typing import Any

from gnuradio import blocks, gr
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.radios import open_radio
from gnuradio.rffi.capture.recording import Recording
from gnuradio.rffi.capture.recording_source import RecordingSource
from gnuradio.rffi.resampling import make_resampler, resampling_ratio
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

BUFFER_SAMPLES = 1 << 18
"""Wake-ups cost more than arithmetic."""
RADIO_SILENCE_LIMIT_S = 10.0


class Input(ABC):
    """A chain of blocks that puts out 20 MS/s, and what the capture's record says about it."""

    def __init__(self, chain: list[gr.basic_block], settings: dict[str, Any]) -> None:
        self.rate_hz: float = settings["sample_rate_hz"]
        self.frequency_hz: float = settings["frequency_hz"] or 0.0
        self.has_full_scale = True
        resampled = resampling_ratio(self.rate_hz) != 1
        self.chain = [*chain, make_resampler(self.rate_hz)] if resampled else chain
        self.settings = {**settings, "resampled_to_hz": SAMPLE_RATE_HZ if resampled else None}
        for block in self.chain[:-1]:  # The receiver sizes the last buffer.
            block.set_min_output_buffer(0, BUFFER_SAMPLES)

    @abstractmethod
    def start_time_s(self) -> float:
        """Of the first sample if the flowgraph starts now. `rx_time` tags overrule it."""

    @abstractmethod
    def end(self) -> None:
        """Put out no more samples, so that the flowgraph drains."""

    @abstractmethod
    def fault(self) -> Exception | None:
        """What was wrong with the input, once the flowgraph has drained."""

    def time_is_up(self, counters: dict[str, int]) -> bool:
        """By the receiver's counters. A recording ends by itself, at the exact sample."""
        return False

    def has_stalled(self, counters: dict[str, int]) -> bool:
        """By the receiver's counters. A pipe may pause for as long as it likes."""
        return False


class RecordingInput(Input):
    def __init__(self, recording: Recording, options: CaptureOptions) -> None:
        self._source = RecordingSource(recording, options.duration_s)
        settings = {
            "kind": recording.container,
            "path": recording.name,
            "format": recording.form.name,
            "sample_rate_hz": recording.rate_hz,
            "frequency_hz": options.frequency_hz or recording.frequency_hz or None,
            "gain_db": options.gain_db,
        }
        super().__init__([self._source], settings)
        self.has_full_scale = recording.form.is_integer

    def start_time_s(self) -> float:
        return self._source.recording.start_time_s

    def end(self) -> None:
        self._source.end()

    def fault(self) -> Exception | None:
        return self._source.claim_error() or self._source.fault_at_end()


class RadioInput(Input):
    def __init__(self, options: CaptureOptions) -> None:
        radio, settings = open_radio(options)
        self._duration_s = options.duration_s or float("inf")
        self._gate = blocks.head(gr.sizeof_gr_complex, 2**63)
        super().__init__([radio, self._gate], settings)
        self._ended = self._stalled = False
        self._samples, self._changed_s = -1, 0.0

    def start_time_s(self) -> float:
        return time.time()

    def end(self) -> None:
        self._ended = True
        self._gate.set_length(0)

    def fault(self) -> Exception | None:
        if self._stalled:
            return RffiError(f"no samples came from the radio for {RADIO_SILENCE_LIMIT_S:g} s")
        if not self._ended:
            return RffiError("the radio's stream broke off; see its driver's messages above")
        return None

    def time_is_up(self, counters: dict[str, int]) -> bool:
        air_samples = counters["samples"] + counters["dropped_samples"]
        return air_samples / SAMPLE_RATE_HZ >= self._duration_s

    def has_stalled(self, counters: dict[str, int]) -> bool:
        if counters["samples"] != self._samples:
            self._samples, self._changed_s = counters["samples"], time.monotonic()
        self._stalled |= time.monotonic() - self._changed_s > RADIO_SILENCE_LIMIT_S
        return self._stalled
