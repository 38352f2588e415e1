"""Why a recording gave no frame: its spectrum suggests options, and the receiver tries them."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.inputs.options import BANDWIDTHS_HZ, InputOptions
from gnuradio.rffi.tuner import widest_offset_hz
from rffi.channels import CHANNEL_FREQUENCIES_HZ

_USUAL_RATES_MHZ = (
    *(20, 20.48, 22, 23.04, 24, 25, 30, 30.72, 32, 40, 44, 46.08, 48, 50, 56, 60, 61.44),
    *(80, 100, 120, 122.88, 125, 160, 200, 245.76, 250),
)
_OCCUPIED_SHARE = 0.83
"""Of a channel, by 802.11a's subcarriers. The strong part of 802.11b is two thirds as wide."""
_GRID_HZ = 0.5e6
"""Channels and the usual tunings lie this far apart."""
_SEGMENT_SAMPLES = 256
_MOST_BANDS = 3


class Guess(NamedTuple):
    rate_hz: float
    bandwidth_hz: float
    offset_hz: float
    swap_iq: bool


def diagnose(
    samples: NDArray[np.complex64],
    rate_hz: float,
    center_hz: float,
    given: InputOptions,
    decoded_count: Callable[[NDArray, Guess], int],
) -> str | None:
    """`center_hz` is what the recording or an option says that it is tuned to, or 0."""
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    if len(samples) < 2 * _SEGMENT_SAMPLES or _is_steady(samples):
        return None
    guesses = (
        guess
        for center, width in _occupied_bands(samples)
        for guess in _guesses(center, width, rate_hz, given.bandwidth_hz)
    )
    guess = next((guess for guess in guesses if decoded_count(samples, guess)), None)
    if guess:  # 802.11b at 1 Mb/s decodes in a mirror too.
        mirrored = guess._replace(offset_hz=-guess.offset_hz, swap_iq=not guess.swap_iq)
        guess = max(guess, mirrored, key=lambda guess: decoded_count(samples, guess))
    findings = list(_findings(guess, rate_hz, center_hz, given)) if guess else []
    if not findings:
        return None
    causes, mends = zip(*findings, strict=True)
    text = ", and ".join(causes)
    return f"{text[0].upper()}{text[1:]}. Frames decode {' and '.join(mends)}."


