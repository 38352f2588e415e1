"""Kalman filtering of features, each column a random walk seen in noise.

Every function takes a table with its rows in time order, and `series`: for each row, the label of
the series that it belongs to, such as its address. Rows that are not finite pass through.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.kernels.random_walk import fit_and_filter

_PUBLISHED_START = (1.0, 1.0, 0.0, 1.0)
_PUBLISHED_ITERATIONS = 10
_DRIFT_RATIOS = np.logspace(-6, 2, 17)
_UNKNOWN_START = 1e12  # a variance so wide that the first frame is taken as it is


def filter_published(features: pd.DataFrame, series: ArrayLike) -> pd.DataFrame:
    """The paper's procedure: EM on each whole series, then a forward filter.

    Each result depends on all of its series, so no later split of the rows is clean.
    """
    filtered = features.to_numpy(np.float64, copy=True)
    for rows, values in _each_series(features, series):
        model = np.outer(_PUBLISHED_START, np.ones(values.shape[1]))
        filtered[rows], _ = _run(values, model, _PUBLISHED_ITERATIONS)
    return pd.DataFrame(filtered, features.index, features.columns)


def fit_drift_ratios(features: pd.DataFrame, series: ArrayLike) -> NDArray[np.float64]:
    """For each column, the likeliest ratio of process variance to noise variance.

    All series share the ratio and each has its own scale, so no unit or offset matters.
    """
    cost = np.zeros((len(_DRIFT_RATIOS), features.shape[1]))
    for _, values in _each_series(features, series):
        steps = len(values) - 1
        for index, ratio in enumerate(_DRIFT_RATIOS if steps > 1 else ()):
            means, variances = _run_afresh(values, np.full(values.shape[1], ratio))
            spreads = variances[:-1, 0] + ratio + 1
            scale = (1 / spreads) @ (values[1:] - means[:-1]) ** 2 + np.finfo(float).tiny
            cost[index] += steps * np.log(scale) + np.log(spreads).sum()
    return _DRIFT_RATIOS[cost.argmin(axis=0)]


def filter_causal(
    features: pd.DataFrame, series: ArrayLike, drift_ratios: NDArray[np.float64]
) -> pd.DataFrame:
    """A forward filter that starts afresh on each series: a row depends on earlier rows only."""
    filtered = features.to_numpy(np.float64, copy=True)
    for rows, values in _each_series(features, series):
        filtered[rows], _ = _run_afresh(values, drift_ratios)
    return pd.DataFrame(filtered, features.index, features.columns)


def _each_series(features: pd.DataFrame, series: ArrayLike) -> Iterator[tuple[NDArray, NDArray]]:
    values = features.to_numpy(np.float64)
    finite = np.flatnonzero(np.isfinite(values).all(axis=1))
    for positions in pd.Series(finite).groupby(np.asarray(series)[finite]).indices.values():
        yield finite[positions], np.ascontiguousarray(values[finite[positions]])


def _run_afresh(values: NDArray, drift_ratios: NDArray) -> tuple[NDArray, NDArray]:
    """Variances are in units of the noise variance."""
    model = np.array(np.broadcast_arrays(drift_ratios, 1.0, values[0], _UNKNOWN_START))
    return _run(values, model, em_iterations=0)


def _run(values: NDArray, model: NDArray, em_iterations: int) -> tuple[NDArray, NDArray]:
    means, variances = np.empty_like(values), np.empty_like(values)
    fit_and_filter(values, model, em_iterations, means, variances)
    return means, variances
