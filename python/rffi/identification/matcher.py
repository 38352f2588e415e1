"""How far the frames of a decision are from each enrolled radio."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from rffi.identification.channel_habits import ChannelHabits
from rffi.identification.enrolment import Enrolment
from rffi.identification.traits import Floats, Part, Traits
from rffi.identification.variation import Variation

_MOST_LEAK_DISTANCE = 12.0
_CHANNEL_TAIL = 12.0  # about the degrees of freedom of an indoor channel in 20 MHz
_OUTLIER_DISTANCE_PER_COLUMN = 3.0


@dataclass(frozen=True)
class Comparison:
    """Arrays of shape (decisions, devices)."""

    distances: NDArray[np.float32]
    """Squared, in standard deviations: about chi-square for the radio that sent the frames."""
    scores: NDArray[np.float32]
    """Log-likelihoods, on a scale that does not depend on the frames' noise."""


class Matcher:
    """Compares decisions of `frames` frames with the devices, in the order of their addresses.

    It works on axes along which both the noise and the radio's own variation are uncorrelated, so
    every decision has its own covariance at the price of a diagonal one.
    """

    def __init__(
        self, enrolment: Enrolment, traits: Traits, variation: Variation, frames: int
    ) -> None:
        self._in_part = np.equal.outer(list(Part), traits.parts)
        lasting = variation.wander + 2 * variation.drift
        self._axes = _common_axes(traits, variation.jitter / frames + lasting)
        self._noise_gain = self._along_axes(traits.noise_covariance)
        self._jitter = self._along_axes(variation.jitter)
        self._wander = self._along_axes(variation.wander)
        self._drift = self._along_axes(variation.drift)

        self.addresses, device = np.unique(enrolment.addresses, return_inverse=True)
        precisions = 1 / (
            enrolment.mean_noise * self._noise_gain
            + self._jitter / enrolment.frame_counts[:, None]
            + self._drift
        )
        self._origin = enrolment.means.mean(axis=0)
        sums = np.zeros((2, len(self.addresses), len(self._axes)))
        np.add.at(sums[0], device, precisions)
        np.add.at(sums[1], device, precisions * ((enrolment.means - self._origin) @ self._axes))
        self._device_means = np.ascontiguousarray((sums[1] / sums[0]).T, np.float32)
        self._device_variances = np.ascontiguousarray(1 / sums[0].T, np.float32)

        self._habits = None
        if (channel := self._in_part[Part.CHANNEL]).any():
            shared = self._along_axes(variation.jitter / frames + lasting)
            shared += self._noise_gain * traits.tolerable_noise / frames
            whitening = (self._axes / np.sqrt(shared))[np.ix_(channel, channel)]
            changes = enrolment.channel_changes @ whitening
            self._habits = ChannelHabits(changes, device, enrolment.frame_counts)

    def compare(self, values: Floats, noise: Floats) -> Comparison:
        """Both arguments have the shape (decisions, frames, columns)."""
        pooled, pooled_variances = self._pool((values - self._origin) @ self._axes, noise)
        # From here on the shape is (axes, decisions, devices).
        means = np.ascontiguousarray(pooled.T, np.float32)[:, :, None]
        own = np.ascontiguousarray((pooled_variances + self._wander + self._drift).T, np.float32)
        variances = own[:, :, None] + self._device_variances[:, None]
        deviations = (means - self._device_means[:, None]) / np.sqrt(variances)

        sums = np.tensordot(self._in_part.astype(np.float32), deviations**2, 1)
        if self._habits:
            habitual = self._habits.explained(deviations[self._in_part[Part.CHANNEL]])
            sums[Part.CHANNEL] = np.maximum(sums[Part.CHANNEL] - habitual, 0)
        log_volume = np.log(variances).sum(axis=0)
        distances = _distance(sums)
        log_volume -= log_volume.min(axis=1, keepdims=True)
        return Comparison(distances, -(distances + log_volume) / 2)

    def held_out_distances(self, deviations: Floats, noise: Floats) -> Floats:
        """Of single frames from their own capture's mean, where there is no drift to allow for."""
        variances = noise * self._noise_gain + self._jitter + self._wander
        squares = (deviations @ self._axes) ** 2 / variances
        return _distance(self._in_part @ squares.T)

    def _pool(self, values: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Each decision's mean and its variance. Noisy frames count for less, as do stray ones."""
        frame_variances = noise * self._noise_gain + self._jitter
        precisions, frames = 1 / frame_variances, values.shape[1]
        if frames > 2:
            deviations = values - np.median(values, axis=1, keepdims=True)
            median_variance = np.median(frame_variances, axis=1, keepdims=True) * 2 / frames
            strays = (deviations**2 / (frame_variances + median_variance)).mean(2, keepdims=True)
            # Against the median, so that frames of two radios in equal parts stay a mixture.
            usual = _OUTLIER_DISTANCE_PER_COLUMN * np.maximum(
                np.median(strays, 1, keepdims=True), 1
            )
            precisions = precisions / np.maximum(strays / usual, 1) ** 2
        variances = 1 / precisions.sum(axis=1)
        return (precisions * values).sum(axis=1) * variances, variances

    def _along_axes(self, covariance: Floats) -> Floats:
        return ((covariance @ self._axes) * self._axes).sum(axis=0).clip(min=0)


def degrees_of_freedom(traits: Traits) -> float:
    """The typical distance of a radio from itself."""
    return float(_distance(np.bincount(traits.parts, minlength=len(Part))))


def _distance(sums: NDArray) -> NDArray:
    """From each part's sum of squares. Neither leak nor channel may condemn a frame on its own.

    A radio can trim its leak anew between captures. A channel's changes have the long tails of
    Student's t, since every place has its own way of changing.
    """
    leak = np.minimum(sums[Part.LEAK], _MOST_LEAK_DISTANCE)
    return sums[Part.MAIN] + leak + _CHANNEL_TAIL * np.log1p(sums[Part.CHANNEL] / _CHANNEL_TAIL)


def _common_axes(traits: Traits, variation: Floats) -> Floats:
    """Each axis mixes only columns of one part, and stands in for one of them."""
    axes = np.zeros_like(variation)
    noise = traits.noise_covariance * traits.tolerable_noise
    total = noise + variation
    total += np.diag(np.diag(total)) * 1e-9  # definite, however unequal its directions
    for part in np.unique(traits.parts):
        block = np.ix_(traits.parts == part, traits.parts == part)
        axes[block] = eigh(noise[block], total[block])[1]
    return axes
