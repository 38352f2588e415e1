"""Crystals between frames and between captures. A radio has one, whatever mode it sends in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import CRYSTAL, USUAL_FREQUENCY_HZ, Floats, Trait, spans_of
from rffi.identification.profiles import matrices

_SAME_CRYSTAL_PPM = 0.06  # real radios' modes differ by up to 0.05
_TWO_CRYSTALS_DEVIATIONS = 5.0
_MAD_TO_SD = 1.4826
_RADIOS_TO_ALIGN = 3


def crystal_of(traits: Sequence[Trait]) -> int | None:
    """Which of the traits is the crystal's, if any."""
    return next((index for index, trait in enumerate(traits) if trait.part is CRYSTAL), None)


def are_two_crystals(*sides: tuple[Floats, Floats], jitter_ppm: float) -> bool:
    """Whether two sets of frames heard at one time, each as ppm and noise, are from two radios.

    The sets may have been parted by their crystals, and a few frames can agree by chance. So they
    must lie far apart by the measure of single frames, and of no less than the known jitter.
    """
    centres, variance = [], _SAME_CRYSTAL_PPM**2
    for ppm, noise in sides:
        ppm, noise = ppm[np.isfinite(noise)], noise[np.isfinite(noise)]
        if len(ppm) < 2:
            return False
        centres.append(np.median(ppm))
        scatter = (_MAD_TO_SD * np.median(abs(ppm - centres[-1]))) ** 2
        variance += max(scatter, jitter_ppm**2 + np.median(noise)) / 2
    return bool(np.ptp(centres) ** 2 > _TWO_CRYSTALS_DEVIATIONS**2 * variance)


def on_one_receiver(profiles: NDArray, traits: Sequence[Trait], assumed_hz: float) -> NDArray:
    """The profiles as the receiver of their largest capture would have heard them all.

    Those whose frequency is unknown are taken to have been heard on `assumed_hz`.
    """
    crystal = crystal_of(traits)
    if crystal is None:
        return profiles
    profiles = profiles.copy()
    scale = np.where(profiles["frequency_hz"] > 0, 1, USUAL_FREQUENCY_HZ / assumed_hz)
    ppm = profiles["mean"][:, spans_of(traits)[crystal].start]
    ppm *= scale
    profiles["mean_noise"][:, crystal] *= scale**2
    for name in ("products", "lagged_products"):
        matrices(profiles[name], traits)[crystal][:, 0, 0] *= scale**2

    captures = pd.Series(ppm).groupby(profiles["capture_id"], sort=False).indices.values()
    known: dict[str, float] = {}
    for rows in sorted(captures, key=len, reverse=True):
        heard = dict(zip(profiles["label"][rows], ppm[rows], strict=True))
        offsets = [heard[label] - known[label] for label in heard.keys() & known.keys()]
        offset_ppm = np.median(offsets) if len(offsets) >= _RADIOS_TO_ALIGN else 0.0
        ppm[rows] -= offset_ppm
        known.update({label: heard[label] - offset_ppm for label in heard.keys() - known.keys()})
    return profiles
