"""A radio as an input."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from gnuradio.rffi.rffi_python import radio_pipe

from gnuradio.rffi.inputs.base import Counters, Input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.radios.driver import Driver
from gnuradio.rffi.inputs.radios.tuning_plan import RateRefused, TuningPlan
from gnuradio.rffi.resampling import check_rate
from rffi.channels import CHANNEL_FREQUENCIES_HZ
from rffi.errors import RffiError

DEFAULT_CHANNEL = 6
SILENCE_LIMIT_S = 10.0


class RadioInput(Input):
    is_live = True

    def __init__(self, options: InputOptions) -> None:
        default_hz = options.center_frequency_hz or CHANNEL_FREQUENCIES_HZ[DEFAULT_CHANNEL]
        options = replace(options, frequencies_hz=options.frequencies_hz or [default_hz])
        plans, self._driver = _open(TuningPlan(options))
        settings, serial, offset_hz = self._driver.granted
        self._pipe = radio_pipe(self._driver.stream.fileno(), settings["sample_rate_hz"])
        self._driver.stream.close()
        self.turns = len(plans)
        chain = [self._pipe]
        if offset_hz:
            from gnuradio import blocks  # Slow to import, and seldom needed.

            chain.append(blocks.rotator_cc(math.tau * offset_hz / settings["sample_rate_hz"]))
        if self.turns > 1:  # One receiver follows the radio from channel to channel.
            options = replace(options, frequencies_hz=())
        centers_hz = [plan.center_hz for plan in plans]
        super().__init__(plans[0].name, chain, settings, centers_hz, options)
        self.receiver_name = self.receiver_name or serial
        self.start_time_s = time.time()
        self._duration_s = options.duration_s or float("inf")
        self._ended = self._stalled = False
        self._samples, self._changed_s = -1, 0.0

    def begin(self) -> None:
        self._driver.start()

    def end(self) -> None:
        self._ended = True
        self._driver.close()

    def fault(self) -> Exception | None:
        self._driver.close()
        if self._stalled:
            return RffiError(f"no samples came from the radio for {SILENCE_LIMIT_S:g} s")
        if not self._ended:
            return RffiError("the radio's stream broke off; see its driver's messages above")
        return None

    def losses(self, time_jumps: int) -> Counters:
        """A retune is a jump in time too, but no overflow."""
        spent = self._pipe.spent()
        dropped_samples = round(spent.lost_s * self.bandwidth_hz)
        return {"overflows": spent.overflows, "dropped_samples": dropped_samples}

    def shares(self) -> dict[float, float]:
        spent = self._pipe.spent()
        heard_s, all_heard_s = spent.heard_s, sum(spent.heard_s.values())
        total_s = (all_heard_s + spent.retuning_s + spent.lost_s) or 1.0
        return {
            hz: (heard_s.get(hz, 0.0) if self.turns > 1 else all_heard_s) / total_s
            for hz in self.frequencies_hz
        }

    def time_is_up(self, counters: Counters) -> bool:
        air_samples = counters["samples"] + counters["dropped_samples"]
        return air_samples / self.bandwidth_hz >= self._duration_s

    def has_stalled(self, counters: Counters) -> bool:
        if counters["samples"] != self._samples:
            self._samples, self._changed_s = counters["samples"], time.monotonic()
        self._stalled |= time.monotonic() - self._changed_s > SILENCE_LIMIT_S
        return self._stalled


def _open(plan: TuningPlan) -> tuple[list[TuningPlan], Driver]:
    """For all the channels at once or else, where that is allowed, for each in turn."""
    if not plan.may_be_split:
        return [plan], _driver([plan])
    if plan.holds_its_channels:
        with suppress(RateRefused):
            return [plan], _driver([plan])
    return plan.split(), _driver(plan.split())


def _driver(plans: list[TuningPlan]) -> Driver:
    check_rate(plans[0].rate_hz, plans[0].options.bandwidth_hz, plans[0].name)
    return Driver(plans)
