"""The one comparison: the odds that two sets of readings come from one radio.

    reading = make + radio + mode + occasion + receiver(t) + jitter + stated noise

docs/model.md has the equations, under these names. Arrays have the axes or the traits first, and
the rest of their shapes broadcast. A value on the axes is in units of a radio's usual variation.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from rffi.features.traits import Floats, Part, Trait, spans_of, widths_of
from rffi.identification import constants as c
from rffi.identification.sizes import Sizes

Singles: TypeAlias = NDArray[np.float32]

FARTHEST = 1e6  # so that no square overflows


class Heard(NamedTuple):
    """Sets of frames, each pooled into one reading."""

    mean: Singles
    noise: Singles
    """The variance that the frames' stated noise leaves in the mean."""
    share: Singles
    """The share of one frame's jitter that is left in it."""
    shown: NDArray[np.bool_]
    """For each trait."""

    def at(self, index: ArrayLike | slice) -> "Heard":
        return Heard(*(field[..., index] for field in self))

    def as_single_frames(self) -> "Heard":
        """For sets that were parted by how they differ, so that their noise did not average out."""
        return Heard(self.mean, self.noise / self.share, np.ones_like(self.share), self.shown)


class Known(NamedTuple):
    """Sets of frames with all that is known of their senders."""

    mean: Singles
    error: Singles
    """Of the mean, from noise and jitter."""
    jitter: Singles
    wander: Singles
    """The slow change within one occasion, which consecutive frames share."""
    drift: Singles
    jump: Singles
    occasions: Singles
    """Over how many the mean was taken."""
    centre: Singles
    spread: Singles
    """The make's mean, and its radios about that."""
    shown: NDArray[np.bool_]
    other_make_chance: Singles

    def at(self, index: ArrayLike) -> "Known":
        return Known(*(field.take(index, axis=-1) for field in self))


class Odds(NamedTuple):
    """Natural logarithms."""

    likelihood: Singles
    """Of what was heard, if the known radio sent it."""
    stranger: Singles
    """The odds that another radio like the fleet's did."""
    against: Singles
    """The odds that anyone else did: such a stranger, or an imitator."""
    by_trait: Singles
    """The odds that each trait alone gives for a stranger."""


