"""How much each radio's frames vary: by its own showing, or where that is thin by the fleet's."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Size, Trait

_PRIOR_FRAMES = 2.0  # what a trait's stated jitter counts for against the fleet's
_FLEET_FRAMES_PER_COLUMN = 3.0  # and the fleet's against a radio's own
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
    trait: Trait, products: Floats, lagged: Floats, weight: Floats, radio: NDArray[np.intp]
) -> Steadiness:
    """From the profiles' sums; `radio` numbers each profile's radio from 0."""
    width = len(trait.columns)
    sums, weight = np.zeros((radio.max() + 1, 2, width, width)), np.bincount(radio, weight)
    np.add.at(sums, radio, np.stack([products, lagged], axis=1))
    scale = np.resize(trait.jitter, width)
    own = sums / np.outer(scale, scale) / np.maximum(weight, 1e-9)[:, None, None, None]

    # Neither a chatty radio nor an odd one may speak for the fleet.
    votes = np.minimum(weight, _MOST_FRAMES_OF_ONE_RADIO)
    sizes = np.trace(own[:, 0], axis1=1, axis2=2).clip(min=0.1 * width)
    usual = _ODD_RATIO * np.quantile(sizes[votes >= votes.max() / 10], 0.5, method="lower")
    fleet = np.tensordot(votes * np.minimum(1, usual / sizes), own, 1)
    fleet[0] += _PRIOR_FRAMES * np.eye(width)
    fleet /= votes.sum() + _PRIOR_FRAMES

    fleet_frames = _FLEET_FRAMES_PER_COLUMN * width
    own_share = (weight / (weight + fleet_frames))[:, None, None, None]
    total, lasting = (own_share * own + (1 - own_share) * _positive_part(fleet)).swapaxes(0, 1)
    wander = _positive_part(lasting)
    jitter = _positive_part(total - wander)
    return Steadiness(jitter * np.outer(scale, scale), wander * np.outer(scale, scale), weight)


def with_learnt_sizes(trait: Trait, means: Floats, products: Floats, weight: Floats) -> Trait:
    """A trait of which nothing is known takes its sizes from the enrolled radios."""
    if np.any(trait.jitter):
        return trait
    seen = np.diag(products.sum(axis=0)) / max(weight.sum(), 1)
    jitter = np.sqrt(np.maximum(seen, 1e-12 * (means**2).mean(axis=0) + 1e-30))
    return replace(
        trait,
        jitter=2 * jitter,
        drift=Size(jitter / 10),
        spread=Size(np.hypot(means.std(axis=0), jitter)),
        noise_shape=np.diag(jitter**2),
    )


def _positive_part(matrices: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(matrices)
    return (axes * sizes.clip(min=0)[..., None, :]) @ axes.swapaxes(-1, -2)
