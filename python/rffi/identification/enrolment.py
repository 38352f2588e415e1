"""From labelled frames to profiles, without the strays and without other radios' frames."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import Trait, spans_of
from rffi.identification.crystals import are_two_crystals, crystal_of
from rffi.identification.modes import clusters
from rffi.identification.profiles import profile_dtype, sum_up

LEAST_FRAMES = 3
"""Of one address in one capture, and of a further mode. Fewer would fit half of the fleet."""
_LEAST_MODE_SHARE = 0.02
_MOST_ADDRESSES = 32


@dataclass(frozen=True)
class Enrolment:
    profiles: NDArray
    too_few_frames: Sequence[str] = ()
    """Labels that were not enrolled."""
    two_radios: Sequence[str] = ()
    """Labels under which a second radio was heard at the same time. Its frames are left out."""


def enrol(
    readings: NDArray, traits: Sequence[Trait], rows: pd.DataFrame, least: int = LEAST_FRAMES
) -> Enrolment:
    """`rows` has `label`, `mac_address`, `capture_id` and `frequency_hz`, in the order of time."""
    capture = rows.groupby(["label", "capture_id"], dropna=False).ngroup().to_numpy()
    counts = np.bincount(capture)
    order = np.argsort(capture, kind="stable")
    order = order[counts[capture[order]] >= least]
    facts = rows[["label", "mac_address", "capture_id"]].to_numpy(object)
    frequencies_hz = np.nan_to_num(rows["frequency_hz"].to_numpy(float))

    profiles, two_radios = [], set()
    for own in np.split(order, counts[counts >= least].cumsum())[:-1]:
        modes, has_company = _modes(readings[own], traits)
        for mode in modes:
            profile = sum_up(readings[own[mode]], traits)
            first = own[mode[0]]
            profile[["label", "capture_id"]] = tuple(facts[first, ::2])
            profile["address"] = _addresses(facts[own[mode], 1])
            profile["frequency_hz"] = frequencies_hz[first]
            profiles.append(profile)
        two_radios |= {facts[own[0], 0]} if has_company else set()
    return Enrolment(np.array(profiles, profile_dtype(traits)), two_radios=sorted(two_radios))


def _addresses(claimed: NDArray) -> str:
    """Those that were heard more than in passing."""
    counts = Counter(claimed[claimed != ""]).most_common(_MOST_ADDRESSES)
    return " ".join(sorted(address for address, count in counts if count >= LEAST_FRAMES))


def _modes(readings: NDArray, traits: Sequence[Trait]) -> tuple[list[NDArray], bool]:
    """The clusters of the radio that sent most, and whether another radio sent a cluster too."""
    main, *others = sorted(clusters(readings, traits), key=lambda rows: (-len(rows), rows[0]))
    if len(main) < LEAST_FRAMES:
        return [np.arange(len(readings))], False
    least = max(LEAST_FRAMES, _LEAST_MODE_SHARE * len(main))
    others = [rows for rows in others if len(rows) >= least]
    crystal = crystal_of(traits)
    if crystal is None:
        return [main, *others], False
    ppm, noise = (
        readings["values"][:, spans_of(traits)[crystal].start],
        readings["noise"][:, crystal],
    )

    jitter_ppm = float(np.max(traits[crystal].jitter))

    def is_same_radio(rows: NDArray) -> bool:
        among = main[(main > rows[0]) & (main < rows[-1])]
        return not are_two_crystals(
            (ppm[rows], noise[rows]), (ppm[among], noise[among]), jitter_ppm=jitter_ppm
        )

    modes = [main, *filter(is_same_radio, others)]
    return modes, len(modes) <= len(others)
