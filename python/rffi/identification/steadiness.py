"""How much each radio's frames vary: by its own showing, or where that is thin by the fleet's."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Size, Trait

_PRIOR_FRAMES = 2.0  # what a trait's stated jitter counts for against the fleet's
_FLEET_READINGS = 4.0  # and the fleet's against a radio's own, in single numbers
_CHANCE_SURPRISE = 2.0
_LEAST_VARIANCE = 1e-3  # as a share of the stated jitter's
_MOST_FRAMES_OF_ONE_RADIO = 30.0
_ODD_RATIO = 2.0


@dataclass(frozen=True)
class Steadiness:
    """Of one trait, for each radio."""

    jitter: Floats
    """The covariance of what is new with each frame, and so averages out."""
    wander: Floats
    """That of the slow change within a capture, which consecutive frames share."""
    freedom: Floats
    """How well those are known, in frames."""


def estimate_steadiness(
    trait: Trait,
    products: Floats,
    lagged: Floats,
    weight: Floats,
    frame_noise: Floats,
    radio: NDArray[np.intp],
) -> Steadiness:
    """From the profiles' sums and the noise of their frames; `radio` numbers them from 0."""
    width, scale = len(trait.columns), np.resize(trait.jitter, len(trait.columns))
    units, own = np.outer(scale, scale), np.zeros((radio.max() + 1, 2, width, width))
    np.add.at(own, radio, np.stack([products, lagged], axis=1) / units)
    noise = np.bincount(radio, weight * np.where(weight > 0, frame_noise, 0))
    weight = np.bincount(radio, weight)
    own /= np.maximum(weight, 1e-9)[:, None, None, None]
    noise = (noise / np.maximum(weight, 1e-9))[:, None, None] * trait.noise_covariance() / units

    fleet = _of_the_fleet(own, weight)
    expected = fleet * _unsteadiness(own[:, 0], fleet[0], noise, weight)[:, None, None, None]
    # James and Stein: a radio departs from that only by as much as chance does not explain.
    seen = expected[:, :1] + noise[:, None] + _LEAST_VARIANCE * np.eye(width)
    departure = np.linalg.solve(seen, own - expected)
    surprise = np.einsum("rkij,rkji,r->rk", departure, departure, weight) / (width * (width + 1))
    own_share = (1 - _CHANCE_SURPRISE / np.maximum(surprise, _CHANCE_SURPRISE))[..., None, None]
    total, lasting = (expected + own_share * (own - expected)).swapaxes(0, 1)
    wander = _positive_part(lasting)
    return Steadiness(_positive_part(total - wander) * units, wander * units, weight)


def _of_the_fleet(own: Floats, weight: Floats) -> Floats:
    """Neither a chatty radio nor an odd one may speak for it."""
    width, votes = own.shape[-1], np.minimum(weight, _MOST_FRAMES_OF_ONE_RADIO)
    sizes = np.trace(own[:, 0], axis1=1, axis2=2).clip(min=0.1 * width)
    usual = _ODD_RATIO * np.quantile(sizes[votes >= votes.max() / 10], 0.5, method="lower")
    fleet = np.tensordot(votes * np.minimum(1, usual / sizes), own, 1)
    fleet[0] += _PRIOR_FRAMES * np.eye(width)
    return _positive_part(fleet / (votes.sum() + _PRIOR_FRAMES))


def _unsteadiness(own: Floats, fleet: Floats, noise: Floats, weight: Floats) -> Floats:
    """Each radio's variances as a multiple of the fleet's: weighted least squares, shrunk to 1."""
    seen = fleet + noise + _LEAST_VARIANCE * np.eye(len(fleet))
    usual, shown = np.linalg.solve(seen, fleet[None]), np.linalg.solve(seen, own)
    fitted, norm = (np.einsum("rij,rji,r->r", usual, x, weight) for x in (shown, usual))
    return (fitted.clip(min=0) + _FLEET_READINGS) / (norm + _FLEET_READINGS)


def with_learnt_sizes(trait: Trait, means: Floats, products: Floats, weight: Floats) -> Trait:
    """Where a trait has no makes, or nothing is known of it, the enrolled radios show its sizes."""
    if trait.part.has_makes:
        return trait
    within = products.sum(axis=0) / max(weight.sum(), 1)
    if not np.any(trait.jitter):
        seen = np.sqrt(np.maximum(np.diag(within), 1e-12 * (means**2).mean(axis=0) + 1e-30))
        trait = replace(trait, jitter=2 * seen, spread=Size(4 * seen), noise_shape=np.diag(seen**2))
    ways = np.linalg.qr(means - means.mean(axis=0), "r") / np.sqrt(len(means))
    return replace(
        trait,
        spread=Size(np.divide(trait.spread.each, len(means)), (1.0,) * len(ways)),
        directions=partial(_same_for_each, ways),
    )


def _same_for_each(ways: Floats, values: Floats) -> Floats:
    return np.broadcast_to(ways, (len(values), *ways.shape))


def _positive_part(matrices: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(matrices)
    return (axes * sizes.clip(min=0)[..., None, :]) @ axes.swapaxes(-1, -2)
