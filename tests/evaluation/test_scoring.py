import json
import tracemalloc
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import rffi
from dataset_files import A, B, C, noise, write_capture
from rffi.evaluation import forest, notes, open_set
from rffi.evaluation.classifiers import make_classifier
from rffi.evaluation.open_set import ScoreSample, open_set_figures
from rffi.evaluation.result import Result


@pytest.fixture(scope="module")
def before_and_after(places):
    return [rffi.load_dataset(places / place, ["hardware", "smorffi-v2"]) for place in "01"]


@pytest.mark.parametrize(("frames", "settings"), [(1, None), (3, rffi.Settings(0.9))])
def test_the_decisions_are_those_of_predict(before_and_after, frames, settings):
    before, after = before_and_after
    after = after.select(np.random.default_rng(0).permutation(len(after)))
    result = rffi.evaluate(before, test=after, frames=frames, settings=settings)
    judged = rffi.train(before, settings=settings).judge(after, frames)
    columns = ["label", "mac_address", "best_match", "verdict"]
    assert (
        result.decisions[columns].to_numpy().tolist()
        == judged.predictions[columns].to_numpy().tolist()
    )
    np.testing.assert_array_equal(result.rows, judged.rows)
    assert result.verdicts["match"] == np.mean(judged.predictions["verdict"] == "match")


def test_wrong_labels_show_as_verdicts_and_alerts(before_and_after):
    before, after = before_and_after
    first, second = after.table["label"].unique()[:2]
    swapped = replace(after, table=after.table.replace({first: second, second: first}))
    result = rffi.evaluate(before, test=swapped)
    assert result.verdicts["match"] == pytest.approx(2 / 3, abs=0.05)
    assert {alert.label for alert in result.alerts} == {first, second}


def test_labels_that_are_no_addresses_calibrate_the_receiver_as_well(arrays, receivers):
    addresses = np.char.replace(arrays["labels"], "tx", "02:00:00:00:00:0")
    addressed = rffi.Dataset.from_arrays(**arrays | {"labels": addresses})
    named, by_address = (rffi.evaluate(frames, split="day") for frames in (receivers, addressed))
    assert named.fold_accuracies == by_address.fold_accuracies


def test_filtered_features_get_no_verdicts_since_predict_refuses_them(before_and_after):
    result = rffi.evaluate(before_and_after[0], kalman="causal")
    assert result.verdicts is None and result.accuracy > 0.9


def test_flawed_rows_neither_train_nor_test_unless_asked(before_and_after):
    before, after = before_and_after
    after = replace(after, table=after.table.assign(flaws=np.resize(["", "", "", "clipped"], 240)))
    assert len(rffi.evaluate(before, test=after).decisions) == 180
    assert len(rffi.evaluate(after, test=before, classifier="lda").folds[0].train) == 180
    assert rffi.evaluate(before, test=after, keep_flawed=True).verdicts["undecided"] == 0.25


def test_a_forest_grown_in_pieces_votes_like_a_whole_one():
    values, codes = make_classification(500, 8, n_informative=4, n_classes=4, random_state=0)
    unfitted, sides = (
        RandomForestClassifier(64, random_state=0),
        (values[:400], codes[:400], values[400:]),
    )
    votes, weights = forest.vote(unfitted, *sides, jobs=2)
    np.testing.assert_array_equal(votes, forest.vote(unfitted, *sides, jobs=1)[0])
    whole = unfitted.fit(*sides[:2])
    assert np.abs(forest.vote_shares(votes, 4) - whole.predict_proba(sides[2])).mean() < 0.05
    np.testing.assert_allclose(weights, whole.feature_importances_, atol=0.025)


def test_only_the_published_filter_beats_chance_on_pure_noise(tmp_path, small_forest):
    for device in range(10):
        write_capture(tmp_path, f"02:00:00:00:00:{device:02}", noise(100, device))
    dataset = rffi.load_dataset(tmp_path, "paper")

    def accuracy(kalman):
        return rffi.evaluate(dataset, "paper", split="random", kalman=kalman).accuracy

    assert accuracy("causal") < 0.13
    assert accuracy("published") > 0.15  # chance is 0.1, give or take 0.01


def test_hardware_survives_a_move_and_the_published_features_do_not(before_and_after):
    (before, after), sets = before_and_after, ["hardware", "smorffi-v2"]
    hardware, published = (rffi.evaluate(before, name, test=after) for name in sets)
    assert hardware.accuracy > 0.95
    assert published.accuracy < 0.9
    assert make_classifier(published.method.classifier).n_estimators == 128


