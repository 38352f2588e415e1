"""A radio as an input."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gnuradio import gr
from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.radios.soapy import open_soapy
from gnuradio.rffi.inputs.radios.tuning_plan import Radio, TuningPlan
from gnuradio.rffi.inputs.radios.usrp import open_usrp
from gnuradio.rffi.inputs.radios.wall_clock import WallClock
from gnuradio.rffi.resampling import check_rate, resampling_ratio
from rffi.channels import CHANNEL_FREQUENCIES_HZ
from rffi.errors import RffiError

DEFAULT_CHANNEL = 6
SILENCE_LIMIT_S = 10.0
_TUNING_TOLERANCE_HZ = 1e3


class RadioInput(Input):
    is_live = True

    def __init__(self, options: InputOptions) -> None:
        from gnuradio import blocks  # Slow to import, and of no use to a recording.

        name = f"--uhd {options.uhd!r}" if options.soapy is None else f"--soapy {options.soapy!r}"
        default_hz = options.center_frequency_hz or CHANNEL_FREQUENCIES_HZ[DEFAULT_CHANNEL]
        plan = TuningPlan(replace(options, frequencies_hz=options.frequencies_hz or [default_hz]))
        check_rate(plan.rate_hz, options.bandwidth_hz, name)
        radio = _open(plan, name)
        clock = [] if options.soapy is None else [WallClock(radio.settings["sample_rate_hz"])]
        self._gate = blocks.head(gr.sizeof_gr_complex, 2**63)
        center_hz = plan.center_hz + radio.stream_offset_hz
        chain = [radio.source, *clock, self._gate]
        super().__init__(name, chain, radio.settings, [center_hz], plan.options)
        self.receiver_name = self.receiver_name or radio.serial
        self.start_time_s = time.time()
        self._duration_s = options.duration_s or float("inf")
        self._ended = self._stalled = False
        self._samples, self._changed_s = -1, 0.0

    def end(self) -> None:
        self._ended = True
        self._gate.set_length(0)

    def fault(self) -> Exception | None:
        if self._stalled:
            return RffiError(f"no samples came from the radio for {SILENCE_LIMIT_S:g} s")
        if not self._ended:
            return RffiError("the radio's stream broke off; see its driver's messages above")
        return None

    def shares(self) -> dict[float, float]:
        return dict.fromkeys(self.frequencies_hz, 1.0)

    def time_is_up(self, counters: Counters) -> bool:
        air_samples = counters["samples"] + counters["dropped_samples"]
        return air_samples / self.bandwidth_hz >= self._duration_s

    def has_stalled(self, counters: Counters) -> bool:
        if counters["samples"] != self._samples:
            self._samples, self._changed_s = counters["samples"], time.monotonic()
        self._stalled |= time.monotonic() - self._changed_s > SILENCE_LIMIT_S
        return self._stalled


def _open(plan: TuningPlan, name: str) -> Radio:
    options = plan.options
    with _driver_errors(name):
        if options.soapy is None:
            radio = open_usrp(options.uhd or "", plan)
        else:
            radio = open_soapy(options.soapy, plan)
        rate_hz, frequency_hz = radio.settings["sample_rate_hz"], radio.settings["frequency_hz"]
        if not rate_hz or resampling_ratio(rate_hz, plan.rate_hz) != 1:
            raise ValueError(
                f"the radio granted a sample rate of {rate_hz / 1e6:.8g} MS/s, not "
                f"{plan.rate_hz / 1e6:g}; give --sample-rate one that it has, of "
                f"{plan.filter_hz(0) / 1e6:g}e6 or more"
            )
        if abs(frequency_hz - plan.center_hz) > _TUNING_TOLERANCE_HZ:
            raise ValueError(
                f"the radio tuned to {frequency_hz / 1e6:.8g} MHz, not {plan.center_hz / 1e6:g}"
            )
        # Drivers set up their streams here. Within a flowgraph, one that throws hangs its start.
        radio.source.start()
        radio.source.stop()
    return radio


@contextmanager
def _driver_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise RffiError(f"{name}: this GNU Radio lacks the driver's module ({error})") from None
    except (RuntimeError, ValueError, LookupError) as error:
        reason = " ".join(str(error).split())
        if "No devices found" in reason or "no match" in reason:
            reason = (
                "no device found; check its cable, its driver and firmware, your access to USB, "
                "and that no other program is using it"
            )
        raise RffiError(f"{name}: {reason}") from None
