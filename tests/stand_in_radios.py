"""Radios with no hardware and no network behind them, to stand in for gr-uhd's and gr-soapy's.

As a program, `RECORDING BUFFER_S OPTION...` is `rffi_capture OPTION...` with a stand-in USRP.
"""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pmt

from gnuradio import gr, soapy, uhd
from gnuradio.rffi.cli.capture import main

REAL_USRP, REAL_SOAPY = uhd.usrp_source, soapy.source


class PacedSource(gr.sync_block):
    """Loops `samples` at the pace of the air.

    Like a USRP, it tags `rx_time` at the start and after each overflow, which leaves no gap in the
    offsets. It overflows as `gaps` says ({first sample lost: how many}), and also whenever the
    flowgraph falls more than `buffer_s` behind. After `last_sample` it sends nothing.
    """

    def __init__(self, samples, *, gaps=(), buffer_s=np.inf, last_sample=np.inf, tagged=True):
        super().__init__("stand_in_radio", None, [np.complex64])
        self.samples, self.gaps, self.buffer_s = samples, dict(gaps), buffer_s
        self.last_sample, self.tagged = last_sample, tagged
        self.rate_hz, self.epoch_s, self.position = 20e6, 0.0, 0
        self.calls = {}
        self._started_s = None

    def work(self, inputs, outputs):
        needs_tag = self._started_s is None
        self._started_s = self._started_s or time.monotonic()
        if self.position >= self.last_sample:
            time.sleep(0.01)
            return 0
        lag_s = time.monotonic() - self._started_s - self.position / self.rate_hz
        lost = int(lag_s * self.rate_hz) if lag_s > self.buffer_s else self.gaps.get(self.position)
        self.position += lost or 0
        if self.tagged and (needs_tag or lost):
            whole_s, fraction_s = divmod(self.epoch_s % 1 + self.position / self.rate_hz, 1)
            seconds = pmt.from_uint64(int(self.epoch_s) + int(whole_s))
            stamp = pmt.make_tuple(seconds, pmt.from_double(fraction_s))
            self.add_item_tag(0, self.nitems_written(0), pmt.intern("rx_time"), stamp)
        first = self.position % len(self.samples)
        stops = [stop - self.position for stop in (*self.gaps, self.last_sample)]
        count = min(len(outputs[0]), len(self.samples) - first, *(n for n in stops if n > 0))
        outputs[0][:count] = self.samples[first : first + count]
        self.position += count
        time.sleep(max(0.0, self._started_s + self.position / self.rate_hz - time.monotonic()))
        return count

    def imitate(self, real_class, methods):
        """Take on the methods, each of which the installed class must have too."""
        for name, method in methods.items():
            signatures = getattr(real_class, name).__doc__

            def call(*arguments, name=name, method=method, signatures=signatures):
                assert _fits(name, signatures, arguments), f"{name}{arguments}: {signatures}"
                self.calls[name] = arguments
                return method(*arguments) if callable(method) else method

            setattr(self, name, call)
        return self


def _fits(name, signatures, arguments):
    """Whether any of pybind11's signatures in the docstring takes arguments of these types."""
    accepted = {"float": (float, int), "int": int, "bool": bool, "str": str}
    for line in signatures.splitlines():
        if f"{name}(self" in line:
            parameters = line.rpartition(") ->")[0].split(", ")[1:]
            kinds = [parameter.partition(": ")[2].partition(" = ")[0] for parameter in parameters]
            required = sum(" = " not in parameter for parameter in parameters)
            if required <= len(arguments) <= len(parameters) and all(
                isinstance(argument, accepted.get(kind, object))
                for argument, kind in zip(arguments, kinds, strict=False)
            ):
                return True
    return False


