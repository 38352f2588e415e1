"""Opening a radio with settings fit for fingerprinting, and reading back what it granted."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gnuradio import gr
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.resampling import check_rate
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

DEFAULT_FREQUENCY_HZ = 2437e6
"""Channel 6."""
CHANNEL_WIDTH_HZ = 20e6
LO_OFFSET_HZ = 10.5e6
"""Puts the receiver's own DC and image outside the channel, away from the transmitter's."""
_OUTERMOST_SUBCARRIER_HZ = 8.3e6
_B200_HIGHEST_CLOCK_HZ = 61.44e6
_B200_RECEIVE_FRAMES = 512
"""52 ms of USB buffers at 20 MS/s, where UHD's default holds 1.6 ms."""
_SAMPLES_A_CALL = 1 << 17
_TUNING_TOLERANCE_HZ = 1e3
_KEYS_THAT_CHOOSE_A_USRP = ("type", "addr", "mgmt_addr", "resource")

Settings = dict[str, Any]


def open_radio(options: CaptureOptions) -> tuple[gr.basic_block, Settings]:
    """The source block, and its settings as the radio reports them."""
    name = f"--uhd {options.uhd!r}" if options.soapy is None else f"--soapy {options.soapy!r}"
    rate_hz = options.sample_rate_hz or SAMPLE_RATE_HZ
    frequency_hz = options.frequency_hz or DEFAULT_FREQUENCY_HZ
    check_rate(rate_hz, name)
    with _driver_errors(name):
        opener = _open_usrp if options.soapy is None else _open_soapy
        source, settings = opener(options, rate_hz, frequency_hz)
    if not math.isclose(settings["sample_rate_hz"], rate_hz, rel_tol=1e-7):
        raise RffiError(
            f"{name}: the radio granted a sample rate of {settings['sample_rate_hz'] / 1e6:.8g} "
            f"MS/s, not {rate_hz / 1e6:g}; give --sample-rate a rate that it has, 20e6 or above"
        )
    if abs(settings["frequency_hz"] - frequency_hz) > _TUNING_TOLERANCE_HZ:
        raise RffiError(
            f"{name}: the radio tuned to {settings['frequency_hz'] / 1e6:.8g} MHz, "
            f"not {frequency_hz / 1e6:g}"
        )
    return source, settings


def uhd_arguments(text: str, rate_hz: float) -> dict[str, str]:
    """The user's device arguments, with our defaults where they give none."""
    arguments = _stay_off_the_network(_split(text))
    if arguments.get("type") == "b200":
        clock_hz = 2 * rate_hz if 2 * rate_hz <= _B200_HIGHEST_CLOCK_HZ else rate_hz
        arguments.setdefault("master_clock_rate", f"{clock_hz:.0f}")
        arguments.setdefault("num_recv_frames", str(_B200_RECEIVE_FRAMES))
    return arguments


def soapy_arguments(text: str) -> dict[str, str]:
    arguments = _split(text)
    if not arguments.get("driver"):
        raise ValueError("name the driver, as in driver=hackrf, or every driver would search")
    return _stay_off_the_network(arguments) if arguments["driver"] == "uhd" else arguments


def _stay_off_the_network(arguments: dict[str, str]) -> dict[str, str]:
    """Given neither a type nor an address, UHD would broadcast on every interface."""
    chosen = {key for key, value in arguments.items() if value}
    return (
        arguments
        if chosen.intersection(_KEYS_THAT_CHOOSE_A_USRP)
        else {**arguments, "type": "b200"}
    )


