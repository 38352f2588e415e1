"""All that a model keeps of its training frames: sums, for each mode of a radio in each capture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Trait, readings_dtype, spans_of

TEXT_FIELDS = ("label", "address", "capture_id")
"""`address` holds each address that the radio used, with spaces between."""


def profile_dtype(traits: Sequence[Trait]) -> np.dtype:
    widths = np.array([len(trait.columns) for trait in traits])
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
    widths = [len(trait.columns) for trait in traits]
    blocks = np.split(flat, np.cumsum(np.square(widths))[:-1], axis=1)
    return [block.reshape(-1, n, n) for block, n in zip(blocks, widths, strict=True)]


def sum_up(readings: NDArray, traits: Sequence[Trait]) -> NDArray:
    """One profile, its texts and frequency still to be set, from frames in the order of time."""
    count, profile = len(readings), np.zeros((), profile_dtype(traits))
    pooled = pool(readings[None], traits)[0]
    profile["frame_count"] = count
    profile["mean"], profile["mean_noise"] = pooled["values"], pooled["noise"]
    weights = _weights(readings["noise"], traits)
    # Taking out the mean costs one frame's worth of variance, and makes neighbours anticorrelated.
    freedom = 1 - 1 / count
    profile["weight"] = (weights**2).sum(axis=0) * freedom
    noise = (weights**2 * np.where(weights > 0, readings["noise"], 0)).sum(axis=0) * freedom
    deviations = readings["values"] - pooled["values"]
    all_products, all_lagged = [], []
    for index, (trait, span) in enumerate(zip(traits, spans_of(traits), strict=True)):
        weighted = deviations[:, span] * weights[:, index, None]
        products, lagged = weighted.T @ weighted, weighted[1:].T @ weighted[:-1]
        all_products.append((products - noise[index] * trait.noise_covariance()).ravel())
        all_lagged.append(((lagged + lagged.T) / 2 + products / count).ravel())
    profile["products"], profile["lagged_products"] = map(np.hstack, (all_products, all_lagged))
    return profile


def as_readings(profiles: NDArray, traits: Sequence[Trait]) -> NDArray:
    """The profiles' means, to be compared like any pooled frames."""
    readings = np.empty(len(profiles), readings_dtype([len(t.columns) for t in traits]))
    readings["values"], readings["noise"] = profiles["mean"], profiles["mean_noise"]
    readings["jitter_share"] = 1 / profiles["frame_count"][:, None]
    return readings


def pool(readings: NDArray, traits: Sequence[Trait], trust: Floats | float = 1.0) -> NDArray:
    """One reading from each row of (decisions, frames). A noisy frame counts for less."""
    if readings.shape[1] == 1:
        return readings[:, 0]
    weights = _weights(readings["noise"], traits) * np.asarray(trust)[..., None]
    totals = weights.sum(axis=1, keepdims=True)
    shares = weights / np.where(totals > 0, totals, 1)
    widths = [len(trait.columns) for trait in traits]
    pooled = np.empty(len(readings), readings.dtype)
    pooled["values"] = (np.repeat(shares, widths, axis=2) * readings["values"]).sum(axis=1)
    noise = (shares**2 * np.where(shares > 0, readings["noise"], 0)).sum(axis=1)
    pooled["noise"] = np.where(totals[:, 0] > 0, noise, np.inf)
    pooled["jitter_share"] = (shares**2).sum(axis=1)
    return pooled


def _weights(noise: Floats, traits: Sequence[Trait]) -> Floats:
    """Near 1 for a clean frame, and in inverse proportion to its noise for a noisy one."""
    tolerable = np.array([np.mean(trait.jitter) ** 2 / 4 or 1.0 for trait in traits])
    return tolerable / (tolerable + noise)
