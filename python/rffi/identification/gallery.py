"""The enrolled radios, laid out for finding those that frames may be from."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import USUAL_FREQUENCY_HZ, Floats, Part, Trait
from rffi.identification import constants as c
from rffi.identification.comparison import Comparer, Heard, Known, Odds, Singles
from rffi.identification.known import known_of, on_one_receiver
from rffi.identification.learning import learn
from rffi.identification.sizes import Sizes

SHORTLIST = 8
_PAIRS_AT_ONCE = 2**12  # of a decision and a profile; the arrays then stay in the cache


class Gallery:
    """`labels` are the radios' in sorted order, and `radio` gives each profile's among them."""

    def __init__(
        self, profiles: NDArray, traits: Sequence[Trait], sizes: Sizes | None = None
    ) -> None:
        """Without `sizes`, they are learnt from the profiles."""
        self.profiles = profiles = on_one_receiver(profiles, traits)
        self.labels, self.radio = np.unique(profiles["label"], return_inverse=True)
        known_hz = pd.Series(profiles["frequency_hz"][profiles["frequency_hz"] > 0])
        self.frequency_hz = float(known_hz.mode()[0]) if len(known_hz) else None
        """That of most of its captures, if any had one."""
        self.comparer = Comparer(traits, sizes or learn(profiles, traits))
        self.known = self._pooled_by_radio(self._completed(known_of(profiles, self.comparer)))

        known, trait_of = self.known, self.comparer.trait_of
        means = np.where(known.shown[trait_of], known.mean, known.centre)
        self._powers = np.concatenate([means, means**2])
        jump_chance = self.comparer.sizes.jump_chance[trait_of, None]
        lasting = known.error + known.wander + known.drift + jump_chance * known.jump
        self.usual_jitter, self.usual_lasting, self.usual_spread = (
            np.float32(np.median(field, axis=1, keepdims=True))
            for field in (known.jitter, lasting, known.spread)
        )
        # A wide trait that has lapsed, or a place that has changed, would drown all the others.
        chance = np.where(self.comparer.of[Part.PLACE], c.MOVED_CHANCE, c.LAPSE_CHANCE)
        self._lapses = np.float32(chance[trait_of, None] * self.usual_spread)

    def __len__(self) -> int:
        return len(self.profiles)

    def frequencies_taken(self, heard_hz: Floats) -> Floats:
        """Where one side's frequency is unknown, it is taken to be the other's."""
        if not self.frequency_hz:
            return np.full(len(heard_hz), USUAL_FREQUENCY_HZ)
        return np.where(heard_hz > 0, heard_hz, self.frequency_hz)

    def batches(self, count: int, profiles_each: int) -> Iterator[slice]:
        step = max(1, _PAIRS_AT_ONCE // max(profiles_each, len(self) // 256))
        return (slice(start, start + step) for start in range(0, count, step))

    def usual_variance(self, heard: Heard) -> Singles:
        """(axes, sets): of each about its own radio's profile."""
        return heard.noise + heard.share * self.usual_jitter + self.usual_lasting

    def rough_distances(self, heard: Heard) -> Singles:
        """(sets, all profiles), less a constant for each set: one matrix product."""
        weight = 1 / (self.usual_variance(heard) + self._lapses)
        return np.concatenate([-2 * weight * heard.mean, weight]).T @ self._powers

    def compare_all(self, heard: Heard, known: Known, doubt: NDArray | float = 0.0) -> Odds:
        """(sets, radios), each radio by its best profile. `by_trait` is by profile."""
        order = np.argsort(self.radio, kind="stable")
        starts = np.searchsorted(self.radio[order], np.arange(len(self.labels)))
        odds = self.comparer.compare(
            heard.at(np.arange(heard.mean.shape[1])[:, None]),
            known.at(order[None]),
            receiver_doubt=np.reshape(doubt, (-1, 1)),
        )
        stranger, against = np.minimum.reduceat([odds.stranger, odds.against], starts, 2)
        likelihood = np.maximum.reduceat(odds.likelihood, starts, 1)
        return Odds(likelihood, stranger, against, odds.by_trait)

    def _completed(self, known: Known) -> Known:
        """What one mode does not show is taken from the radio's largest that does.

        Otherwise an impostor could pass as the mode that shows least, such as 802.11b's.
        """
        for index, shown in enumerate(known.shown):
            counts = pd.Series(self.profiles["frame_count"] * shown)
            largest = counts.groupby(self.radio).idxmax().to_numpy()[self.radio]
            source = np.where(shown, np.arange(len(self)), largest)
            axes = self.comparer.trait_of == index
            for field in known[:-2]:
                field[axes] = field[axes][:, source]
            shown[:] = shown[source]
        return known

    def _pooled_by_radio(self, known: Known) -> Known:
        """Each trait of a profile, averaged with its radio's other profiles where they agree."""
        order = np.lexsort((-self.profiles["frame_count"], self.radio))
        firsts = np.searchsorted(self.radio[order], self.radio)
        ranks = np.arange(min(np.bincount(self.radio).max(), SHORTLIST))[:, None]
        others = order[(firsts + ranks).clip(max=len(self) - 1)]
        is_other = (self.radio[others] == self.radio) & (others != np.arange(len(self)))
        own, lasting = known.mean[:, None], known.error + known.wander + known.drift / 2
        squares = (known.mean[:, others] - own) ** 2 / (lasting[:, others] + lasting[:, None])
        excess = self.comparer.by_trait(squares - 1)[self.comparer.trait_of]
        agrees = is_other & (excess < c.STRAY_DEVIATIONS**2)
        weights = agrees * lasting[:, None] / lasting[:, others]
        total = 1 + weights.sum(axis=1)
        mean = (known.mean + (weights * known.mean[:, others]).sum(axis=1)) / total
        return known._replace(mean=mean, error=known.error / total, occasions=total)


def nearest(distances: Singles, count: int) -> NDArray[np.intp]:
    """The positions of each row's `count` least values, in no order."""
    rows, width = distances.shape
    if width <= count:
        return np.broadcast_to(np.arange(width), distances.shape)
    folds = int(np.sqrt(width / count))
    if folds < 3:
        return np.argpartition(distances, count, axis=1)[:, :count]
    # Partitioning is slow. The least values lie in the stacks whose own least values are least.
    stacks = -(-width // folds)
    padded = np.full((rows, folds, stacks), np.inf, distances.dtype)
    padded.reshape(rows, -1)[:, :width] = distances
    chosen = nearest(padded.min(axis=1), count)
    positions = (chosen[:, None] + stacks * np.arange(folds)[:, None]).reshape(rows, -1)
    values = np.take_along_axis(padded.reshape(rows, -1), positions, axis=1)
    return np.take_along_axis(positions, nearest(values, count), axis=1).clip(max=width - 1)
