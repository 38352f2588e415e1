"""What the comparison takes as known of a sender, from its profile or from frames just heard."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import Floats, Part, Trait, spans_of
from rffi.identification import constants as c
from rffi.identification.comparison import FARTHEST, Comparer, Known, Singles
from rffi.identification.learning import log_t
from rffi.identification.profiles import matrices
from rffi.identification.sizes import Sizes


def known_of(profiles: NDArray, comparer: Comparer) -> Known:
    sizes, shown = comparer.sizes, np.isfinite(profiles["mean_noise"])
    noise = np.where(shown, profiles["mean_noise"], 0)[:, comparer.trait_of] * sizes.noise
    counts = profiles["frame_count"][:, None]
    jitter, wander = _own_steadiness(profiles, noise * counts, comparer)
    mean = (profiles["mean"] - sizes.usual) @ sizes.axes
    return _known(mean, noise + jitter / counts, jitter, wander, shown, comparer)


def just_heard(readings: NDArray, comparer: Comparer) -> Known:
    """Of each row of (sets, frames). Its sender may be of a make that the fleet does not have."""
    sizes, pooled = comparer.sizes, comparer.pool(readings)
    singles = comparer.pool(readings.reshape(-1, 1))
    mean, noise, shown = (
        field.T.reshape(*readings.shape, -1)
        for field in (singles.mean, singles.noise, singles.shown[comparer.trait_of])
    )
    excess = np.where(shown, (mean - pooled.mean.T[:, None]) ** 2 - noise, 0)
    scatter = excess.sum(axis=1) / shown.sum(axis=1).clip(1)
    jitter = np.maximum(_along(sizes.prior_jitter, pooled.mean.T, sizes), sizes.jitter)
    # Scatter beyond that may be a walk, or a switch of antennas, which pooling does not lessen.
    wander = np.maximum(scatter - jitter, sizes.wander)
    error = pooled.noise.T + jitter * pooled.share.T
    known = _known(pooled.mean.T, error, jitter, wander, pooled.shown.T, comparer)
    return known._replace(centre=known.mean, spread=2 * known.spread)


def _known(
    mean: Floats, error: Floats, jitter: Floats, wander: Floats, shown: NDArray, comparer: Comparer
) -> Known:
    """The arguments have a row for each set."""
    sizes = comparer.sizes
    drift, jump = _along(sizes.drift, mean, sizes), _along(sizes.jump, mean, sizes)
    squares = ((mean - centre) ** 2 * shown[:, comparer.trait_of] for centre in sizes.centres)
    fits = [
        log_t(each, spread + drift + error, c.OTHER_FREEDOM)
        for each, spread in zip(squares, sizes.spreads, strict=True)
    ]
    make = np.argmax(fits, axis=0)
    share = sizes.radio_counts[make] / (sizes.radio_counts.sum() + 1)
    return Known(
        mean=_singles(mean),
        error=_singles(error),
        jitter=_singles(jitter),
        wander=_singles(wander),
        drift=_singles(drift),
        jump=_singles(jump),
        occasions=_singles(np.ones_like(mean)),
        centre=_singles(sizes.centres[make]),
        spread=_singles(sizes.spreads[make]),
        shown=shown.T,
        other_make_chance=_singles(c.EVEN_CHANCE * (1 - share)),
    )


def _along(size: Floats, mean: Floats, sizes: Sizes) -> Floats:
    """A size that is given by column, along the axes, for sets with these means."""
    return (size[0] + size[1] * sizes.values_of(mean) ** 2) @ sizes.axes**2


def _singles(rows: Floats) -> Singles:
    return np.ascontiguousarray(rows.T.clip(-(FARTHEST**2), FARTHEST**2), np.float32)


def _own_steadiness(profiles: NDArray, noise: Floats, comparer: Comparer) -> tuple[Floats, Floats]:
    """Each profile's jitter and wander: the fleet's, but for what chance does not explain."""
    sizes, traits = comparer.sizes, comparer.traits
    blocks = [sizes.axes[span, span] for span in spans_of(traits)]
    weight = profiles["weight"][:, comparer.trait_of]

    def along(name: str) -> Floats:
        each = zip(matrices(profiles[name], traits), blocks, strict=True)
        return np.hstack([((sums @ axes) * axes).sum(axis=1) for sums, axes in each])

    fleet = np.array([sizes.jitter + sizes.wander, sizes.wander])[:, None]
    departure = np.array([along("products"), along("lagged_products")]) / weight.clip(1e-9) - fleet
    surprise = pd.DataFrame((weight * (departure / (fleet[0] + noise)) ** 2).mean(axis=0).T / 2)
    surprise = surprise.groupby(comparer.trait_of).transform("mean").to_numpy().T
    # James and Stein's estimate, and no surer than its frames make it.
    own_share = (1 - c.SURPRISE / surprise.clip(c.SURPRISE)) * weight / (weight + 1)
    total, wander = fleet + own_share * departure
    wander = wander.clip(0)
    return np.maximum(total - wander, sizes.jitter / c.PRIOR_WEIGHT), wander


def on_one_receiver(profiles: NDArray, traits: Sequence[Trait]) -> NDArray:
    """The profiles as the receiver of their largest capture would have heard them all."""
    profiles = profiles.copy()
    for trait, span in zip(traits, spans_of(traits), strict=True):
        if trait.part is not Part.CRYSTAL:
            continue
        ppm, known = profiles["mean"][:, span.start], dict[str, float]()
        captures = pd.Series(ppm).groupby(profiles["capture_id"], sort=False).indices.values()
        for rows in sorted(captures, key=len, reverse=True):
            heard = dict(zip(profiles["label"][rows], ppm[rows], strict=True))
            offsets = [heard[label] - known[label] for label in heard.keys() & known.keys()]
            offset_ppm = np.median(offsets) if len(offsets) >= c.LEAST_FRAMES else 0.0
            ppm[rows] -= offset_ppm
            known.update(
                {label: heard[label] - offset_ppm for label in heard.keys() - known.keys()}
            )
    return profiles
