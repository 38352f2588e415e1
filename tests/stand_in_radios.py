"""Radios with no hardware and no network behind them, to stand in for gr-uhd's and gr-soapy's.

They behave as the drivers' sources say, and like the drivers they run in a process of their own.
As a program, `RECORDING BUFFER_S OPTION...` is `rffi_capture OPTION...` with a stand-in USRP.
"""

import os
import pickle
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pmt

from gnuradio import gr
from gnuradio.rffi.inputs.radios import driver, driver_process, wall_clock

SILENCE = np.zeros(1 << 20, np.complex64)
RETUNING_S = 0.02
_NOT_PICKLED = ("set_time_now", "set_center_freq")


class PacedSource(gr.sync_block):
    """Loops `samples` at the pace of the air. A dictionary gives them by the true centre.

    Like a USRP, it tags `rx_time` at each start and after each overflow, which leaves no gap in the
    offsets. It overflows as `gaps` says ({first sample lost: how many}), and also whenever the
    flowgraph falls more than `buffer_s` behind. A retune does not reach a stream that is running,
    as if its buffers were endless.

    After `last_sample` it sends nothing, and is unplugged in the way that `unplugged` lists:
    "work", "stop" and "release" throw there, and "hang" never stops.
    """

    def __init__(
        self,
        samples,
        *,
        gaps=(),
        buffer_s=np.inf,
        last_sample=np.inf,
        unplugged=(),
        good_starts=np.inf,
        tagged=True,
        granted_rate_hz=None,
    ):
        self.recipe = {k: v for k, v in locals().items() if k not in ("self", "__class__")}
        super().__init__("stand_in_radio", None, [np.complex64])
        vars(self).update(self.recipe, gaps=dict(gaps))
        self.rate_hz, self.epoch_s, self.center_hz, self.position = 20e6, 0.0, 0.0, 0
        self.calls, self.parts = {}, {"gain": {}, "frequency": {}}
        self.report = lambda: None
        self._started_s = None

    def start(self):
        self.good_starts -= 1
        if self.good_starts < 0:
            raise RuntimeError("no buffer")
        is_by_centre = isinstance(self.samples, dict)
        self._air = self.samples.get(self.center_hz, SILENCE) if is_by_centre else self.samples
        self._needs_tag = True
        self.report()
        return True

    def stop(self):
        """The scheduler calls this from a C++ destructor, so a throw aborts the process."""
        if self._fails_in("hang"):
            time.sleep(3600)
        if self._fails_in("stop"):
            raise RuntimeError("LIBUSB_ERROR_NO_DEVICE")
        return True

    def __del__(self):
        if self._fails_in("release"):
            os.abort()

    def _fails_in(self, place):
        return place in self.unplugged and self.position >= self.last_sample

    def work(self, inputs, outputs):
        was_stopped = self._needs_tag and self._started_s is not None
        self._started_s = self._started_s or time.monotonic()
        if self._fails_in("work"):
            raise RuntimeError("LIBUSB_TRANSFER_NO_DEVICE")
        if self.position >= self.last_sample:
            time.sleep(0.01)
            return 0
        lag_s = time.monotonic() - self._started_s - self.position / self.rate_hz
        is_late = was_stopped or lag_s > self.buffer_s
        lost = max(0, int(lag_s * self.rate_hz)) if is_late else self.gaps.get(self.position, 0)
        self.position += lost
        if self.tagged and (self._needs_tag or lost):
            whole_s, fraction_s = divmod(self.epoch_s % 1 + self.position / self.rate_hz, 1)
            seconds = pmt.from_uint64(int(self.epoch_s) + int(whole_s))
            stamp = pmt.make_tuple(seconds, pmt.from_double(fraction_s))
            self.add_item_tag(0, self.nitems_written(0), pmt.intern("rx_time"), stamp)
        self._needs_tag = False
        first = self.position % len(self._air)
        stops = [stop - self.position for stop in (*self.gaps, self.last_sample)]
        limits = len(outputs[0]), len(self._air) - first, *(n for n in stops if n > 0)
        count = min(1 << 17, *limits)
        outputs[0][:count] = self._air[first : first + count]
        self.position += count
        time.sleep(max(0.0, self._started_s + self.position / self.rate_hz - time.monotonic()))
        return count

    def retune(self, center_hz):
        time.sleep(RETUNING_S)
        self.center_hz = center_hz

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


def _pairs(arguments):
    return dict(pair.split("=") for pair in arguments.split(","))


def _b210_clock_hz(given):
    """Left to itself, a B210 at 20 MS/s runs at 20 MHz."""
    if (clock_hz := float(given.get("master_clock_rate", 20e6))) > 61.44e6:
        raise RuntimeError("current master clock rate exceeds maximum possible master clock rate")
    return clock_hz


