"""Opening a SoapySDR radio with settings that are safe, and reading back what it granted."""

import sys
from functools import partial
from typing import Any

from gnuradio.rffi.inputs.radios.arguments import join, soapy_arguments
from gnuradio.rffi.inputs.radios.tuning_plan import Granted, Radio, RateRefused, TuningPlan
from gnuradio.rffi.tuner import FLAT_SHARE

_HACKRF_LNA_DB, _HACKRF_VGA_DB = 40, 62
_LIME_HIGH_BAND_HZ = 1.5e9


def open_soapy(plan: TuningPlan) -> Radio:
    from gnuradio import soapy

    arguments = soapy_arguments(plan.options.soapy or "", plan.rate_hz)
    if arguments["driver"] == "plutosdr":
        print("Pluto's driver searches the local network, whatever its uri.", file=sys.stderr)
    device = _identify(arguments)
    radio = soapy.source(join(arguments), "fc32", 1, "", "", [""], [""])
    try:
        radio.set_sample_rate(0, plan.rate_hz)
    except ValueError as error:  # gr-soapy's own check, which lists the radio's rates.
        raise RateRefused(error) from None
    antennas = radio.list_antennas(0)
    # A LimeSDR starts on its socket for 800 MHz.
    lime_socket = "LNAH" if plan.center_hz > _LIME_HIGH_BAND_HZ else "LNAW"
    if antenna := plan.antenna(antennas) or (lime_socket in antennas and lime_socket):
        radio.set_antenna(0, antenna)
    lo_offset_hz, has_nco = _lo_offset(radio, plan)
    if has_nco:
        # SoapySDR adds "BB" to "RF". SoapyUHD hands it to UHD, which subtracts it.
        is_uhd = "uhd" in (arguments["driver"], arguments.get("remote:driver"))
        tune = partial(_tune_with_nco, radio, lo_offset_hz, -1 if is_uhd else 1)
    else:
        tune = partial(_tune_lo, radio, lo_offset_hz)
    frequency_hz = tune(plan.center_hz)
    # The narrowest filter that passes the channels. Pluto lists none that wide, but has them.
    needed_hz = plan.filter_hz(lo_offset_hz)
    filters = [r for r in radio.get_bandwidth_range(0) if r.maximum() >= needed_hz]
    radio.set_bandwidth(0, min((max(r.minimum(), needed_hz) for r in filters), default=needed_hz))
    if radio.has_gain_mode(0):
        radio.set_gain_mode(0, False)
    if arguments["driver"] == "hackrf":
        _set_hackrf_gain(radio, plan.gain_db(0, _HACKRF_LNA_DB + _HACKRF_VGA_DB))
    else:
        gains = radio.get_gain_range(0)
        radio.set_gain(0, plan.gain_db(gains.minimum(), gains.maximum()))
    settings = {
        "kind": "soapy",
        "arguments": join(arguments),
        "device": device,
        "sample_rate_hz": radio.get_sample_rate(0),
        "frequency_hz": frequency_hz,
        "lo_offset_hz": lo_offset_hz,
        "bandwidth_hz": radio.get_bandwidth(0),
        "gain_db": radio.get_gain(0),
        "antenna": radio.get_antenna(0),
        "agc": radio.has_gain_mode(0) and radio.get_gain_mode(0),
        "auto_dc_offset": radio.has_dc_offset_mode(0) and radio.get_dc_offset_mode(0),
    }
    granted = Granted(settings, device.get("serial", ""), 0.0 if has_nco else lo_offset_hz)
    return Radio(radio, tune, granted, keeps_unix_time=False)


def _identify(arguments: dict[str, str]) -> dict[str, str]:
    """The device that the arguments open, which is the first found. gr-soapy cannot tell."""
    try:
        import SoapySDR
    except ImportError:
        print("Install python3-soapysdr to have the radio's serial number noted.", file=sys.stderr)
        return arguments
    return next(map(dict, SoapySDR.Device.enumerate(arguments)), arguments)


def _lo_offset(radio: Any, plan: TuningPlan) -> tuple[float, bool]:
    """The LO offset, and whether the radio undoes it with an NCO of its own."""
    if "BB" in radio.list_frequencies(0):
        room_hz = max((r.maximum() for r in radio.get_frequency_range(0, "BB")), default=0)
        if offset_hz := plan.lo_offset_hz(room_hz):
            return offset_hz, True
    # A radio's own filter rolls off before half its rate.
    offset_hz = plan.lo_offset_hz(plan.rate_hz / 2 * FLAT_SHARE)
    if offset_hz and not plan.fits(offset_hz, plan.rate_hz / 2):
        raise RateRefused(f"--lo-offset {offset_hz:g} needs a higher --sample-rate on this radio")
    return offset_hz, False


def _tune_with_nco(radio: Any, lo_offset_hz: float, nco_sign: int, center_hz: float) -> float:
    """The parts are read back apart, because LimeSuite's overall frequency leaves out "BB"."""
    radio.set_frequency(0, "RF", center_hz + lo_offset_hz)
    lo_hz = radio.get_frequency(0, "RF")
    radio.set_frequency(0, "BB", nco_sign * (center_hz - lo_hz))
    return lo_hz + nco_sign * radio.get_frequency(0, "BB")


def _tune_lo(radio: Any, lo_offset_hz: float, center_hz: float) -> float:
    radio.set_frequency(0, center_hz + lo_offset_hz)
    return radio.get_frequency(0) - lo_offset_hz


def _set_hackrf_gain(radio: Any, gain_db: float) -> None:
    """Its overall gain would switch on the RF amplifier, which a nearby transmitter can destroy."""
    lna_db = 8 * round(gain_db / (_HACKRF_LNA_DB + _HACKRF_VGA_DB) * _HACKRF_LNA_DB / 8)
    vga_db = min(_HACKRF_VGA_DB, 2 * ((gain_db - lna_db) // 2))
    for stage, stage_db in (("AMP", 0), ("LNA", lna_db), ("VGA", vga_db)):
        radio.set_gain(0, stage, float(stage_db))
