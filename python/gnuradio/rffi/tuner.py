"""The block that cuts one Wi-Fi channel out of a wider stream."""

from gnuradio.rffi.rffi_python import channel_filter

from gnuradio import gr
from gnuradio.rffi.resampling import check_rate, resampling_ratio
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ

FLAT_SHARE = 0.9
"""Of the bandwidth: 802.11n's outermost subcarriers, and room for any CFO that the receiver takes.
The filter stops as far above half the bandwidth, so that no alias lands on them."""
TAIL_SAMPLES = 48
"""The filter holds back fewer of its output samples than this, until more input comes."""
_STOP_BAND_DB = 70


def tuner(
    input_rate_hz: float = SAMPLE_RATE_HZ,
    center_frequency_hz: float = 0.0,
    frequency_hz: float = 0.0,
    bandwidth_hz: float = SAMPLE_RATE_HZ,
    swap_iq: bool = False,
) -> gr.basic_block:
    """Puts out the channel at one sample for each Hz of its bandwidth, as `receiver` wants it.

    Args:
        input_rate_hz: From the bandwidth up to 250 MS/s.
        center_frequency_hz: What the input is tuned to, until an `rx_freq` tag says otherwise.
            0 takes it to be the channel.
        frequency_hz: The channel's centre. 0 takes the input's, and follows it.
        bandwidth_hz: 20e6, or 10e6 or 5e6 for a half- or quarter-clocked channel.
        swap_iq: The input has Q before I, or a mirrored spectrum.
    """
    check_rate(input_rate_hz, bandwidth_hz, "tuner")
    if center_frequency_hz and frequency_hz:
        check_band(frequency_hz, [center_frequency_hz], input_rate_hz, bandwidth_hz, "tuner")
    up, down = resampling_ratio(input_rate_hz, bandwidth_hz).as_integer_ratio()
    return channel_filter(
        up,
        down,
        _low_pass(up, down),
        input_rate_hz,
        center_frequency_hz,
        frequency_hz,
        widest_offset_hz(input_rate_hz, bandwidth_hz),
        swap_iq,
    )


def widest_offset_hz(input_rate_hz: float, bandwidth_hz: float) -> float:
    """From the input's centre to that of a channel which still lies inside it."""
    return round(input_rate_hz - FLAT_SHARE * bandwidth_hz) / 2


def check_band(
    frequency_hz: float, centers_hz: list[float], rate_hz: float, bandwidth_hz: float, source: str
) -> None:
    """The channel must lie inside the input at one of its centres, at least."""
    nearest_hz = min(centers_hz, key=lambda center_hz: abs(center_hz - frequency_hz))
    if abs(frequency_hz - nearest_hz) > widest_offset_hz(rate_hz, bandwidth_hz):
        lowest, highest = ((nearest_hz + side * rate_hz) / 1e6 for side in (-0.5, 0.5))
        raise RffiError(
            f"{source}: holds {lowest:.7g} to {highest:.7g} MHz, and the {bandwidth_hz / 1e6:g} "
            f"MHz channel at {frequency_hz / 1e6:.7g} MHz does not lie inside that"
        )


def _low_pass(up: int, down: int) -> list[float]:
    if up == down:
        return [1.0]
    from gnuradio.fft import window  # Slow to import, and seldom needed.
    from gnuradio.filter import firdes

    # With the bandwidth as the unit of frequency, the taps' rate is `down`. firdes reckons their
    # number by a rule that is about a quarter short of Kaiser's.
    transition = (1 - FLAT_SHARE) / 1.4
    beta = 0.1102 * (_STOP_BAND_DB - 8.7)
    taps = firdes.low_pass_2(up, down, 0.5, transition, _STOP_BAND_DB, window.WIN_KAISER, beta)
    return list(taps)