def _open_usrp(
    options: CaptureOptions, rate_hz: float, frequency_hz: float
) -> tuple[gr.basic_block, Settings]:
    from gnuradio import uhd

    arguments = uhd_arguments(options.uhd or "", rate_hz)
    usrp = uhd.usrp_source(_join(arguments), uhd.stream_args(cpu_format="fc32", channels=[0]))
    usrp.set_samp_rate(rate_hz)
    lo_offset_hz = options.lo_offset_hz
    if lo_offset_hz is None:
        fits = usrp.get_clock_rate(0) / 2 > LO_OFFSET_HZ + _OUTERMOST_SUBCARRIER_HZ
        lo_offset_hz = LO_OFFSET_HZ if fits else 0.0
    tuned = usrp.set_center_freq(uhd.tune_request(frequency_hz, lo_offset_hz), 0)
    usrp.set_bandwidth(CHANNEL_WIDTH_HZ + 2 * abs(lo_offset_hz), 0)
    switches = {}
    if arguments.get("type") == "b200":  # UHD cannot read these back, and other models lack some.
        usrp.set_rx_agc(False, 0)
        usrp.set_auto_dc_offset(True, 0)
        usrp.set_auto_iq_balance(True, 0)
        switches = {"agc": False, "auto_dc_offset": True, "auto_iq_balance": True}
    gains = usrp.get_gain_range(0)
    usrp.set_gain(_choose_gain(options.gain_db, gains.start(), gains.stop()), 0)
    if options.antenna:
        usrp.set_antenna(_check_antenna(options.antenna, usrp.get_antennas(0)), 0)
    usrp.set_time_now(uhd.time_spec(time.time()), uhd.ALL_MBOARDS)
    usrp.set_recv_timeout(0.1, False)  # Many packets a call: each call wakes the whole flowgraph.
    usrp.set_max_noutput_items(_SAMPLES_A_CALL)
    return usrp, {
        "kind": "uhd",
        "arguments": _join(arguments),
        "device": dict(usrp.get_usrp_info(0)),
        "sample_rate_hz": usrp.get_samp_rate(),
        "frequency_hz": usrp.get_center_freq(0),
        "lo_offset_hz": tuned.actual_rf_freq - usrp.get_center_freq(0),
        "master_clock_rate_hz": usrp.get_clock_rate(0),
        "clock_source": usrp.get_clock_source(0),
        "bandwidth_hz": usrp.get_bandwidth(0),
        "gain_db": usrp.get_gain(0),
        "antenna": usrp.get_antenna(0),
        **switches,
    }


def _open_soapy(
    options: CaptureOptions, rate_hz: float, frequency_hz: float
) -> tuple[gr.basic_block, Settings]:
    from gnuradio import soapy

    arguments = _join(soapy_arguments(options.soapy or ""))
    radio = soapy.source(arguments, "fc32", 1, "", "", [""], [""])
    radio.set_sample_rate(0, rate_hz)
    radio.set_frequency(0, frequency_hz)
    # The narrowest analog filter that passes the whole channel.
    filters = [r for r in radio.get_bandwidth_range(0) if r.maximum() >= CHANNEL_WIDTH_HZ]
    if filters:
        radio.set_bandwidth(0, min(max(r.minimum(), CHANNEL_WIDTH_HZ) for r in filters))
    if radio.has_gain_mode(0):
        radio.set_gain_mode(0, False)
    gains = radio.get_gain_range(0)
    radio.set_gain(0, _choose_gain(options.gain_db, gains.minimum(), gains.maximum()))
    if options.antenna:
        radio.set_antenna(0, _check_antenna(options.antenna, radio.list_antennas(0)))
    return radio, {
        "kind": "soapy",
        "arguments": arguments,
        "device": dict(radio.get_channel_info(0)),
        "sample_rate_hz": radio.get_sample_rate(0),
        "frequency_hz": radio.get_frequency(0),
        "bandwidth_hz": radio.get_bandwidth(0),
        "gain_db": radio.get_gain(0),
        "antenna": radio.get_antenna(0),
        "agc": radio.has_gain_mode(0) and radio.get_gain_mode(0),
        "auto_dc_offset": radio.has_dc_offset_mode(0) and radio.get_dc_offset_mode(0),
    }


def _choose_gain(wanted_db: float | None, lowest_db: float, highest_db: float) -> float:
    if wanted_db is None:
        return round((lowest_db + highest_db) / 2)
    if not lowest_db <= wanted_db <= highest_db:
        raise ValueError(f"--gain {wanted_db:g} is outside {lowest_db:g} to {highest_db:g} dB")
    return wanted_db


def _check_antenna(wanted: str, antennas: list[str]) -> str:
    if wanted not in antennas:
        raise ValueError(f"--antenna {wanted} is not one of {', '.join(antennas)}")
    return wanted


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


def _split(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(",") if pair.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _join(arguments: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in arguments.items())
