"""Learning `Sizes` from the enrolled fleet, shrunk towards the priors where it shows little."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag, eigh

from rffi.features.traits import Floats, Part, Size, Trait, spans_of
from rffi.identification import constants as c
from rffi.identification.modes import clusters
from rffi.identification.profiles import matrices
from rffi.identification.sizes import Sizes

_FACTORS = 2 ** np.arange(-3, 4.1, 0.5)
_MOST_PAIRS = 1000


def learn(profiles: NDArray, traits: Sequence[Trait]) -> Sizes:
    """The profiles' crystals must be as one receiver would have heard them."""
    radio = pd.factorize(profiles["label"], sort=True)[0]
    votes = 1 / np.bincount(radio)[radio]
    sums = zip(
        *(matrices(profiles[n], traits) for n in ("products", "lagged_products")), strict=True
    )
    seen = [
        _Seen(trait, profiles, index, span, *moments)
        for index, (trait, span, moments) in enumerate(
            zip(traits, spans_of(traits), sums, strict=True)
        )
    ]
    make, learnt = _makes(seen), _with_learnt_drift(seen, *_pairs_of_captures(profiles, radio))
    each = [_sizes_of(one, trait, make, votes) for one, trait in zip(seen, learnt, strict=True)]
    joined = {name: np.hstack([own[name] for own in each]) for name in each[0] if name != "axes"}
    axes = block_diag(*(own["axes"] for own in each))
    return Sizes(axes=axes, radio_counts=np.bincount(make, votes), **joined)


class _Seen:
    """What the profiles show of one trait. Covariances are (columns, columns)."""

    def __init__(
        self, trait: Trait, profiles: NDArray, index: int, span: slice, *moments: Floats
    ) -> None:
        self.means, noise = profiles["mean"][:, span], profiles["mean_noise"][:, index]
        self.shown = np.isfinite(noise)
        noise, counts = np.where(self.shown, noise, 0), profiles["frame_count"]
        weight = profiles["weight"][:, index]
        self.trait = (
            trait if np.any(trait.jitter.each) else _scaled(trait, self.means, weight, moments[0])
        )
        self.jitter, self.wander = self._steadiness(weight, *moments)
        shape = self.trait.noise_covariance()
        self.noise = shape * (np.median((noise * counts)[self.shown]) if self.shown.any() else 0)
        self.errors = np.outer(noise, np.diag(shape)) + np.outer(1 / counts, np.diag(self.jitter))

    def _steadiness(
        self, weight: Floats, products: Floats, lagged: Floats
    ) -> tuple[Floats, Floats]:
        """The usual radio's jitter and wander. Neither a chatty nor an odd one speaks for it."""
        prior = self.trait.jitter.variance(np.median(self.means, axis=0))
        own = np.stack([products, lagged]) / weight.clip(1e-9)[:, None, None]
        size = (np.diagonal(own[0], 0, 1, 2) / prior).mean(axis=1).clip(1)
        votes = np.minimum(weight, c.MOST_VOTES)
        usual = np.quantile(size[votes >= votes.max() / 10], 0.5, method="lower")
        total, wander = np.tensordot(votes * np.minimum(1, c.SURPRISE * usual / size), own, (0, 1))
        wander = _positive(wander, prior)
        jitter = _positive(total - wander, prior) + c.PRIOR_WEIGHT * np.diag(prior)
        return jitter / (votes.sum() + c.PRIOR_WEIGHT), wander / (votes.sum() + c.PRIOR_WEIGHT)

    def drift_factors(self, first: NDArray, second: NDArray) -> tuple[float, float, float]:
        """The likeliest multiples of the prior's drift, jump and jump's chance."""
        trait, both = self.trait, self.shown[first] & self.shown[second]
        first, second = first[both], second[both]
        squares = (self.means[first] - self.means[second]) ** 2
        errors = self.errors[first] + self.errors[second] + np.diag(self.wander)
        unchanged = log_t(0 * squares, errors, c.OWN_FREEDOM)

        def densities(size: Size) -> Floats:
            variances = errors + _FACTORS[:, None, None] ** 2 * size.variance(self.means[first])
            return np.exp(log_t(squares, variances, c.OWN_FREEDOM) - unchanged)

        drifts, jumps = densities(trait.drift), densities(trait.jump)
        chances = np.minimum(_FACTORS * trait.jump_chance, 0.5)[:, None]
        # Other hardware under a known name must not pass for drift.
        lapses = c.LAPSE_CHANCE * densities(Size(trait.makes)).max(axis=0) + 1e-30
        mixed = [(1 - chances) * each + chances * jumps[:, None] + lapses for each in drifts]
        prior = np.log(_FACTORS) ** 2
        posterior = np.log(mixed).sum(axis=-1) - prior[:, None, None] - prior[:, None] - prior
        return tuple(_FACTORS[list(np.unravel_index(posterior.argmax(), posterior.shape))])


def _with_learnt_drift(seen: Sequence[_Seen], first: NDArray, second: NDArray) -> list[Trait]:
    factors = np.array([one.drift_factors(first, second) for one in seen])
    # Captures between which even the crystals stayed put show nothing of what a day can do.
    is_crystal = [one.trait.part is Part.CRYSTAL for one in seen]
    if not (factors[is_crystal, 0] > 0.5).any():
        factors = factors.clip(1)
    return [
        replace(
            one.trait,
            drift=one.trait.drift.times(of_drift),
            jump=one.trait.jump.times(of_jump),
            jump_chance=min(of_chance * one.trait.jump_chance, 0.5),
        )
        for one, (of_drift, of_jump, of_chance) in zip(seen, factors, strict=True)
    ]


