"""From labelled frames to profiles, without the strays and without other radios' frames."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import Part, Trait
from rffi.identification import constants as c
from rffi.identification.comparison import Comparer
from rffi.identification.groups import side_by_side
from rffi.identification.known import just_heard
from rffi.identification.learning import learn
from rffi.identification.modes import modes as all_modes
from rffi.identification.profiles import sum_up

_MOST_ADDRESSES, _FRAMES_COMPARED = 32, 32


@dataclass(frozen=True)
class Enrolment:
    profiles: NDArray
    too_few_frames: Sequence[str] = ()
    """Labels that were not enrolled."""
    two_radios: Sequence[str] = ()
    """Labels under which a second radio was heard at the same time. Its frames are left out."""


def enrol(
    readings: NDArray,
    traits: Sequence[Trait],
    rows: pd.DataFrame,
    least: int = c.LEAST_FRAMES,
    keep_both: Collection[str] = (),
) -> Enrolment:
    """`rows` has `label`, `mac_address`, `capture_id` and `frequency_hz`, in the order of time.

    A second radio under one of the labels to `keep_both` is enrolled as "LABEL (2)".
    """
    capture = rows.groupby(["label", "capture_id"], dropna=False).ngroup().to_numpy()
    counts = np.bincount(capture)
    order = np.argsort(capture, kind="stable")
    order = order[counts[capture[order]] >= least]
    if not len(order):
        return Enrolment(np.empty(0))
    modes, mains = list[NDArray](), list[int]()
    for own in np.split(order, counts[counts >= least].cumsum()[:-1]):
        found = [own[mode] for mode in _modes(readings[own], traits)]
        mains += [len(modes)] * len(found)
        modes += found

    profiles = sum_up(readings[np.concatenate(modes)], list(map(len, modes)), traits)
    first, addresses = rows.take([mode[0] for mode in modes]), rows["mac_address"].to_numpy(object)
    profiles["label"], profiles["capture_id"] = first["label"], first["capture_id"]
    profiles["frequency_hz"] = first["frequency_hz"].fillna(0)
    profiles["address"] = [_addresses(addresses[mode]) for mode in modes]
    is_foreign = np.zeros(len(modes), bool)
    if len(set(mains)) < len(modes):
        comparer = Comparer(traits, learn(profiles, traits))
        for index, main in enumerate(mains):
            is_foreign[index] = index != main and _have_two_crystals(
                readings, modes[index], modes[main], comparer
            )
    is_kept = is_foreign & np.isin(profiles["label"], list(keep_both))
    profiles["label"][is_kept] += " (2)"
    is_foreign &= ~is_kept
    return Enrolment(profiles[~is_foreign], two_radios=sorted(set(profiles["label"][is_foreign])))


def _addresses(claimed: NDArray) -> str:
    """Those that were heard more than in passing."""
    counts = Counter(claimed[claimed != ""]).most_common(_MOST_ADDRESSES)
    return " ".join(sorted(address for address, count in counts if count >= c.LEAST_FRAMES))


def _modes(readings: NDArray, traits: Sequence[Trait]) -> list[NDArray]:
    """The largest cluster first."""
    main, *others = sorted(all_modes(readings, traits), key=lambda rows: (-len(rows), rows[0]))
    if len(main) < c.LEAST_FRAMES:
        return [np.arange(len(readings))]
    least = max(c.LEAST_FRAMES, c.LEAST_MODE_SHARE * len(main))
    return [main, *(rows for rows in others if len(rows) >= least)]


def _have_two_crystals(readings: NDArray, rows: NDArray, main: NDArray, comparer: Comparer) -> bool:
    """Whether a cluster is another radio's than the main frames that were heard meanwhile."""
    among = main[(main > rows[0]) & (main < rows[-1])]
    if len(among) < 2:
        return False
    sides = np.repeat([0, 1], [len(rows), len(among)])
    own, others = side_by_side(readings[np.r_[rows, among]], sides, _FRAMES_COMPARED)[:, None]
    odds = comparer.compare(
        comparer.pool(own).as_single_frames(), just_heard(others, comparer), 0.0
    )
    return bool(odds.by_trait[comparer.of[Part.CRYSTAL]].sum() > np.log(c.OTHER_HARDWARE_ODDS))