def usrp(source, arguments, real_class):
    """`source` as a B210."""
    from gnuradio import uhd

    calls, clock_hz = source.calls, _b210_clock_hz(_pairs(arguments))

    def tune(request, channel):
        result = uhd.tune_result()
        result.actual_rf_freq = request.rf_freq
        source.retune(min(request.target_freq, 6e9))
        return result

    return source.imitate(
        real_class,
        {
            **dict.fromkeys(["set_bandwidth", "set_gain", "set_antenna", "set_recv_timeout"]),
            **dict.fromkeys(["set_rx_agc", "set_auto_dc_offset", "set_auto_iq_balance"]),
            "set_samp_rate": lambda hz: setattr(source, "rate_hz", source.granted_rate_hz or hz),
            "get_samp_rate": lambda: source.rate_hz,
            "set_time_now": lambda now, board: setattr(source, "epoch_s", now.get_real_secs()),
            "set_center_freq": tune,
            "get_center_freq": lambda _: source.center_hz,
            "get_clock_rate": clock_hz,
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


def soapy_radio(source, arguments, real_class):
    """`source.parts` holds the value of each gain stage and each part of the frequency."""
    given, calls, parts = _pairs(arguments), source.calls, source.parts["frequency"]
    name, gains = given["driver"], source.parts["gain"]

    def set_sample_rate(_, hz):
        if hz > (20e6 if name == "hackrf" else 61.44e6):
            raise ValueError(f"source: Unsupported sample rate ({hz:f}).")
        source.rate_hz = hz

    def set_gain(_, *stage_and_db):
        gains.update([("all", *stage_and_db)[-2:]])

    def set_frequency(_, *part_and_hz):
        if len(part_and_hz) == 1:
            parts.clear()
        parts.update([("RF", *part_and_hz)[-2:]])
        # SoapyUHD sets UHD's `dsp_freq`, which counts downwards from the LO.
        source.retune(parts["RF"] + (-1 if name == "uhd" else 1) * parts.get("BB", 0))

    def get_frequency(_, part=None):
        # LimeSuite's overall frequency knows only of an offset that it chose itself.
        return parts.get(part, 0) if part else parts["RF"] if name == "lime" else source.center_hz

    def with_nco(clock_hz):
        return {
            "list_frequencies": ["RF", "BB"],
            "get_frequency_range": [span(-clock_hz / 2, clock_hz / 2)],
        }

    peculiarities = {
        "hackrf": {
            "get_bandwidth_range": [span(hz) for hz in (15e6, 20e6, 24e6, 28e6)],
            "get_gain_range": span(0.0, 116.0),
        },
        "lime": {"list_antennas": ["NONE", "LNAH", "LNAL", "LNAW"], **with_nco(80e6)},
        "plutosdr": {"get_bandwidth_range": [span(1e6 * mhz) for mhz in range(1, 11)]},
        "uhd": with_nco(_b210_clock_hz(given)),
    }
    return source.imitate(
        real_class,
        {
            **dict.fromkeys(["set_bandwidth", "set_gain_mode", "set_antenna"]),
            "set_gain": set_gain,
            "get_gain": lambda _: sum(gains.values()),
            "set_frequency": set_frequency,
            "get_frequency": get_frequency,
            "set_sample_rate": set_sample_rate,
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
            **peculiarities.get(name, {}),
        },
    )


class Port:
    """Where stand-ins are plugged in. It has the `calls`, `parts`, `epoch_s` and `pid` of the one
    that started last."""

    def __init__(self, sources):
        self._folder = tempfile.TemporaryDirectory()
        for number, source in enumerate(sources):
            recipe = source and source.recipe
            Path(self._folder.name, f"{number:03}.radio").write_bytes(pickle.dumps(recipe))
        self.program = f"import stand_in_radios; stand_in_radios.serve({self._folder.name!r})"

    def __getattr__(self, name):
        return pickle.loads(Path(self._folder.name, "report").read_bytes())[name]


def plug_in(patch, *sources):
    """Each opening finds the next of `sources`, and then always the last. None is no device."""
    port = Port(sources)
    patch.setattr(driver, "PROGRAM", port.program)
    patch.setattr(driver, "port", port, raising=False)  # Its folder must last as long.
    return port


def serve(folder):
    """The driver's process, in which every driver opens the stand-in and nothing searches."""
    from gnuradio import soapy, uhd

    path, *later = sorted(Path(folder).glob("*.radio"))
    recipe = pickle.loads(path.read_bytes())
    if later:
        path.unlink()

    def report(calls, parts, epoch_s):
        plain = {name: given for name, given in calls.items() if name not in _NOT_PICKLED}
        facts = {"calls": plain, "parts": parts, "epoch_s": epoch_s, "pid": os.getpid()}
        Path(folder, "draft").write_bytes(pickle.dumps(facts))
        Path(folder, "draft").replace(Path(folder, "report"))

    def opener(imitate, real_class):
        def open_radio(arguments, *_):
            if not recipe:
                raise RuntimeError("LookupError: KeyError: No devices found")
            source = PacedSource(**recipe)
            source.report = lambda: report(source.calls, source.parts, source.epoch_s)
            return imitate(source, arguments, real_class)

        return open_radio

    found = SimpleNamespace(enumerate=lambda arguments: [{**arguments, "serial": "SOAPY1"}])
    sys.modules["SoapySDR"] = SimpleNamespace(Device=found)
    soapy.source = opener(soapy_radio, soapy.source)
    uhd.usrp_source = opener(usrp, uhd.usrp_source)
    wall_clock.WINDOW_S = 0.15  # To keep tests short.
    driver_process.VISIT_INTERVALS = (1, 2)
    driver_process.main()


if __name__ == "__main__":
    from gnuradio.rffi.cli.capture import main

    port = Port([PacedSource(np.fromfile(sys.argv[1], np.complex64), buffer_s=float(sys.argv[2]))])
    driver.PROGRAM = port.program
    main(sys.argv[3:])
