"""Which addresses are one radio, with nobody enrolled.

Each address starts as a group. Round by round, groups that are each other's best fit are joined
and their readings pooled, until no pair is likelier one radio than two of the same model.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import eigh

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import default_feature_set, feature_set
from rffi.features.traits import CRYSTAL, USUAL_FREQUENCY_HZ, Floats, Trait, spans_of
from rffi.identification.frames import features_of
from rffi.identification.groups import latest, order_of_time

FRAMES_PER_ADDRESS = 8
"""Its latest frames stand for an address: they were heard when the others' latest were."""

_NEIGHBOURS = 24  # in the order of the crystal, with which a group is compared
_PRIOR_FRAMES = 10  # that a trait's stated jitter is worth
_DRIFT_AT_ONCE = 0.12  # the share of a trait's drift that parts one radio's addresses at any time
_DRIFT_TIME_S = 1800.0
_CLOUD_ADDRESSES = 50
_OTHER_MODE_CHANCE, _OTHER_CRYSTAL_CHANCE = 0.003, 1e-5
_FREEDOM = 12.0
_LIKELY_RADIOS = (10, 1000)  # the odds needed are the number of groups, within these bounds
_LARGE_GROUP = 5
_UNMEASURED = 1e12
_BETWEEN_CAPTURES_S = 1e10


def group_addresses(dataset: Dataset) -> pd.DataFrame:
    """`mac_address` and `radio`, a number from 1 that the addresses of one radio share."""
    if not (dataset.table["mac_address"] != "").any():
        raise RffiError("the dataset has no addresses to group")
    table, wanted = dataset.table, feature_set(default_feature_set(dataset.table))
    features = features_of(dataset, feature_set("whole-frame"))[list(wanted.columns)]
    order, streams = order_of_time(table)
    features = pd.concat(
        wanted.receiver_remover()(features.take(rows))
        for rows in np.split(order, np.flatnonzero(np.diff(streams)) + 1)
    )
    table = table[["mac_address", "capture_id", "time_s", "frequency_hz", "flaws"]].take(order)
    owners, addresses = pd.factorize(table["mac_address"], sort=True)
    captures = pd.factorize(table["capture_id"], use_na_sentinel=False)[0]
    # Of an address, the capture that heard most addresses says most.
    company = pd.Series(owners).groupby(captures).transform("nunique") * len(table) + captures
    rows = np.flatnonzero(company == company.groupby(owners).transform("max"))
    rows = rows[np.argsort(table["flaws"].to_numpy()[rows] == "", kind="stable")]
    rows = rows[latest(owners[rows], FRAMES_PER_ADDRESS)]

    table = table.take(rows)
    frequency_hz = table["frequency_hz"].fillna(USUAL_FREQUENCY_HZ).to_numpy()
    readings = wanted.readings(features.take(rows), frequency_hz, table["flaws"])
    times_s = np.nan_to_num(table["time_s"].to_numpy(float)) + _BETWEEN_CAPTURES_S * captures[rows]
    radios = radios_of(readings, owners[rows], times_s, wanted.traits())
    found = pd.DataFrame({"mac_address": addresses, "radio": radios})[addresses != ""]
    found["radio"] = pd.factorize(found["radio"])[0] + 1
    return found.sort_values("radio", kind="stable", ignore_index=True)


def radios_of(
    readings: NDArray, owners: NDArray[np.intp], times_s: Floats, traits: Sequence[Trait]
) -> NDArray[np.intp]:
    """A number for each owner, from frames of owners 0, 1, 2..., each of which has at least one."""
    axes = [_Axes(trait, readings, owners, index, traits) for index, trait in enumerate(traits)]
    weights, means, drifts, spreads = np.concatenate([each.frames for each in axes], axis=1)
    frames = _Groups(np.nan_to_num(times_s), weights, means, drifts, spreads, 0 * means)
    groups = frames.pooled(owners)
    groups.scatters[:] = 0
    radios = np.arange(len(groups.times_s))
    while True:
        sizes = np.bincount(radios)
        own, partners = np.arange(len(sizes)), _partners(groups, axes, sizes)
        # A large group takes in all comers at once, so that a flood needs few rounds.
        joined = np.where(sizes[partners] > _LARGE_GROUP * sizes, partners, own)
        joined = np.where(partners[partners] == own, np.minimum(own, partners), joined)
        while (joined[joined] != joined).any():
            joined = joined[joined]
        if (joined == own).all():
            return radios
        joined = np.unique(joined, return_inverse=True)[1]
        groups, radios = groups.pooled(joined), joined[radios]


class _Axes:
    """A trait on axes along which both its noise and its jitter are uncorrelated."""

    def __init__(
        self, trait: Trait, readings: NDArray, owners: NDArray, index: int, traits: Sequence[Trait]
    ) -> None:
        self.trait, self.span = trait, spans_of(traits)[index]
        values, noise = readings["values"][:, self.span], readings["noise"][:, index]
        jitter = _jitter(trait, values, noise, owners)
        jitters, axes = eigh(jitter, trait.noise_covariance())
        sizes = (trait.drift, trait.jump, trait.spread)
        drift, jump, spread = (
            ((trait.covariance(s, values) @ axes) * axes).sum(1).T for s in sizes
        )
        weights = 1 / (np.minimum(noise, _UNMEASURED**2 * jitters.max()) + jitters[:, None])
        self.frames = weights, (values @ axes).T, drift + trait.jump_chance * jump, spread


