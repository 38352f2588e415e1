"""All that a model keeps of its training frames. Two enrolments add up without those frames."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.identification.channel_habits import principal_changes
from rffi.identification.traits import Floats, Part, Traits

MAX_HELD_OUT_FRAMES = 5000
_HELD_OUT_PART = 5
_MAX_HELD_OUT_PER_CAPTURE = 50
_OUTLIER_DEVIATIONS = 5
_MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class Enrolment:
    """The first six fields have a row for each capture of each device."""

    addresses: NDArray[np.str_]
    capture_ids: NDArray[np.str_]
    frame_counts: NDArray[np.int64]
    means: Floats
    mean_noise: Floats
    channel_changes: Floats
    """(captures, HABIT_COUNT, channel columns): the principal ways in which its channel varied."""
    moments: Floats
    """(3, columns, columns): weighted sums over frames, about their capture's mean, of products
    less their noise, of products with the next frame, and of the weights."""
    held_out: Floats
    """(2, frames, columns): the deviations of frames from the mean of earlier ones, and their
    noise. These frames have no part in `moments`."""

    def merged_with(self, new: "Enrolment") -> "Enrolment":
        """Both, where `new` takes the place of any capture of a device that it has again."""
        again = set(zip(new.addresses, new.capture_ids, strict=True))
        kept = [key not in again for key in zip(self.addresses, self.capture_ids, strict=True)]
        return Enrolment(
            np.concatenate([self.addresses[kept], new.addresses]),
            np.concatenate([self.capture_ids[kept], new.capture_ids]),
            np.concatenate([self.frame_counts[kept], new.frame_counts]),
            np.concatenate([self.means[kept], new.means]),
            np.concatenate([self.mean_noise[kept], new.mean_noise]),
            np.concatenate([self.channel_changes[kept], new.channel_changes]),
            self.moments + new.moments,
            _thinned(np.concatenate([self.held_out, new.held_out], axis=1), MAX_HELD_OUT_FRAMES),
        )


def enrol(features: pd.DataFrame, addresses: ArrayLike, capture_ids: ArrayLike) -> Enrolment:
    """Sum up finite frames that are in the order of time within each capture."""
    traits = Traits(features.columns)
    values, noise = traits.split(features)
    labels = pd.DataFrame({"address": np.asarray(addresses), "capture": np.asarray(capture_ids)})
    captures = labels.groupby(["address", "capture"], dropna=False).indices

    counts, means, channel_changes, held_out = [], [], [], []
    moments = np.zeros((3, len(traits.columns), len(traits.columns)))
    for rows in captures.values():
        usual = rows[_is_usual(values[rows], noise[rows], traits)]
        counts.append(len(usual))
        mean, mean_noise = _weighted_mean(values[usual], noise[usual], traits)
        means.append((mean, mean_noise))
        channel = (values[usual] - mean)[:, traits.parts == Part.CHANNEL]
        channel_changes.append(principal_changes(channel / np.sqrt(len(usual))))

        late = rows[len(rows) - len(rows) // _HELD_OUT_PART :]
        early = np.setdiff1d(usual, late, assume_unique=True)
        early_mean, _ = _weighted_mean(values[early], noise[early], traits)
        moments += _moments(values[early] - early_mean, noise[early], traits)
        unseen = np.stack([values[late] - early_mean, noise[late]])
        held_out.append(_thinned(unseen, _MAX_HELD_OUT_PER_CAPTURE))

    return Enrolment(
        np.array([address for address, _ in captures]),
        np.array([capture for _, capture in captures], str),
        np.array(counts, np.int64),
        np.array([mean for mean, _ in means]),
        np.array([mean_noise for _, mean_noise in means]),
        np.array(channel_changes),
        moments,
        _thinned(np.concatenate(held_out, axis=1), MAX_HELD_OUT_FRAMES),
    )


def _is_usual(values: Floats, noise: Floats, traits: Traits) -> NDArray[np.bool_]:
    """Leaves out collisions, and the odd frame of another radio: at most half of the frames."""
    deviations = abs(values - np.median(values, axis=0))
    variance = (_MAD_TO_SD * np.median(deviations, axis=0)) ** 2 + traits.jitter_variance
    variance = variance + noise * np.diag(traits.noise_covariance)
    worst = (deviations / np.sqrt(np.where(variance > 0, variance, np.inf))).max(axis=1)
    return worst <= max(_OUTLIER_DEVIATIONS, np.median(worst))


def _weights(noise: Floats, traits: Traits) -> Floats:
    """Near 1 for a clean frame, and in inverse proportion to its noise for a noisy one."""
    return traits.tolerable_noise / (traits.tolerable_noise + noise)


def _weighted_mean(values: Floats, noise: Floats, traits: Traits) -> tuple[Floats, Floats]:
    """The mean, and the noise that is left in it."""
    weights = _weights(noise, traits)
    shares = weights / weights.sum(axis=0)
    return (shares * values).sum(axis=0), (shares**2 * noise).sum(axis=0)


def _moments(deviations: Floats, noise: Floats, traits: Traits) -> Floats:
    count = len(deviations)
    weights = _weights(noise, traits)
    weighted = weights * deviations
    products = weighted.T @ weighted
    # Taking out the mean costs one frame's worth of variance, and makes neighbours anticorrelated.
    freedom = 1 - 1 / count
    noise_products = (weights * noise).T @ weights * traits.noise_covariance * freedom
    lagged = weighted[1:].T @ weighted[:-1]
    lagged = (lagged + lagged.T) / 2 + products / count * (count > 1)
    return np.stack([products - noise_products, lagged, weights.T @ weights * freedom])


def _thinned(held_out: Floats, most: int) -> Floats:
    count = held_out.shape[1]
    return held_out[:, np.linspace(0, count, min(count, most), endpoint=False, dtype=int)]
