import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import rffi
from dataset_files import noise
from rffi.preamble import WINDOW_START, training_fields


@pytest.mark.parametrize(
    ("name", "file", "width"),
    [("paper", "paper", 15), ("smorffi-v1", "smorffi-v1", 15), ("smorffi-v2", "paper", 14)],
)
def test_real_rows_give_the_expected_features(outside_data, name, file, width):
    features = rffi.load_dataset(outside_data / "smorffi", name).features[name]
    expected = pd.read_csv(outside_data / "smorffi-expected" / f"{file}.csv")
    assert features.shape == (27, width)
    np.testing.assert_allclose(features, expected[features.columns], rtol=1e-6)


@given(st.floats(-600e3, 600e3), st.floats(1e-4, 1e4), st.floats(0, 6.28))
def test_cfo_is_found_whatever_the_gain_and_phase(cfo_hz, gain, phase):
    turn = np.exp(1j * (2 * np.pi * cfo_hz / 20e6 * np.arange(288) + phase))
    preamble = gain * turn * training_fields()[WINDOW_START:]
    features = rffi.feature_set("paper").transform(preamble[None]).iloc[0]
    assert features["CFO"] == pytest.approx(cfo_hz, abs=0.1)
    assert features["mag_error_var_1"] < 1e-10


def test_a_feature_set_works_in_a_pipeline(outside_data):
    dataset = rffi.load_dataset(outside_data / "smorffi")
    model = make_pipeline(rffi.feature_set("paper"), DecisionTreeClassifier(random_state=0))
    labels = dataset.table["mac_address"].tolist()
    assert cross_val_score(model, dataset.preambles, labels, cv=3).mean() > 0.8


def test_batches_do_not_change_the_result():
    transformer, preambles = rffi.feature_set("smorffi-v1"), noise(600)
    whole = transformer.transform(preambles)
    for count in (1, 3, 100):  # To the last digit, or a resumed capture would write other text.
        np.testing.assert_array_equal(transformer.transform(preambles[:count]), whole[:count])
    assert transformer.transform(preambles[:0]).shape == (0, 15)
    with pytest.raises(ValueError, match="288"):
        transformer.transform(noise(2, samples=448))