def usrp(source, arguments, *, granted_rate_hz=None):
    """`source` as a B210."""
    given = dict(pair.split("=") for pair in arguments.split(","))
    calls = source.calls

    def tune(request, channel):
        result = uhd.tune_result()
        result.actual_rf_freq = request.rf_freq
        return result

    source.arguments = given
    return source.imitate(
        REAL_USRP,
        {
            **dict.fromkeys(["set_bandwidth", "set_gain", "set_antenna", "set_recv_timeout"]),
            **dict.fromkeys(["set_rx_agc", "set_auto_dc_offset", "set_auto_iq_balance"]),
            "set_samp_rate": lambda hz: setattr(source, "rate_hz", granted_rate_hz or hz),
            "get_samp_rate": lambda: source.rate_hz,
            "set_time_now": lambda now, board: setattr(source, "epoch_s", now.get_real_secs()),
            "set_center_freq": tune,
            "get_center_freq": lambda _: min(calls["set_center_freq"][0].target_freq, 6e9),
            "get_clock_rate": float(given.get("master_clock_rate", 20e6)),
            "get_clock_source": "internal",
            "get_bandwidth": lambda _: calls["set_bandwidth"][0],
            "get_gain_range": uhd.meta_range(0.0, 76.0, 1.0),
            "get_gain": lambda _: round(calls["set_gain"][0]),
            "get_antennas": ["TX/RX", "RX2"],
            "get_antenna": lambda _: calls.get("set_antenna", ["RX2"])[0],
            "get_usrp_info": {"mboard_id": "B210", "mboard_serial": "STANDIN"},
        },
    )


def span(lowest, highest=None):
    return SimpleNamespace(minimum=lambda: lowest, maximum=lambda: highest or lowest)


SOAPY_DRIVERS = {
    "hackrf": {
        "get_bandwidth_range": [span(hz) for hz in (15e6, 20e6, 24e6, 28e6)],
        "get_gain_range": span(0.0, 116.0),
    },
    "lime": {
        "list_antennas": ["NONE", "LNAH", "LNAL", "LNAW"],
        "list_frequencies": ["RF", "BB"],
        "get_frequency_range": [span(-40e6, 40e6)],
    },
    "plutosdr": {"get_bandwidth_range": [span(1e6 * mhz) for mhz in range(1, 11)]},
}
"""Where each differs from a plain radio, by its driver's source."""


def soapy_radio(source, arguments):
    """`source.parts` holds the value of each gain stage and each part of the frequency."""
    calls, source.parts = source.calls, {"gain": {}, "frequency": {}}

    def setter(kind):
        def set_part(channel, *given):
            name, value = given if len(given) == 2 else ("all", *given)
            source.parts[kind][name] = value

        return set_part

    def getter(kind):
        return lambda _, name=None: source.parts[kind].get(name, sum(source.parts[kind].values()))

    source.arguments = dict(pair.split("=") for pair in arguments.split(","))
    return source.imitate(
        REAL_SOAPY,
        {
            **{f"set_{kind}": setter(kind) for kind in source.parts},
            **{f"get_{kind}": getter(kind) for kind in source.parts},
            **dict.fromkeys(["set_bandwidth", "set_gain_mode", "set_antenna"]),
            "set_sample_rate": lambda _, hz: setattr(source, "rate_hz", hz),
            "get_sample_rate": lambda _: source.rate_hz,
            "get_bandwidth": lambda _: calls["set_bandwidth"][1],
            "get_gain_mode": lambda _: calls["set_gain_mode"][1],
            "get_antenna": lambda _: calls.get("set_antenna", [0, "RX"])[1],
            "get_bandwidth_range": [span(1.5e6, 56e6)],
            "get_gain_range": span(0.0, 60.0),
            "has_gain_mode": True,
            "has_dc_offset_mode": False,
            "list_antennas": ["RX"],
            "list_frequencies": ["RF"],
            **SOAPY_DRIVERS.get(source.arguments["driver"], {}),
        },
    )


def plug_in(patch, source, granted_rate_hz=None):
    """Make every driver open `source`, and SoapySDR find it without a search."""
    found = SimpleNamespace(enumerate=lambda arguments: [{**arguments, "serial": "SOAPY1"}])
    patch.setitem(sys.modules, "SoapySDR", SimpleNamespace(Device=found))
    patch.setattr(soapy, "source", lambda text, *_: soapy_radio(source, text))
    patch.setattr(
        uhd, "usrp_source", lambda text, _: usrp(source, text, granted_rate_hz=granted_rate_hz)
    )
    return source


if __name__ == "__main__":
    looped = PacedSource(np.fromfile(sys.argv[1], np.complex64), buffer_s=float(sys.argv[2]))
    uhd.usrp_source = lambda arguments, stream_args: usrp(looped, arguments)
    main(sys.argv[3:])
