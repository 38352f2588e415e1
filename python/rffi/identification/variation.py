"""How the features of one radio vary, apart from noise. All enrolled radios share the answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from rffi.identification.enrolment import Enrolment
from rffi.identification.traits import Floats, Traits

_PRIOR_FRAMES = 2  # what the prior jitter counts for, in frames free of noise
_PRIOR_CAPTURES = 3
_FRAMES_TO_SHOW_DRIFT = 8


@dataclass(frozen=True)
class Variation:
    """Covariance matrices, by how long a deviation lasts."""

    jitter: Floats
    """New with each frame, so that it averages out over the frames of a decision."""
    wander: Floats
    """Slow change within a capture, which consecutive frames share."""
    drift: Floats
    """Of one capture about the radio's true values: the allowance, or more where it was seen."""


def estimate_variation(enrolment: Enrolment, traits: Traits, cfo_drift_hz: float) -> Variation:
    products, lagged, weight = enrolment.moments
    products, lagged = (moment / (weight + _PRIOR_FRAMES) for moment in (products, lagged))

    # A column of which nothing is known has a generous multiple of its own variance for a prior.
    seen = np.maximum(np.diag(products), 1e-12 * (enrolment.means**2).mean(axis=0) + 1e-30)
    unknown_variance = 4 * seen * (traits.jitter_variance == 0)
    prior = np.diag(traits.jitter_variance + unknown_variance)
    allowance = traits.drift_covariance(np.median(enrolment.means, axis=0), cfo_drift_hz) / 2
    allowance += np.diag(unknown_variance) / 400
    scale = prior + traits.noise_covariance * traits.tolerable_noise

    def positive_part(matrix: Floats) -> Floats:
        sizes, directions = eigh(matrix * np.equal.outer(traits.parts, traits.parts), scale)
        axes = scale @ directions
        return (axes * np.maximum(sizes, 0)) @ axes.T

    wander = positive_part(lagged)
    jitter = positive_part(products - wander) + prior * _PRIOR_FRAMES / (weight + _PRIOR_FRAMES)
    seen_drift, freedom = _spread_of_captures(enrolment, traits, jitter)
    excess = positive_part(seen_drift - allowance) * freedom / (freedom + _PRIOR_CAPTURES)
    return Variation(jitter, wander, allowance + excess)


def _spread_of_captures(enrolment: Enrolment, traits: Traits, jitter: Floats) -> tuple[Floats, int]:
    """The covariance of a device's captures beyond their own errors, and its degrees of freedom."""
    rows = np.flatnonzero(enrolment.frame_counts >= _FRAMES_TO_SHOW_DRIFT)
    devices = pd.DataFrame(enrolment.means[rows]).groupby(enrolment.addresses[rows])
    freedom = len(rows) - devices.ngroups
    if freedom == 0:
        return np.zeros_like(jitter), 0
    deviations = enrolment.means[rows] - devices.transform("mean").to_numpy()
    own_errors = traits.noise_covariance * enrolment.mean_noise[rows].mean(axis=0)
    own_errors += jitter * np.mean(1 / enrolment.frame_counts[rows])
    return deviations.T @ deviations / freedom - own_errors, freedom
