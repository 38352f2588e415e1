"""What runs in a `Driver`'s process: open the radio, and send its samples until told no more."""

import itertools
import random
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from gnuradio import gr
from gnuradio.rffi.inputs.buffers import buffer_samples
from gnuradio.rffi.inputs.radios.driver import CLOSING_LIMIT_S
from gnuradio.rffi.inputs.radios.sender import Sender
from gnuradio.rffi.inputs.radios.soapy import open_soapy
from gnuradio.rffi.inputs.radios.tuning_plan import Radio, RateRefused, TuningPlan
from gnuradio.rffi.inputs.radios.usrp import open_usrp
from gnuradio.rffi.resampling import resampling_ratio
from rffi.child_process import ignore_stop_signals
from rffi.errors import RffiError

BEACON_INTERVAL_S = 0.1024
VISIT_INTERVALS = (5, 9)
SETTLING_S = 0.01
"""Dropped at the start of a visit, while the LO and the radio's DC and IQ correction settle."""
_TUNING_TOLERANCE_HZ = 1e3


def main() -> None:
    ignore_stop_signals()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A pulled cable is not worth a core dump.
    orders, stream = (Connection(int(descriptor)) for descriptor in sys.argv[1:])
    plans: list[TuningPlan] = orders.recv()
    with suppress(EOFError, BrokenPipeError):
        try:
            with _driver_errors(plans[0].name):
                radio = _open(plans)
        except RffiError as error:
            stream.send(error)
            return
        stream.send(radio.granted)
        orders.recv()
        try:
            with _driver_errors(plans[0].name):
                _listen(radio, plans, stream.fileno(), _end_of(orders))
        except RffiError as error:
            sys.exit(str(error))


def visit_s() -> float:
    """Even over whole beacon intervals, so that a visit begins at any phase of a beacon alike.

    Nor can an attacker work out when the radio will be elsewhere.
    """
    return BEACON_INTERVAL_S * random.SystemRandom().uniform(*VISIT_INTERVALS)


def _open(plans: list[TuningPlan]) -> Radio:
    plan = plans[0]
    radio = open_usrp(plan) if plan.options.soapy is None else open_soapy(plan)
    rate_hz = radio.granted.settings["sample_rate_hz"]
    if not rate_hz or resampling_ratio(rate_hz, plan.rate_hz) != 1:
        raise RateRefused(
            f"the radio granted a sample rate of {rate_hz / 1e6:.8g} MS/s, not "
            f"{plan.rate_hz / 1e6:g}; give --sample-rate one that it has, of "
            f"{plan.filter_hz(0) / 1e6:g}e6 or more"
        )
    for each in reversed(plans):  # A channel out of reach is an error now, not at its turn.
        _tune(radio, each)
    # Drivers set up their streams here. Within a flowgraph, one that throws hangs its start.
    radio.source.start()
    radio.source.stop()
    return radio


def _tune(radio: Radio, plan: TuningPlan) -> None:
    tuned_hz = radio.tune(plan.center_hz)
    if abs(tuned_hz - plan.center_hz) > _TUNING_TOLERANCE_HZ:
        raise ValueError(
            f"the radio tuned to {tuned_hz / 1e6:.8g} MHz, not {plan.center_hz / 1e6:g}"
        )


def _listen(
    radio: Radio, plans: list[TuningPlan], descriptor: int, ending: threading.Event
) -> None:
    """The stream stops for each retune, so no buffer holds samples of the channel before."""
    graph, sender = gr.top_block(), Sender(descriptor, radio)
    radio.source.set_min_output_buffer(0, buffer_samples(plans[0].rate_hz))
    graph.connect(radio.source, sender)
    takes_turns = len(plans) > 1
    for plan, next_plan in itertools.pairwise(itertools.cycle(plans)):
        sender.expect(plan.center_hz, SETTLING_S if takes_turns else 0.0)
        radio.source.stop()  # Again, for UHD: this drops the packets that were under way.
        radio.source.set_max_output_buffer(0, -1)  # The last start's would overrule the minimum.
        graph.start()
        ending.wait(visit_s() if takes_turns else None)
        graph.stop()
        graph.wait()
        if ending.is_set():
            return
        _tune(radio, next_plan)


def _end_of(orders: Connection) -> threading.Event:
    """Set when the other side closes its end, or is killed."""
    ending = threading.Event()

    def wait() -> None:
        orders.poll(None)
        signal.alarm(CLOSING_LIMIT_S)  # If the driver hangs, nobody may be left to kill it.
        ending.set()

    threading.Thread(target=wait, daemon=True).start()
    return ending


@contextmanager
def _driver_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise RffiError(f"{name}: this GNU Radio lacks the driver's module ({error})") from None
    except RateRefused as error:
        raise RateRefused(f"{name}: {error}") from None
    except (RuntimeError, ValueError, LookupError) as error:
        reason = " ".join(str(error).split())
        if "No devices found" in reason or "no match" in reason:
            reason = (
                "no device found; check its cable, its driver and firmware, your access to USB, "
                "and that no other program is using it"
            )
        raise RffiError(f"{name}: {reason}") from None