def test_frames_are_pooled_into_decisions(places):
    dataset = rffi.load_dataset(places, "hardware")
    result = rffi.evaluate(dataset, frames=6)
    assert result.per_device["decisions"].tolist() == [2 * (40 // 6)] * 6
    with pytest.raises(rffi.RffiError, match="no device has 41 test frames"):
        rffi.evaluate(dataset, frames=41)


def test_strangers_count_only_in_the_open_set(places):
    training = rffi.load_dataset(sorted((places / "0").iterdir())[:4], "hardware")
    result = rffi.evaluate(training, test=rffi.load_dataset(places / "1", "hardware"))
    assert (len(result.decisions), len(result.strangers)) == (4 * 40, 2 * 40)
    strangers = sorted(path.name[:17].replace("_", ":") for path in (places / "1").iterdir())[4:]
    assert notes.strangers(strangers) in result.notes


def result_of(best_matches):
    pairs = [(address, best, 0) for address, bests in best_matches.items() for best in bests]
    decisions = pd.DataFrame(pairs, columns=["label", "best_match", "fold"])
    return Result(**{field.name: None for field in fields(Result)} | {"decisions": decisions})


def test_the_interval_is_binomial_until_errors_cluster():
    even = result_of({A: [A] * 80 + [B] * 20, B: [B] * 80 + [C] * 20, C: [C] * 80 + [A] * 20})
    clustered = result_of({A: [A] * 40 + [B] * 50 + [C] * 10, B: [B] * 100, C: [C] * 100})
    assert even.accuracy == clustered.accuracy == 0.8
    assert even.interval == pytest.approx(binomtest(240, 300).proportion_ci())
    assert clustered.interval[0] < 0.5
    assert result_of({A: [A] * 3, B: [B] * 3}).interval == pytest.approx((0.025 ** (1 / 6), 1))
    assert clustered.confused_pairs.to_numpy().tolist() == [[A, B, 50, 0.5], [A, C, 10, 0.1]]


def figures_of(scores, senders, labels):
    sample = ScoreSample(pd.Index(labels))
    sample.add(sample.codes(senders), np.arange(scores.shape[1]), scores)
    return open_set_figures([sample])


def test_open_set_figures_of_a_small_table():
    scores = np.array([[9, 1, 0], [8, 0, 1], [7, 6, 0], [6.5, 7, 0], [0, 0, 9], [2, 0, 3.0]])
    figures = figures_of(scores, list("aabbcd"), list("abcd"))
    assert (figures.worst_impostor, figures.worst_victim) == ("b", "a")
    assert figures.worst_pair_acceptance == 1
    assert figures.equal_error_rate == pytest.approx(1 / 13)
    assert figures.false_rejection == pytest.approx([0, 0.2, 0.4, 0.6])
    assert figures.false_acceptance == pytest.approx([2 / 13, 1 / 13, 0, 0])
    assert figures.recognised == pytest.approx([0.8, 0.8, 0.6, 0.4])
    assert figures.strangers_accepted == pytest.approx([2 / 6, 1 / 6, 0, 0])


def test_the_equal_error_rate_of_many_devices_is_that_of_their_distributions():
    senders = np.arange(3000) % 500
    scores = np.random.default_rng(0).normal(size=(3000, 500))
    scores[np.arange(3000), senders] += 2  # equal errors at one deviation
    assert figures_of(scores, senders, range(500)).equal_error_rate == pytest.approx(
        0.159, abs=0.01
    )


def test_a_sample_of_a_models_decisions_gives_the_figures_of_all(receivers, monkeypatch):
    whole = rffi.evaluate(receivers, split="day").open_set
    monkeypatch.setattr(open_set, "_MOST_DECISIONS", 300)
    some = rffi.evaluate(receivers, split="day").open_set
    assert some.decisions < 310 < whole.decisions
    assert some.equal_error_rate == pytest.approx(whole.equal_error_rate, abs=0.04)


def test_memory_does_not_hold_devices_times_decisions(before_and_after):
    def frames(count, seed):
        rng, some = np.random.default_rng(seed), before_and_after[0].select(np.zeros(count, int))
        table = some.table.assign(label=(np.arange(count) % 1000).astype(str), sample_index=np.nan)
        features = {"smorffi-v2": some.features["smorffi-v2"] + rng.normal(size=(count, 14))}
        return rffi.Dataset(table, some.preambles[:, :0], features, rng.normal(size=(count, 16)))

    training, test = frames(5000, 0), frames(30_000, 1)
    tracemalloc.start()
    result = rffi.evaluate(training, test=test, classifier="lda", frames=2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.decisions) == 15_000 and result.open_set
    assert peak_bytes < 1000 * 30_000 * 4 / 1.5


def test_a_saved_result_says_how_it_was_made(before_and_after, tmp_path):
    before, after = before_and_after
    rffi.save_result(rffi.evaluate(before, test=after, classifier="lda", seed=7), tmp_path / "r")
    record = json.loads((tmp_path / "r").read_text())
    assert (record["version"], record["seed"]) == (rffi.__version__, 7)
    assert "classifier='lda'" in record["command"]
    training, test = record["inputs"]
    assert set(test["files"]) == set(after.table["file"])
    again = rffi.evaluate(before, classifier="lda").provenance.inputs[0]
    assert again.sha256 == training["sha256"] != test["sha256"]
