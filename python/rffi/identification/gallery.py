"""The enrolled radios, laid out for comparing readings with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import CRYSTAL, Floats, Trait, spans_of
from rffi.identification.crystals import crystal_of
from rffi.identification.profiles import matrices, pool
from rffi.identification.steadiness import Steadiness, estimate_steadiness, with_learnt_sizes
from rffi.identification.trait_density import Fit, Singles, TraitDensity, log_mixture

SHORTLIST = 16
_PAIRS_AT_ONCE = 2**14  # of a decision and a profile; the arrays then stay in the cache
_STRAY_DISTANCE_PER_COLUMN = 3.0


@dataclass(frozen=True)
class Doubt:
    """What else may be true of each decision's crystal reading than what it says."""

    lapse_chance: Floats | float = 0.0
    """That it says nothing, since the receiver's own crystal is not known."""
    variance: Floats | float = 0.0
    """Of the receiver's crystal where it is known, in ppm squared."""
    own_drift_ppm: Floats | None = None
    """For each radio, how far it is known to have drifted since its enrolment."""

    def of(self, rows: slice | NDArray) -> "Doubt":
        chance, variance = (
            x[rows] if isinstance(x, np.ndarray) else x for x in (self.lapse_chance, self.variance)
        )
        return Doubt(chance, variance, self.own_drift_ppm)


@dataclass(frozen=True)
class Comparison:
    """Natural logarithms, of shape (decisions, profiles compared with)."""

    likelihood: Singles
    against_by_part: dict[str, Singles]
    """The odds that a stranger of the same model sent the frames, and not the profile's radio."""

    @property
    def against(self) -> Singles:
        return sum(self.against_by_part.values())


