"""Parting one address's frames into clusters: its radio's modes, another radio's frames, strays."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rffi.features.traits import Floats, Trait

_SEPARATION = 6.0  # standard deviations; cutting a Gaussian in two gives 2.7, a slow ramp 3.5
_MOST_CUTS = 40


def clusters(readings: NDArray, traits: Sequence[Trait]) -> Iterator[NDArray[np.intp]]:
    """Positions, ascending. Frames that show other traits, as 802.11b's do, are another cluster."""
    widths = [len(trait.columns) for trait in traits]
    jitter = np.concatenate([np.resize(t.jitter, len(t.columns)) for t in traits])
    noise_gain = np.concatenate([np.diag(trait.noise_covariance()) for trait in traits])
    variances = np.repeat(readings["noise"], widths, axis=1) * noise_gain + jitter**2
    shown = np.isfinite(readings["noise"]) @ 2 ** np.arange(len(traits))
    pending = [np.flatnonzero(shown == kind) for kind in np.unique(shown)]
    cuts_left = _MOST_CUTS
    while pending:
        rows = pending.pop()
        judged = np.ix_(rows, np.flatnonzero(np.isfinite(variances[rows[0]]) & (jitter > 0)))
        below = _widest_gap(readings["values"][judged], variances[judged]) if cuts_left else None
        if below is None:
            yield rows
        else:
            pending += [rows[below], rows[~below]]
            cuts_left -= 1


def _widest_gap(values: Floats, variances: Floats) -> NDArray[np.bool_] | None:
    """The frames on one side of the cut, in any one column, that parts them most clearly."""
    count = len(values)
    if count < 2 or not values.size:
        return None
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
    if separations[cut, column] < _SEPARATION**2:
        return None
    return values[:, column] <= values[order[cut, column], column]
