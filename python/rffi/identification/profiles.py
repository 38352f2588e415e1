"""All that a model keeps of its training frames: sums, for each mode of a radio in each capture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Trait, spans_of, widths_of

TEXT_FIELDS = ("label", "address", "capture_id")
"""`address` holds each address that the radio used, with spaces between."""


def profile_dtype(traits: Sequence[Trait]) -> np.dtype:
    widths = np.array(widths_of(traits))
    return np.dtype(
        [
            *((name, object) for name in TEXT_FIELDS),
            ("frequency_hz", float),  # 0 if unknown; the crystal is then taken at the usual one
            ("frame_count", np.int64),
            ("mean", float, (widths.sum(),)),
            ("mean_noise", float, (len(traits),)),  # infinite for a trait that it does not show
            # Each trait's weighted sums over frames: of 1, of the products of their deviations less
            # their noise, and of the products with the next frame's.
            ("weight", float, (len(traits),)),
            ("products", float, ((widths**2).sum(),)),
            ("lagged_products", float, ((widths**2).sum(),)),
        ]
    )


def addresses_and_labels(profiles: NDArray) -> list[tuple[str, str]]:
    """Each pair once. A radio may have several addresses or none, and radios may share one."""
    named = profiles[["address", "label"]].tolist()
    return list(dict.fromkeys((each, label) for used, label in named for each in used.split()))


def matrices(flat: Floats, traits: Sequence[Trait]) -> list[Floats]:
    """Each trait's (profiles, columns, columns) from `products` or `lagged_products`."""
    widths = widths_of(traits)
    blocks = np.split(flat, np.cumsum(np.square(widths))[:-1], axis=1)
    return [block.reshape(-1, n, n) for block, n in zip(blocks, widths, strict=True)]


def sum_up(readings: NDArray, counts: Sequence[int] | NDArray, traits: Sequence[Trait]) -> NDArray:
    """A profile, its texts and frequency still to be set, of each run of so many frames."""
    profiles = np.zeros(len(counts), profile_dtype(traits))
    profiles["frame_count"] = counts = np.asarray(counts)
    starts, run = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    has_next = np.diff(run, append=-1) == 0
    # Taking out the mean costs one frame's worth of variance, and makes neighbours anticorrelated.
    freedom = 1 - 1 / counts
    sums = (matrices(profiles[name], traits) for name in ("products", "lagged_products"))

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)

    for index, (trait, span, products, lagged) in enumerate(
        zip(traits, spans_of(traits), *sums, strict=True)
    ):
        is_shown = np.isfinite(readings["noise"][:, index])
        values, noise = readings["values"][:, span], readings["noise"][:, index]
        # Near 1 for a clean frame, and in inverse proportion to its noise for a noisy one.
        tolerable = trait.jitter.variance(values).mean(axis=1) if np.any(trait.jitter.each) else 1
        tolerable = (total(tolerable * is_shown) / total(1.0 * is_shown).clip(1))[run]
        weights = np.where(is_shown, tolerable / (tolerable + noise), 0)
        noise, weight = np.where(is_shown, noise, 0), total(weights).clip(1e-100)

        profiles["mean"][:, span] = mean = total(weights[:, None] * values) / weight[:, None]
        noise_sum = total(weights**2 * noise)
        profiles["mean_noise"][:, index] = np.where(total(is_shown), noise_sum / weight**2, np.inf)
        profiles["weight"][:, index] = total(weights**2) * freedom
        weighted = weights[:, None] * (values - mean[run])
        following = np.roll(weighted, -1, axis=0) * has_next[:, None]
        for column, each in enumerate(weighted.T):
            products[:, column] = total(each[:, None] * weighted)
            lagged[:, column] = total(each[:, None] * following)
        lagged[:] = (lagged + lagged.swapaxes(1, 2)) / 2 + products / counts[:, None, None]
        products -= (noise_sum * freedom)[:, None, None] * trait.noise_covariance()
    return profiles
