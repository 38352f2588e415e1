"""What recordings and radios have in common: a source, and a stream for each wanted channel."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from gnuradio.rffi.rffi_python import was_cut_off

from gnuradio import gr
from gnuradio.rffi.guarded_block import GuardedBlock
from gnuradio.rffi.inputs.buffers import buffer_samples
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.wide_band import WideBand, whole_input, widest_channel
from gnuradio.rffi.resampling import resampling_ratio
from gnuradio.rffi.tuner import check_band, tuner
from rffi.preamble import SAMPLE_RATE_HZ

Counters = dict[str, int]


class Channel(NamedTuple):
    frequency_hz: float
    """At the start; 0 where unknown."""
    stream: gr.basic_block
    """Puts out one sample for each Hz of the bandwidth: 20 MS/s, unless the channel is narrow."""
    wide_stream: gr.basic_block | None = None
    """The band around it, if the input holds a wider channel."""
    wide_rate_hz: float = 0.0
    wide_offset_hz: float = 0.0


class Input(ABC):
    is_live: bool
    """It cannot wait for a slow reader."""
    start_time_s: float
    """Of the first sample, until an `rx_time` tag says otherwise."""
    turns = 1
    """How many tunings a radio visits in turn. With 1, it hears all its channels at once."""

    def __init__(
        self,
        name: str,
        chain: list[gr.basic_block],
        settings: dict[str, Any],
        centers_hz: list[float],
        options: InputOptions,
    ) -> None:
        """`chain` puts out the samples, tuned to each of `centers_hz` in turn; 0 is unknown."""
        self.name = name
        self.unread: list[str] = []
        """The parts of it that are passed over, in words for the user."""
        self.receiver_name = options.receiver or ""
        self.rate_hz: float = settings["sample_rate_hz"]
        self.bandwidth_hz = options.bandwidth_hz
        self.index_rate_hz = self.rate_hz * SAMPLE_RATE_HZ / self.bandwidth_hz
        """The `input_rate_hz` with which a sink counts `sample_index` in this input's samples."""
        self._chain = chain
        self._resampled = resampling_ratio(self.rate_hz, self.bandwidth_hz) != 1
        self._wide_tuners: dict[WideBand, gr.basic_block] = {}
        self.channels = [
            self._channel(frequency_hz, centers_hz, options.swap_iq)
            for frequency_hz in options.frequencies_hz or [0.0]
        ]
        self.frequencies_hz = options.frequencies_hz or centers_hz
        """Every channel that is listened to, at one time or another."""
        self.settings = settings | {
            "resampled_to_hz": self.bandwidth_hz if self._resampled else None,
            "channels_hz": list(options.frequencies_hz),
            "channel_bandwidth_hz": self.bandwidth_hz,
            "swap_iq": options.swap_iq,
        }
        """What a capture's record says of the input."""

    def connect(self, graph: gr.top_block) -> None:
        """Wires up everything as far as the channels' streams."""
        tuners = self._tuners()
        for block in self._chain if tuners else self._chain[:-1]:  # A receiver sizes its own.
            block.set_min_output_buffer(0, buffer_samples(self.rate_hz))
        if len(self._chain) > 1:
            graph.connect(*self._chain)
        for block in tuners:
            graph.connect(self._chain[-1], block)

    def begin(self) -> None:  # noqa: B027
        """The flowgraph has started."""

    @abstractmethod
    def end(self) -> None:
        """Put out no more samples, so that the flowgraph drains."""

    @abstractmethod
    def fault(self) -> Exception | None:
        """What was wrong with the input, once the flowgraph has drained."""

    @abstractmethod
    def shares(self) -> dict[float, float]:
        """For each of `frequencies_hz`, the share of the time so far in which it was heard."""

    def losses(self, time_jumps: int) -> Counters:
        """The counters that say what the jumps in its time were. A recording's are gaps."""
        return {"gaps": time_jumps, "overflows": 0, "dropped_samples": 0}

    def digest(self) -> bytes:
        """Of its samples, where they can be read ahead."""
        return b""

    def is_cut_off(self) -> bool:
        """The thread of one of its own blocks has ended before the stream."""
        guarded = [block for block in self._chain if isinstance(block, GuardedBlock)]
        return any(block.is_cut_off for block in guarded) or any(map(was_cut_off, self._tuners()))

    def time_is_up(self, counters: Counters) -> bool:
        """By the receivers' counters. A recording ends by itself, at the exact sample."""
        return False

    def has_stalled(self, counters: Counters) -> bool:
        """By the receivers' counters. A pipe may pause for as long as it likes."""
        return False

    def diagnose(self, counters: Counters) -> str | None:
        """After a run: why it missed frames that other options decode, and which those are."""
        return None

    def _tuners(self) -> list[gr.basic_block]:
        narrow = [c.stream for c in self.channels if c.stream is not self._chain[-1]]
        return [*narrow, *self._wide_tuners.values()]

    def _channel(self, frequency_hz: float, centers_hz: list[float], swap_iq: bool) -> Channel:
        is_shifted = frequency_hz and set(centers_hz) != {frequency_hz}
        if not (is_shifted or self._resampled or swap_iq):
            return Channel(centers_hz[0], self._chain[-1])
        if is_shifted:
            check_band(frequency_hz, centers_hz, self.rate_hz, self.bandwidth_hz, self.name)
        # A recording may begin elsewhere, and tags say where it is tuned.
        center_hz = min(centers_hz, key=lambda hz: abs(hz - frequency_hz) if frequency_hz else 0)
        stream = tuner(self.rate_hz, center_hz, frequency_hz, self.bandwidth_hz, swap_iq)
        channel = Channel(frequency_hz or centers_hz[0], stream)
        is_fixed = frequency_hz or len(set(centers_hz)) == 1
        if is_fixed and self.bandwidth_hz == SAMPLE_RATE_HZ:
            return self._widened(channel, centers_hz, swap_iq)
        return channel

    def _widened(self, channel: Channel, centers_hz: list[float], swap_iq: bool) -> Channel:
        is_plain = len(set(centers_hz)) == 1 and not swap_iq
        if is_plain and (band := whole_input(self.rate_hz, centers_hz[0])):
            stream = self._chain[-1]
        elif band := widest_channel(channel.frequency_hz, self.rate_hz, centers_hz):
            if band not in self._wide_tuners:
                self._wide_tuners[band] = tuner(
                    self.rate_hz, band.input_center_hz, band.center_hz, band.rate_hz, swap_iq
                )
            stream = self._wide_tuners[band]
        else:
            return channel
        return channel._replace(
            wide_stream=stream,
            wide_rate_hz=band.rate_hz,
            wide_offset_hz=band.center_hz - channel.frequency_hz,
        )
