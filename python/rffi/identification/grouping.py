"""Which frames or addresses are one radio's, with nobody enrolled."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import Floats, Trait
from rffi.identification import constants as c
from rffi.identification.comparison import Comparer
from rffi.identification.groups import side_by_side
from rffi.identification.known import just_heard
from rffi.identification.learning import learn
from rffi.identification.profiles import sum_up

FRAMES_PER_ADDRESS = 8
"""Its latest frames stand for an address: they were heard when the others' latest were."""

_NEIGHBOURS = 16  # in the order of the crystal, with which a group is compared
_MOST_SENDERS = 4


def radios_of(
    readings: NDArray, owners: NDArray[np.intp], times_s: Floats, traits: Sequence[Trait]
) -> NDArray[np.intp]:
    """A number for each owner, from frames of owners 0, 1, 2..., each of which has at least one.

    The first trait is the crystal.
    Round by round each group joins its best partner, until no pair is likelier one radio than two.
    """
    profiles = sum_up(readings[np.argsort(owners, kind="stable")], np.bincount(owners), traits)
    # Owners with one crystal may be one radio, and count as one towards the fleet's spreads.
    profiles["label"] = profiles["mean"][:, 0] // traits[0].drift.each
    comparer, radios = Comparer(traits, learn(profiles, traits)), np.arange(len(profiles))
    while True:
        groups, own = radios[owners], np.arange(radios.max() + 1)
        last_s = pd.Series(np.nan_to_num(times_s)).groupby(groups).max().to_numpy()
        sizes = np.bincount(radios)
        frames = side_by_side(readings, groups, FRAMES_PER_ADDRESS)
        partners = _partners(frames, last_s, sizes, comparer)
        # A larger group takes in all comers at once, so that a flood needs few rounds.
        joined = np.where(sizes[partners] > c.PRIOR_WEIGHT * sizes, partners, own)
        joined = np.where(partners[partners] == own, np.minimum(own, partners), joined)
        while (joined[joined] != joined).any():
            joined = joined[joined]
        if (joined == own).all():
            return radios
        radios = np.unique(joined, return_inverse=True)[1][radios]


def _partners(frames: NDArray, last_s: Floats, sizes: NDArray, comparer: Comparer) -> NDArray:
    """For each group the one that it would best join, or itself."""
    heard, known, count = comparer.pool(frames), just_heard(frames, comparer), len(frames)
    order = np.argsort(heard.mean[comparer.crystal or 0], kind="stable")
    best, partners = np.full(count, np.log(max(count, c.GROUPING_ODDS))), np.arange(count)
    for step in range(1, min(_NEIGHBOURS + 1, count)):
        first, second = order[:-step], order[step:]
        apart_s = abs(last_s[first] - last_s[second])
        smaller, larger = np.where(sizes[first] > sizes[second], [second, first], [first, second])
        odds = -comparer.compare(heard.at(smaller), known.at(larger), apart_s).stranger
        # A radio that has many addresses is the likelier to have one more, if anything says so.
        odds += np.log(sizes[larger]) * (odds > c.LEAST_TELLING_NATS)
        for own, other in ((first, second), (second, first)):
            is_better = odds > best[own]
            best[own[is_better]], partners[own[is_better]] = odds[is_better], other[is_better]
    return partners


def senders_among(frames: NDArray, comparer: Comparer) -> Iterator[NDArray[np.intp]]:
    """The positions of each of the latest few senders' frames, and then of all the others."""
    readings, times_s = frames["reading"], np.nan_to_num(frames["time_s"])
    left = np.arange(len(frames))
    for _ in range(_MOST_SENDERS):
        if len(left) < 2:
            break
        newest = just_heard(readings[None, left[-1:]], comparer)
        apart_s = abs(times_s[left] - times_s[left[-1]])
        odds = comparer.compare(comparer.pool(readings[left, None]), newest, apart_s)
        is_alike = odds.against < np.log(c.GROUPING_ODDS)
        is_alike[-1] = True
        yield left[is_alike]
        left = left[~is_alike]
    if len(left):
        yield left
