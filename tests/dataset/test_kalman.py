import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pykalman import KalmanFilter

from rffi.kalman import filter_causal, filter_published, fit_drift_ratios


def walks(steps, drift, seed=0):
    rng = np.random.default_rng(seed)
    shape = (steps, len(drift))
    return pd.DataFrame((rng.normal(size=shape) * drift).cumsum(axis=0) + rng.normal(size=shape))


def test_published_equals_pykalman():
    features = walks(45, [0.1, 0.1, 1, 0]) * [1e3, 1e-4, 1, 0] + [-3e4, 7e-3, 2, 5]
    series = np.array(["a", "b", "a"] * 14 + ["c"] * 3)
    filtered = filter_published(features, series)
    for label, rows in features.groupby(series):
        for column, values in rows.items():
            oracle = KalmanFilter(initial_state_mean=0, n_dim_obs=1).em(
                values.to_numpy(), n_iter=10
            )
            expected = oracle.filter(values.to_numpy())[0][:, 0]
            np.testing.assert_allclose(filtered[column][series == label], expected, rtol=1e-9)


def test_a_row_that_is_not_finite_spoils_no_other():
    features = walks(20, [0.1])
    features.iloc[7] = np.nan
    expected = filter_published(features.dropna(), np.zeros(19))
    pd.testing.assert_frame_equal(filter_published(features, np.zeros(20)).dropna(), expected)


def test_the_fit_finds_the_drift():
    ratios = fit_drift_ratios(walks(4000, [0.1, 1, 0]), np.arange(4000) // 500)
    assert ratios[:2] == pytest.approx([0.01, 1])
    assert ratios[2] < 1e-4


@given(st.floats(1e-9, 1e9), st.floats(-100, 100))
def test_causal_does_not_depend_on_the_unit(scale, offset):
    def run(features):
        return filter_causal(features, np.zeros(60), fit_drift_ratios(features, np.zeros(60)))

    features = walks(60, [0.3])
    np.testing.assert_allclose(
        run((features + offset) * scale) / scale - offset, run(features), atol=1e-9
    )


def test_causal_starts_afresh_and_never_looks_ahead():
    features, series, ratios = walks(40, [0.1]), np.arange(40) // 20, np.array([0.0])
    running_mean = features.groupby(series).expanding().mean()
    np.testing.assert_allclose(filter_causal(features, series, ratios), running_mean, atol=1e-9)
