"""Opening a USRP with settings fit for fingerprinting, and reading back what it granted."""

import time

from gnuradio.rffi.inputs.radios.arguments import join, uhd_arguments
from gnuradio.rffi.inputs.radios.tuning_plan import Granted, Radio, TuningPlan

_SAMPLES_A_CALL = 1 << 17


def open_usrp(plan: TuningPlan) -> Radio:
    from gnuradio import uhd

    arguments = uhd_arguments(plan.options.uhd or "", plan.rate_hz)
    usrp = uhd.usrp_source(join(arguments), uhd.stream_args(cpu_format="fc32", channels=[0]))
    usrp.set_samp_rate(plan.rate_hz)
    lo_offset_hz = plan.lo_offset_hz(usrp.get_clock_rate(0) / 2)
    tuned = usrp.set_center_freq(uhd.tune_request(plan.center_hz, lo_offset_hz), 0)
    usrp.set_bandwidth(plan.filter_hz(lo_offset_hz), 0)
    switches = {}
    if arguments.get("type") == "b200":  # UHD cannot read these back, and other models lack some.
        usrp.set_rx_agc(False, 0)
        usrp.set_auto_dc_offset(True, 0)
        usrp.set_auto_iq_balance(True, 0)
        switches = {"agc": False, "auto_dc_offset": True, "auto_iq_balance": True}
    gains = usrp.get_gain_range(0)
    usrp.set_gain(plan.gain_db(gains.start(), gains.stop()), 0)
    if antenna := plan.antenna(usrp.get_antennas(0)):
        usrp.set_antenna(antenna, 0)
    usrp.set_time_now(uhd.time_spec(time.time()), uhd.ALL_MBOARDS)
    usrp.set_recv_timeout(0.1, False)  # Many packets a call: each call wakes the whole flowgraph.
    usrp.set_max_noutput_items(_SAMPLES_A_CALL)
    device = dict(usrp.get_usrp_info(0))
    settings = {
        "kind": "uhd",
        "arguments": join(arguments),
        "device": device,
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

    def tune(center_hz: float) -> float:
        usrp.set_center_freq(uhd.tune_request(center_hz, lo_offset_hz), 0)
        return usrp.get_center_freq(0)

    granted = Granted(settings, device.get("mboard_serial", ""))
    return Radio(usrp, tune, granted, keeps_unix_time=True)
