import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.datasets import make_classification

import rffi
from dataset_files import A, B, C, noise, write_capture
from rffi.evaluation import forest, notes
from rffi.evaluation.result import Method, Result
from rffi.identification import make_classifier


def test_a_forest_grown_in_pieces_votes_like_a_whole_one():
    values, labels = make_classification(500, 8, n_informative=4, n_classes=4, random_state=0)
    table, labels = pd.DataFrame(values).add_prefix("f"), np.array(list("dbca"))[labels]
    training = table[:400], labels[:400]
    whole = make_classifier("forest").fit(*training)
    votes, weights = forest.vote(make_classifier("forest"), *training, table[400:], 2, "")
    assert np.abs(votes - whole.predict_proba(table[400:])).mean() < 0.04
    np.testing.assert_allclose(weights, whole[-1].feature_importances_, atol=0.02)
    alone, _ = forest.vote(make_classifier("forest"), *training, table[400:], 1, "")
    np.testing.assert_array_equal(votes, alone)


def test_only_the_published_filter_beats_chance_on_pure_noise(tmp_path):
    for device in range(10):
        write_capture(tmp_path, f"02:00:00:00:00:{device:02}", noise(100, device))
    dataset = rffi.load_dataset(tmp_path, "paper")

    def accuracy(kalman):
        return rffi.evaluate(dataset, "paper", split="random", kalman=kalman).accuracy

    assert accuracy("causal") < 0.15
    assert accuracy("published") > 0.2


def test_hardware_survives_a_move_and_the_published_features_do_not(places):
    sets = ["hardware", "smorffi-v2"]
    before, after = (rffi.load_dataset(places / place, sets) for place in "01")
    hardware, published = (rffi.evaluate(before, name, test=after) for name in sets)
    assert hardware.accuracy > 0.95
    assert published.accuracy < 0.9


def test_frames_are_pooled_into_decisions(places):
    dataset = rffi.load_dataset(places, "hardware")
    result = rffi.evaluate(dataset, frames=6)
    assert result.per_device["decisions"].tolist() == [2 * (40 // 6)] * 6
    with pytest.raises(rffi.RffiError, match="no device has 41 test frames"):
        rffi.evaluate(dataset, frames=41)


def test_strangers_count_only_in_the_open_set(places):
    training = rffi.load_dataset(sorted((places / "0").iterdir())[:4], "hardware")
    result = rffi.evaluate(training, test=rffi.load_dataset(places / "1", "hardware"))
    assert len(result.decisions) == 4 * 40
    strangers = sorted(path.name[:17].replace("_", ":") for path in (places / "1").iterdir())[4:]
    assert notes.strangers(strangers) in result.notes


def result_of(best_matches):
    pairs = [(address, best, 0) for address, bests in best_matches.items() for best in bests]
    decisions = pd.DataFrame(pairs, columns=["mac_address", "best_match", "fold"])
    return Result(Method("paper", "forest"), "time", decisions, None, None, [])


def test_the_interval_is_binomial_until_errors_cluster():
    even = result_of({A: [A] * 80 + [B] * 20, B: [B] * 80 + [C] * 20, C: [C] * 80 + [A] * 20})
    clustered = result_of({A: [A] * 40 + [B] * 50 + [C] * 10, B: [B] * 100, C: [C] * 100})
    assert even.accuracy == clustered.accuracy == 0.8
    assert even.interval == pytest.approx(binomtest(240, 300).proportion_ci())
    assert clustered.interval[0] < 0.5
    assert result_of({A: [A] * 3, B: [B] * 3}).interval == pytest.approx((0.025 ** (1 / 6), 1))
    assert clustered.confused_pairs.to_numpy().tolist() == [[A, B, 50, 0.5], [A, C, 10, 0.1]]