class Comparer:
    def __init__(self, traits: Sequence[Trait], sizes: Sizes) -> None:
        self.traits, self.sizes = traits, sizes
        self._widths = np.array(widths_of(traits))
        self.trait_of = np.repeat(np.arange(len(traits)), self._widths)
        """For each axis."""
        self._spans = spans_of(traits)
        self.of = {part: np.array([trait.part is part for trait in traits]) for part in Part}
        """Which traits belong to each part."""
        crystals = np.flatnonzero(self.of[Part.CRYSTAL])
        self.crystal = self._spans[crystals[0]].start if len(crystals) else None
        """Its column and axis, which is in ppm."""

    def pool(self, readings: NDArray) -> Heard:
        """One reading from each row of (sets, frames). A noisy frame counts for less."""
        sizes, shown = self.sizes, np.isfinite(readings["noise"]).T
        values = ((readings["values"] - sizes.usual) @ sizes.axes).clip(-FARTHEST, FARTHEST)
        values = np.ascontiguousarray(values.T, np.float32)
        noise = np.float32(readings["noise"].T[self.trait_of] * sizes.noise[:, None, None])
        noise = noise.clip(max=FARTHEST**2)
        if readings.shape[1] == 1:
            return Heard(values[:, 0], noise[:, 0], np.ones_like(values[:, 0]), shown[:, 0])
        variances = noise + np.float32(sizes.jitter + sizes.wander)[:, None, None]
        weights = 1 / variances
        weights /= weights.sum(axis=1, keepdims=True)
        mean = (weights * values).sum(axis=1, keepdims=True)
        median = np.median(np.where(shown[self.trait_of], values, mean), axis=1, keepdims=True)
        of_median = np.median(variances, axis=1, keepdims=True) / readings.shape[1]
        reach = c.STRAY_DEVIATIONS * np.sqrt(variances + of_median)
        mean = (weights * values.clip(median - reach, median + reach)).sum(axis=1)
        return Heard(mean, (weights**2 * noise).sum(1), (weights**2).sum(1), shown.any(axis=1))

    def compare(
        self,
        heard: Heard,
        known: Known,
        apart_s: Floats | float = np.inf,
        receiver_doubt: Floats | float = 0.0,
    ) -> Odds:
        """`receiver_doubt` is the chance that the receiver's crystal is not where it was taken."""
        occasion = _occasion(apart_s, c.AT_ONCE)
        own, sibling, any_make = self._densities(heard, known, apart_s, receiver_doubt)
        # What is not known says nothing of this radio, and what was not heard says nothing at all.
        own, any_make = (np.where(known.shown, each, sibling) for each in (own, any_make))
        own, sibling, any_make = (each * heard.shown for each in (own, sibling, any_make))
        # Two makes, or two modes, differ in some traits and agree in others.
        other_make = _either(sibling, any_make, c.EVEN_CHANCE)
        other_mode = _either(sibling, any_make, c.FAR_MODE_CHANCE)

        def total(density: Singles, traits: NDArray[np.bool_]) -> Singles:
            return density[traits].sum(axis=0)

        chain, place = self.of[Part.CHAIN], self.of[Part.PLACE]
        likelihood = total(own, ~(chain | place))
        for part, chance in ((chain, c.NEW_MODE_CHANCE), (place, c.MOVED_CHANCE)):
            likelihood += _either(total(own, part), total(other_mode, part), occasion * chance)
        stranger = _either(sibling.sum(axis=0), other_make.sum(axis=0), known.other_make_chance)

        # An imitator has set the crystal, and may have copied any of the other traits.
        crystal, clock = self.of[Part.CRYSTAL], self.of[Part.CLOCK]
        rest = ~(crystal | clock)
        untouched = _either(total(sibling, rest), total(other_make, rest), c.EVEN_CHANCE)
        copied = total(_either(other_make, own, c.EVEN_CHANCE), rest)
        imitator = total(own, crystal) + total(other_make, clock)
        imitator += _either(untouched, copied, c.COPY_CHANCE)
        anyone = _either(stranger, imitator, c.EVEN_CHANCE)
        return Odds(likelihood, stranger - likelihood, anyone - likelihood, other_make - own)

    def _densities(
        self, heard: Heard, known: Known, apart_s: Floats | float, doubt: Floats | float
    ) -> tuple[Singles, Singles, Singles]:
        """Each trait's log density: from the known radio, from its sibling, and from any make."""
        column = (-1,) + (1,) * (heard.mean.ndim - 1)
        frame = heard.noise + heard.share * known.jitter + known.wander
        offset = heard.mean - known.centre

        def after(change: Singles, freedom: float) -> Singles:
            # The known set lies off its radio too, which is therefore nearer to its make's centre.
            error = known.error + change / (2 * known.occasions)
            gain = known.spread / (known.spread + error)
            deviation = offset - gain * (known.mean - known.centre)
            variance = gain * error + change / 2 + frame
            self._correct_crystal(deviation, variance, heard.noise)
            return self._log_t(deviation, variance, freedom)

        jump_chance = np.float32(self.sizes.jump_chance).reshape(column)
        day = (known.drift + jump_chance[self.trait_of] * known.jump) / 2
        sibling = self._log_t(offset, known.spread + day + frame, c.OWN_FREEDOM)
        makes = np.float32(self.sizes.makes).reshape(column)
        any_make = self._log_t(heard.mean, makes + frame, c.OTHER_FREEDOM)
        occasion = _occasion(apart_s, c.AT_ONCE)
        drifted = after(occasion * known.drift, c.OWN_FREEDOM)
        jumped = after(known.drift + known.jump, c.OTHER_FREEDOM)
        own = _either(drifted, jumped, _occasion(apart_s, c.JUMP_AT_ONCE) * jump_chance)
        own = _either(own, any_make, occasion * c.LAPSE_CHANCE)

        if (axis := self.crystal) is not None:
            crystal, variance = self.trait_of[axis], c.RECEIVER_PPM**2 + frame[axis]
            squares = np.square(heard.mean[axis] - known.mean[axis]) / variance
            shifted = _student(squares, np.log(variance), c.OTHER_FREEDOM)
            # The more the receiver is doubted, the likelier the crystals share no offset at all.
            own[crystal] = _either(own[crystal], _either(shifted, any_make[crystal], doubt), doubt)
            sibling[crystal] = _either(sibling[crystal], any_make[crystal], doubt)
        return own, sibling, any_make

    def by_trait(self, terms: Singles) -> Singles:
        """Their sums over each trait's axes."""
        sums = terms[[span.start for span in self._spans]]
        for index, span in enumerate(self._spans):
            for axis in range(span.start + 1, span.stop):
                sums[index] += terms[axis]
        return sums

    def _correct_crystal(self, deviation: Singles, variance: Singles, noise: Singles) -> None:
        """Where one fit gave both, another trait's deviation shows some of the crystal's noise."""
        axes = np.flatnonzero(self.sizes.crystal_correlation)
        if not len(axes):
            return
        shared = (np.sqrt(noise[axes]).T * np.float32(self.sizes.crystal_correlation[axes])).T
        gain = shared / variance[axes]
        errors = (gain * deviation[axes]).sum(axis=0).clip(-c.STRAY_DEVIATIONS, c.STRAY_DEVIATIONS)
        deviation[self.crystal] -= errors * np.sqrt(noise[self.crystal])
        variance[self.crystal] -= (gain * shared).sum(axis=0) * noise[self.crystal]

    def _log_t(self, deviation: Singles, variance: Singles, freedom: float) -> Singles:
        """For each trait."""
        squares, volume = map(self.by_trait, (np.square(deviation) / variance, np.log(variance)))
        widths = self._widths.reshape((-1,) + (1,) * (volume.ndim - 1))
        return _student(squares, volume, freedom, widths)


def _occasion(apart_s: Floats | float, at_once: float) -> Singles:
    """The share of a day's change that can have come about."""
    return np.float32(np.minimum(at_once + apart_s / c.OCCASION_S, 1))


def _student(squares: Singles, volume: Any, freedom: float, width: Any = 1) -> Singles:
    """The log density of Student's t, from its squared distance and its variances' logarithms."""
    peak = gammaln((freedom + width) / 2) - gammaln(freedom / 2) - width / 2 * np.log(freedom)
    tail = np.float32(freedom + width) * np.log(1 + squares / freedom)
    return np.float32(peak) - (volume + tail) / 2


def _either(usual: Singles, other: Singles, other_chance: Floats | float) -> Singles:
    """Like `np.logaddexp` of the two with their chances, which is ten times slower."""
    chance, top = np.float32(other_chance), np.maximum(usual, other)
    return top + np.log((1 - chance) * np.exp(usual - top) + chance * np.exp(other - top) + 1e-37)