class Gallery:
    """`labels` are the radios' in sorted order, and `radio` gives each profile's among them."""

    def __init__(self, profiles: NDArray, traits: Sequence[Trait]) -> None:
        self.profiles = profiles
        self.labels, self.radio = np.unique(profiles["label"], return_inverse=True)
        self.spans = spans_of(traits)
        self.crystal = crystal_of(traits)
        self.traits = list(traits)
        self._densities: dict[int, TraitDensity] = {}
        """Of the traits that some profile shows, by their position."""
        sums = (matrices(profiles[name], traits) for name in ("products", "lagged_products"))
        for index, (products, lagged) in enumerate(zip(*sums, strict=True)):
            means, weight = profiles["mean"][:, self.spans[index]], profiles["weight"][:, index]
            noise, counts = profiles["mean_noise"][:, index], profiles["frame_count"]
            if np.isinf(noise).all() and index != self.crystal:
                continue
            self.traits[index] = trait = with_learnt_sizes(traits[index], means, products, weight)
            radios = estimate_steadiness(
                trait, products, lagged, weight, noise * counts, self.radio
            )
            steadiness = Steadiness(*(field[self.radio] for field in vars(radios).values()))
            self._densities[index] = TraitDensity(trait, means, noise, counts, steadiness)
            if index == self.crystal:
                shown_ppm = np.sqrt(steadiness.jitter + steadiness.wander).ravel()
                self.crystal_jitter_ppm = np.maximum(shown_ppm, trait.jitter)
        means = np.concatenate([density.fleet_means for density in self._densities.values()])
        self._powers = np.concatenate([means, means**2])

    def __len__(self) -> int:
        return len(self.profiles)

    def batches(self, count: int, profiles_each: int) -> Iterator[slice]:
        step = max(1, _PAIRS_AT_ONCE // max(profiles_each, len(self) // 64))
        return (slice(start, start + step) for start in range(0, count, step))

    def rough_distances(self, readings: NDArray, doubt: Doubt) -> Singles:
        """(decisions, all profiles), less a constant for each decision: one matrix product."""
        points, weights = [], []
        for index, density in self._densities.items():
            own, jump, spread = self._typical_variances(readings, index)
            part = density.trait.part
            chance = part.lapse_chance + doubt.lapse_chance * (part is CRYSTAL)
            # A wide trait that has lapsed would drown all the others.
            spread = spread * np.float32(chance if part.has_makes else 1)
            weights.append(1 / (own + np.float32(2 * density.trait.jump_chance) * jump + spread))
            points.append(self._points(readings, index))
        weight = np.concatenate(weights)
        return np.concatenate([-2 * weight * np.concatenate(points), weight]).T @ self._powers

    def compare(self, readings: NDArray, profiles: NDArray[np.intp], doubt: Doubt) -> Comparison:
        """Each reading with its row of `profiles`."""
        parts: dict = {}
        for trait, fit in self._fits(readings, profiles, doubt):
            own, stranger = parts.get(trait.part, (0, 0))
            parts[trait.part] = own + fit.own, stranger + fit.stranger

        likelihood, against = np.zeros(profiles.shape, np.float32), {}
        for part, (own, stranger) in parts.items():
            sound = (1 - part.lapse_chance) * (1 - doubt.lapse_chance * (part is CRYSTAL))
            either = log_mixture(own, stranger, np.reshape(1 - sound, (-1, 1)))
            likelihood += either
            against[part.name] = stranger - either
        return Comparison(likelihood, against)

    def compare_all(self, readings: NDArray, doubt: Doubt) -> tuple[Singles, Singles]:
        """(decisions, radios), each radio by its best profile: `likelihood`, and less `against`."""
        order = np.argsort(self.radio, kind="stable")
        compared = self.compare(readings, np.tile(order, (len(readings), 1)), doubt)
        starts = np.searchsorted(self.radio[order], np.arange(len(self.labels)))
        likelihood, odds = np.maximum.reduceat([compared.likelihood, -compared.against], starts, 2)
        return likelihood, odds

    def telling_power(self, readings: NDArray) -> Floats:
        """How well each reading, less its crystal, could tell radios of a model apart, in nats."""
        power = np.zeros(len(readings))
        for index in self._densities:
            if index != self.crystal:
                own, _, spread = self._typical_variances(readings, index)
                power += np.log1p(2 * spread / own).sum(axis=0) / 2
        return power

    def differences(
        self, reading: NDArray, profile: int
    ) -> Iterator[tuple[str, str, float, float]]:
        """Column, unit, enrolled and heard value, for the traits of one reading that do not fit."""
        spans = dict(zip(self.traits, self.spans, strict=True))
        for trait, fit in self._fits(reading, np.array([[profile]]), Doubt()):
            if fit.stranger > fit.own:
                heard = reading["values"][0, spans[trait]]
                enrolled = self.profiles["mean"][profile, spans[trait]]
                worst = abs(heard - enrolled).argmax()
                before, now = (float(f"{values[worst]:.4g}") for values in (enrolled, heard))
                yield trait.columns[worst], trait.unit, before, now

    def crystal_variances(self, readings: NDArray) -> Floats:
        """Of each reading about its radio's enrolled crystal, in ppm squared."""
        assert self.crystal is not None
        unit = self._densities[self.crystal].on_fleet_axes(np.array([[0.0], [1.0]]))
        return self._typical_variances(readings, self.crystal)[0][0] / np.ptp(unit) ** 2

    def pool(self, readings: NDArray) -> NDArray:
        """One reading from each row of (decisions, frames), in which a stray counts for less."""
        count, frames = readings.shape
        if frames < 3:
            return pool(readings, self.traits)
        flat, squares, widths = readings.ravel(), 0.0, 0
        for index, density in self._densities.items():
            shape = len(density.fleet_means), count, frames
            points = self._points(flat, index).reshape(shape)
            variances = self._typical_variances(flat, index)[0].reshape(shape)
            measured = np.isfinite(readings["noise"][..., index])
            # The median of the measured frames: the others are sorted behind them.
            ordered = np.sort(np.where(measured, points, np.inf), axis=2)
            middle = (measured.sum(axis=1, keepdims=True) - [1, 0]).clip(min=0) // 2
            median = np.take_along_axis(ordered, middle[None], axis=2).mean(axis=2, keepdims=True)
            variances += np.median(variances, axis=2, keepdims=True) * 2 / frames
            squares += (np.where(measured, points - median, 0) ** 2 / variances).sum(axis=0)
            widths += shape[0]
        # Against the median, so that frames of two radios in equal parts stay a mixture.
        usual = _STRAY_DISTANCE_PER_COLUMN * np.median(squares, axis=1, keepdims=True).clip(widths)
        return pool(readings, self.traits, trust=np.maximum(squares / usual, 1.0) ** -2)

    def _points(self, readings: NDArray, index: int) -> Singles:
        return self._densities[index].on_fleet_axes(readings["values"][:, self.spans[index]])

    def _typical_variances(self, readings: NDArray, index: int) -> tuple[Singles, ...]:
        noise, share = readings["noise"][:, index], readings["jitter_share"][:, index]
        return self._densities[index].typical_variances(noise, share)

    def _fits(
        self, readings: NDArray, profiles: NDArray[np.intp], doubt: Doubt
    ) -> Iterator[tuple[Trait, Fit]]:
        """The crystal's comes last, since another trait may have shown part of its noise."""
        noise, shares = readings["noise"].T, readings["jitter_share"].T
        error, unexplained = np.zeros(1), np.ones(1)
        for index, density in self._densities.items():
            if index != self.crystal:
                points = self._points(readings, index)
                fit = density.fit(points, noise[index], shares[index], profiles)
                if density.trait.crystal_correlation is not None:
                    error, unexplained = density.crystal_error(fit, noise[index], profiles)
                yield density.trait, fit
        if self.crystal is None:
            return
        density, span = self._densities[self.crystal], self.spans[self.crystal]
        own_noise = np.nan_to_num(noise[self.crystal, :, None], posinf=0)
        heard_ppm = readings["values"][:, span] - error * np.sqrt(own_noise)
        if doubt.own_drift_ppm is not None:
            # A radio may be where it has drifted to, or still where it was enrolled.
            drift_ppm = doubt.own_drift_ppm[self.radio[profiles]]
            offset_ppm = heard_ppm - self.profiles["mean"][profiles, span.start]
            heard_ppm = heard_ppm - drift_ppm * (abs(offset_ppm - drift_ppm) < abs(offset_ppm))
        points = density.on_fleet_axes(heard_ppm.reshape(-1, 1))
        left = noise[self.crystal, :, None] * unexplained + np.reshape(doubt.variance, (-1, 1))
        yield density.trait, density.fit(points, left, shares[self.crystal], profiles)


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