def _jitter(trait: Trait, values: Floats, noise: Floats, owners: NDArray) -> Floats:
    """Its covariance, from the differences between frames of one address."""
    rows = np.flatnonzero(np.isfinite(noise))
    rows = rows[np.argsort(owners[rows], kind="stable")]
    is_pair = np.diff(owners[rows]) == 0
    steps = np.diff(values[rows], axis=0)[is_pair] / 2**0.5
    step_noise = (noise[rows][1:] + noise[rows][:-1])[is_pair] / 2
    stated, shape = np.square(trait.jitter) * np.eye(len(trait.columns)), trait.noise_covariance()
    weights = (1 + step_noise * np.trace(shape) / np.trace(stated)) ** -2
    # A spoofed address, or a radio with two modes, must not widen everyone's.
    excess = (steps**2).sum(axis=1) * weights**0.5 / np.trace(stated)
    weights *= excess <= 25 * (np.median(excess) if len(excess) else 0)
    seen = (steps.T * weights) @ steps - weights @ step_noise * shape
    sizes, turns = np.linalg.eigh(seen)
    seen = turns * sizes.clip(min=0) @ turns.T
    return (seen + _PRIOR_FRAMES * stated) / (weights.sum() + _PRIOR_FRAMES)


class _Groups(NamedTuple):
    """Arrays of (axes, groups), but for the time. The last three are variances."""

    times_s: Floats
    weights: Floats
    means: Floats
    drifts: Floats
    spreads: Floats
    scatters: Floats
    """Among a group's addresses."""

    def pooled(self, into: NDArray[np.intp]) -> "_Groups":
        order = np.argsort(into, kind="stable")
        starts = np.flatnonzero(np.diff(into[order], prepend=-1))
        weights = self.weights[:, order]
        total = np.add.reduceat(weights, starts, axis=1)

        def mean(values: Floats) -> Floats:
            return np.add.reduceat(values[:, order] * weights, starts, axis=1) / total

        means = mean(self.means)
        scatters = mean(self.scatters + (self.means - means[:, into]) ** 2)
        times_s = np.maximum.reduceat(self.times_s[order], starts)
        return _Groups(times_s, total, means, mean(self.drifts), mean(self.spreads), scatters)


def _partners(groups: _Groups, axes: Sequence[_Axes], sizes: NDArray) -> NDArray[np.intp]:
    """For each group the one that it would best join, or itself."""
    count = len(sizes)
    leading = next((each for each in axes if each.trait.part is CRYSTAL), axes[0])
    order = np.argsort(groups.means[leading.span.start], kind="stable")
    fields = np.array([1 / groups.weights, *groups[2:]])[..., order]
    times_s, sizes = groups.times_s[order], sizes[order]
    best, partners = np.full(count, np.log(np.clip(count, *_LIKELY_RADIOS))), np.arange(count)
    for step in range(1, min(_NEIGHBOURS + 1, count)):
        first, second = np.arange(count - step), np.arange(step, count)
        apart_s = abs(times_s[step:] - times_s[:-step])
        smaller, larger = np.sort([sizes[step:], sizes[:-step]], axis=0)
        odds = _log_odds(fields[..., :-step], fields[..., step:], apart_s, smaller, axes)
        # One more address of a flood is likely. Joining two large groups wrongly costs most.
        odds += np.log(larger / np.minimum(smaller, _LARGE_GROUP) ** 2)
        for own, other in ((first, second), (second, first)):
            is_better = odds > best[own]
            best[own[is_better]], partners[own[is_better]] = odds[is_better], other[is_better]
    return order[partners][np.argsort(order)]


def _log_odds(
    first: Floats, second: Floats, apart_s: Floats, smaller: NDArray, axes: Sequence[_Axes]
) -> Floats:
    """For one radio against two. Each side is the variance of its mean, then as in `_Groups`."""
    variance, _, drift, _, scatter = first + second
    drifted = np.minimum(_DRIFT_AT_ONCE**2 + apart_s / _DRIFT_TIME_S, 2)
    squares = (first[1] - second[1]) ** 2
    # Two large groups, formed by likeness, may be two sides of one radio's cloud.
    one = variance + drifted * drift / 2 + scatter * (smaller - 1) / (smaller + _CLOUD_ADDRESSES)
    two = one + 2 * np.minimum(first[3], second[3])
    log_ratios = np.log(two / one) + (_FREEDOM + 1) * np.log(
        (_FREEDOM + squares / two) / (_FREEDOM + squares / one)
    )
    total = np.zeros(len(apart_s))
    for each in axes:
        chance = _OTHER_CRYSTAL_CHANCE if each.trait.part is CRYSTAL else _OTHER_MODE_CHANCE
        total += np.logaddexp(
            each.trait.credit * log_ratios[each.span].sum(axis=0) / 2, np.log(chance)
        )
    return total