def _is_steady(samples: NDArray[np.complex64]) -> bool:
    """Like noise alone. Even the busiest Wi-Fi pauses between its frames."""
    pieces = samples[: len(samples) // 128 * 128].view(np.float32).reshape(-1, 256)
    powers = np.einsum("ij,ij->i", pieces, pieces, dtype=float)
    return bool(powers.max() <= 2.5 * powers.min())


def _occupied_bands(samples: NDArray[np.complex64]) -> Iterator[tuple[float, float]]:
    """The centres and widths of the strongest signals, as shares of the sample rate."""
    pieces = samples[: len(samples) // _SEGMENT_SAMPLES * _SEGMENT_SAMPLES].astype(complex)
    pieces = (pieces - pieces.mean()).reshape(-1, _SEGMENT_SAMPLES)
    power = np.abs(np.fft.fft(pieces * np.hanning(_SEGMENT_SAMPLES))) ** 2
    power = np.fft.fftshift(power.mean(axis=0))
    smooth = np.convolve(power, np.ones(3) / 3, "same")
    # Around the strongest part, as far as gaps that are wider than a fade or a DC notch.
    strong = np.flatnonzero(smooth >= np.median(smooth[smooth >= smooth.mean()]) / 5)
    bands = np.split(strong, np.flatnonzero(np.diff(strong) > 4) + 1)
    strongest = sorted(bands, key=lambda bins: -power[bins].sum())[:_MOST_BANDS]
    if len(strong) > _SEGMENT_SAMPLES * 0.6 and len(bands) > 1:  # It may be one that fades.
        strongest.insert(0, strong)
    for band in strongest:
        lowest, highest = band[0] / _SEGMENT_SAMPLES, band[-1] / _SEGMENT_SAMPLES
        yield (lowest + highest) / 2 - 0.5, max(highest - lowest, 1 / _SEGMENT_SAMPLES)


def _guesses(center: float, width: float, rate_hz: float, bandwidth_hz: float) -> Iterator[Guess]:
    """The likeliest first: a stated rate is right more often than not."""
    clocks = [(rate_hz, hz) for hz in (bandwidth_hz, *BANDWIDTHS_HZ)]
    clocks += [(1e6 * mhz, bandwidth_hz) for mhz in (*_USUAL_RATES_MHZ, bandwidth_hz / 1e6)]
    for rate, bandwidth in dict.fromkeys(clocks):
        if rate < bandwidth or not 0.55 < width / (_OCCUPIED_SHARE * bandwidth / rate) < 1.3:
            continue
        nearest = round(center * rate / _GRID_HZ)
        steps = [0] * (abs(nearest) < 4) + [nearest + step for step in (0, -1, 1, -2, 2)]
        for step, swap_iq in itertools.product(dict.fromkeys(steps), (False, True)):
            if abs(step * _GRID_HZ) <= widest_offset_hz(rate, bandwidth):
                yield Guess(rate, bandwidth, step * _GRID_HZ * (-1 if swap_iq else 1), swap_iq)


def _findings(
    guess: Guess, rate_hz: float, center_hz: float, given: InputOptions
) -> Iterator[tuple[str, str]]:
    """Each way in which the guess differs from the run: the cause, and its mend."""
    if guess.rate_hz != rate_hz:
        yield (
            f"the sample rate is {guess.rate_hz / 1e6:g} MS/s, not {rate_hz / 1e6:g}",
            f"with --sample-rate {_option(guess.rate_hz)}",
        )
    if guess.bandwidth_hz != given.bandwidth_hz:
        same_hz = rate_hz * given.bandwidth_hz / guess.bandwidth_hz  # The samples cannot tell.
        yield (
            f"the channel is {guess.bandwidth_hz / 1e6:g} MHz wide, unless the sample rate is "
            f"really {same_hz / 1e6:g} MS/s",
            f"with --bandwidth {_option(guess.bandwidth_hz)} (or --sample-rate {_option(same_hz)})",
        )
    if guess.swap_iq != given.swap_iq:
        yield (
            f"I and Q are {'' if guess.swap_iq else 'not '}swapped",
            f"{'with' if guess.swap_iq else 'without'} --swap-iq",
        )
    heard_hz = [hz - center_hz for hz in given.frequencies_hz if center_hz] or [0]
    if min(abs(hz - guess.offset_hz) for hz in heard_hz) > _GRID_HZ / 2:
        side = "above" if guess.offset_hz > 0 else "below"
        place = f"{abs(guess.offset_hz) / 1e6:g} MHz {side}" if guess.offset_hz else "at"
        yield (
            f"the channel lies {place} the recording's centre",
            f"with {_tuning(guess.offset_hz, center_hz, given)}",
        )


def _tuning(offset_hz: float, center_hz: float, given: InputOptions) -> str:
    if not center_hz:
        channel_hz = (given.frequencies_hz or [CHANNEL_FREQUENCIES_HZ[6]])[0]
        assumed = "" if given.frequencies_hz else " --channel 6, if that was the channel"
        return f"--center-frequency {_option(channel_hz - offset_hz)}{assumed}"
    for channel, hz in CHANNEL_FREQUENCIES_HZ.items():
        if abs(center_hz + offset_hz - hz) < _GRID_HZ / 2:
            return f"--channel {channel}"
    return f"--frequency {_option(center_hz + offset_hz)}"


def _option(value_hz: float) -> str:
    return f"{value_hz / 1e6:.7g}e6"
