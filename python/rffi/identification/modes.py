"""Parting values at their gaps: an address's frames into modes, and a fleet into makes."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Part, Trait, spans_of, widths_of
from rffi.identification import constants as c

MOST_CLUSTERS = 40


def modes(readings: NDArray, traits: Sequence[Trait]) -> Iterator[NDArray[np.intp]]:
    """Positions, ascending. Frames that show other chains' traits, as 802.11b's do, are a mode."""
    spans = zip(traits, spans_of(traits), strict=True)
    jitter = np.hstack([trait.jitter.variance(readings["values"][:, at]) for trait, at in spans])
    noise_gain = np.concatenate([np.diag(trait.noise_covariance()) for trait in traits])
    noise = np.repeat(readings["noise"], widths_of(traits), axis=1) * noise_gain
    variances = np.where(jitter > 0, noise + jitter, np.inf)
    of_chain = np.array([trait.part is Part.CHAIN for trait in traits])
    kinds = np.isfinite(readings["noise"]) @ (of_chain << np.arange(len(traits)))
    for rows in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        for cluster in clusters(readings["values"][rows], variances[rows], c.MODE_DEVIATIONS):
            yield rows[cluster]


def clusters(values: Floats, variances: Floats, deviations: float) -> Iterator[NDArray[np.intp]]:
    """Rows that lie so far from the others in some column, by their scatter and their variances."""
    pending, cuts_left = [np.arange(len(values))], MOST_CLUSTERS - 1
    while pending:
        rows = pending.pop()
        judged = np.ix_(rows, np.flatnonzero(np.isfinite(variances[rows]).all(axis=0)))
        below = _widest_gap(values[judged], variances[judged], deviations) if cuts_left else None
        if below is None:
            yield rows
        else:
            pending += [rows[below], rows[~below]]
            cuts_left -= 1


def _with_principal_axis(values: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """As a further column, since two radios may differ a little in many and much in none."""
    scales = variances.mean(axis=0) ** -0.5
    scaled = (values - values.mean(axis=0)) * scales
    axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1] * scales
    return np.c_[values, values @ axis], np.c_[variances, variances @ axis**2]


def _widest_gap(values: Floats, variances: Floats, least: float) -> NDArray[np.bool_] | None:
    """The rows on one side of the cut, in any one column, that parts them most clearly."""
    count = len(values)
    if count < 2 or not values.size:
        return None
    values, variances = _with_principal_axis(values, variances)
    order = np.argsort(values, axis=0)
    deviations = np.take_along_axis(values - values.mean(axis=0), order, axis=0)
    below = np.arange(1, count)[:, None]
    pairs = below * (count - below) / count
    gaps = deviations.cumsum(axis=0)[:-1] / pairs
    within = ((deviations**2).sum(axis=0) - pairs * gaps**2) / count
    noise_below = np.take_along_axis(variances, order, axis=0).cumsum(axis=0)
    noise = np.maximum(
        noise_below[:-1] / below, (noise_below[-1] - noise_below[:-1]) / (count - below)
    )
    separations = gaps**2 / np.maximum(within, noise)
    cut, column = np.unravel_index(separations.argmax(), separations.shape)
    if separations[cut, column] < least**2:
        return None
    return values[:, column] <= values[order[cut, column], column]