def _scaled(trait: Trait, means: Floats, weight: Floats, products: Floats) -> Trait:
    """Where nothing is known of a trait, its own scatter sets the scale of its priors."""
    scatter = np.diag(products.sum(axis=0)) / max(weight.sum(), 1)
    seen = np.sqrt(np.maximum(scatter, 1e-12 * (means**2).mean(axis=0) + 1e-30))
    spread = np.hypot(seen, means.std(axis=0))
    return replace(
        trait,
        jitter=Size(seen),
        drift=Size(seen / c.PRIOR_WEIGHT),
        spread=Size(spread),
        makes=c.PRIOR_WEIGHT * spread,
        usual=means.mean(axis=0),
        noise_shape=np.diag(seen**2),
    )


def _makes(seen: Sequence[_Seen]) -> NDArray[np.intp]:
    """A number for each profile. What one does not show is taken to be as in most."""
    values, variances = [], []
    for one in seen:
        usual = np.median(one.means[one.shown], axis=0) if one.shown.any() else 0
        values.append(np.where(one.shown[:, None], one.means, usual))
        # A radio whose trim has jumped is of no other make.
        own = one.errors + sum(s.variance(values[-1]) for s in (one.trait.spread, one.trait.jump))
        variances.append(own if one.trait.part in (Part.RADIO, Part.CHAIN) else own + np.inf)
    make = np.zeros(len(values[0]), np.intp)
    for number, rows in enumerate(
        clusters(np.hstack(values), np.hstack(variances), c.MAKE_DEVIATIONS)
    ):
        make[rows] = number
    return make


def _pairs_of_captures(profiles: NDArray, radio: NDArray) -> tuple[NDArray, NDArray]:
    """The main modes of one radio in two of its captures."""
    capture = pd.factorize(profiles["capture_id"], sort=True)[0]
    order = np.lexsort((-profiles["frame_count"], capture, radio))
    mains = order[np.unique((radio * len(order) + capture)[order], return_index=True)[1]]
    is_pair = np.diff(radio[mains]) == 0
    return mains[:-1][is_pair][:_MOST_PAIRS], mains[1:][is_pair][:_MOST_PAIRS]


def _sizes_of(seen: _Seen, trait: Trait, make: NDArray, votes: Floats) -> dict[str, Floats]:
    """One trait's part of each field of `Sizes`."""
    width, usual = len(trait.columns), np.resize(trait.usual, len(trait.columns))
    makes = np.diag(np.resize(np.square(trait.makes), width))
    centres, spreads = [], []
    for number in range(make.max() + 1):
        own = seen.shown & ((make == number) | (trait.part is Part.PLACE))
        centre, spread = _make(seen, trait, own, votes[own]) if own.any() else (usual, makes)
        centres.append(centre)
        spreads.append(spread)

    typical = np.median(seen.means, axis=0)
    within = seen.jitter + seen.wander + np.diag(trait.drift.variance(typical))
    noise = trait.noise_covariance()
    between = np.average(spreads, axis=0, weights=np.bincount(make))
    # Of the three, noise changes most from frame to frame, so it must be exactly uncorrelated.
    has_shape = trait.noise_shape is not None and trait.part is not Part.MIXTURE
    axes = eigh(within, noise)[1] if has_shape else eigh(between, within + seen.noise)[1]
    axes = (
        np.eye(1) if trait.part is Part.CRYSTAL else axes / np.diag(axes.T @ within @ axes) ** 0.5
    )

    def along(covariances: Floats) -> Floats:
        return ((covariances @ axes) * axes).sum(axis=-2)

    def by_column(size: Size) -> Floats:
        return np.array([np.resize(np.square(each), width) for each in size])

    return {
        "usual": usual,
        "axes": axes,
        "noise": along(noise),
        "crystal_correlation": (trait.crystal_correlation * np.diag(noise) ** 0.5)
        @ axes
        / along(noise) ** 0.5,
        "jitter": along(seen.jitter),
        "wander": along(seen.wander).clip(0),
        "prior_jitter": by_column(trait.jitter),
        "drift": by_column(trait.drift),
        "jump": by_column(trait.jump),
        "jump_chance": np.array([trait.jump_chance]),
        "makes": along(makes),
        "centres": (np.array(centres) - usual) @ axes,
        "spreads": along(np.array(spreads)),
    }


def _make(seen: _Seen, trait: Trait, own: NDArray, votes: Floats) -> tuple[Floats, Floats]:
    """A make's centre, and the covariance of its next radio about that."""
    count, centre = votes.sum(), np.average(seen.means[own], axis=0, weights=votes)
    prior, deviations = trait.spread.variance(centre), seen.means[own] - centre
    occasion = (trait.drift.variance(centre) + trait.jump_chance * trait.jump.variance(centre)) / 2
    scatter, freedom = (deviations.T * votes) @ deviations, max(count - 1, 0)
    errors = np.diag(np.average(seen.errors[own], axis=0, weights=votes) + occasion)
    spread = _positive(scatter - freedom * errors, prior) + c.PRIOR_WEIGHT * np.diag(prior)
    return centre, spread / (freedom + c.PRIOR_WEIGHT) * (1 + 1 / max(count, 1))


def _positive(covariance: Floats, scale: Floats) -> Floats:
    """Without its negative variances. `scale` has variances that make the columns comparable."""
    units = np.sqrt(np.outer(scale, scale))
    sizes, axes = np.linalg.eigh(covariance / units)
    return (axes * sizes.clip(0)) @ axes.T * units


def log_t(squares: Floats, variances: Floats, freedom: float) -> Floats:
    """Student's t over the last axis, less a constant."""
    tail = (freedom + squares.shape[-1]) * np.log1p((squares / variances).sum(axis=-1) / freedom)
    return -(np.log(variances).sum(axis=-1) + tail) / 2
