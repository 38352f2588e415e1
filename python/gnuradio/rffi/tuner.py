"""The block that cuts one Wi-Fi channel out of a wider stream."""

from collections.abc import Iterator
from fractions import Fraction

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
        bandwidth_hz: 20e6, or 10e6 or 5e6 for a half- or quarter-clocked channel, or 40e6 or
            80e6 for the receiver's wide samples.
        swap_iq: The input has Q before I, or a mirrored spectrum.
    """
    check_rate(input_rate_hz, bandwidth_hz, "tuner")
    if center_frequency_hz and frequency_hz:
        check_band(frequency_hz, [center_frequency_hz], input_rate_hz, bandwidth_hz, "tuner")
    return channel_filter(
        list(_stages(1 / resampling_ratio(input_rate_hz, bandwidth_hz))),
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


def _stages(rate: Fraction) -> Iterator[tuple[int, int, list[float]]]:
    """From `rate` down to 1, with the bandwidth as the unit. Halving is cheapest, so it leads."""
    while rate >= 3:
        yield 1, 2, _half_band(rate, rate / 2 - 1, _STOP_BAND_DB + 20)
        rate /= 2
    down, up = rate.as_integer_ratio()
    if rate == 2:
        yield 1, 2, _half_band(rate, 1 - FLAT_SHARE, _STOP_BAND_DB)
    elif rate != 1:
        yield up, down, _low_pass(up, down, 0.5, 1 - FLAT_SHARE, _STOP_BAND_DB)


def _half_band(rate: Fraction, transition: Fraction | float, stop_db: float) -> list[float]:
    """With exact zeros at every other tap, and none at the ends."""
    taps = _low_pass(1, float(rate), float(rate) / 4, float(transition), stop_db)
    side = [0.0 if index % 2 else tap for index, tap in enumerate(taps[len(taps) // 2 + 1 :])]
    side = side if side[-1] else side[:-1]
    return [*reversed(side), taps[len(taps) // 2], *side]


def _low_pass(
    gain: int, rate: float, cutoff: float, transition: float, stop_db: float
) -> list[float]:
    from gnuradio.fft import window  # Slow to import, and seldom needed.
    from gnuradio.filter import firdes

    # firdes reckons the number of taps by a rule that is about a quarter short of Kaiser's.
    beta = 0.1102 * (stop_db - 8.7)
    return firdes.low_pass_2(gain, rate, cutoff, transition / 1.4, stop_db, window.WIN_KAISER, beta)
