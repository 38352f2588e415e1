"""A user's own classifier and features, and ours as scikit-learn sees them."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import rffi
from rffi.evaluation.classifiers import CLASSIFIER_NAMES
from rffi.identification import GaussianClassifier


class NearestMean(ClassifierMixin, BaseEstimator):
    """It gives no scores, and tells what it was trained on."""

    def __init__(self, tell=id):
        self.tell = tell

    def fit(self, X, y):
        self.tell(X)
        self.scale_ = np.std(np.asarray(X), axis=0)
        self.means_ = np.array([np.asarray(X)[y == code].mean(axis=0) for code in np.unique(y)])
        return self

    def predict(self, X):
        return (abs((np.asarray(X)[:, None] - self.means_) / self.scale_) ** 2).sum(2).argmin(1)


@pytest.fixture(scope="module")
def moved(places):
    return rffi.load_dataset(places, "hardware")


def scaled(classifier):
    return make_pipeline(StandardScaler(), classifier)


@pytest.mark.parametrize(
    "classifier",
    [
        *CLASSIFIER_NAMES,
        GaussianClassifier(),
        NearestMean(),
        scaled(RidgeClassifier()),
        scaled(SVC(decision_function_shape="ovo")),
    ],
    ids=str,
)
def test_every_kind_of_classifier_gains_from_several_frames(moved, classifier):
    one, eight = (
        rffi.evaluate(moved, classifier=classifier, split="time", frames=n) for n in (1, 8)
    )
    assert 0.7 < one.accuracy <= eight.accuracy
    assert (one.open_set is None) == isinstance(classifier, NearestMean)


def test_a_loop_over_the_same_folds_gets_the_same_accuracy(receivers):
    model = make_pipeline(rffi.feature_set("hardware"), StandardScaler(), KNeighborsClassifier())
    labels, split = receivers.table["label"].to_numpy(str), rffi.ColumnSplit("receiver")
    by_hand = cross_val_score(model, receivers.preambles, labels, cv=split.split(receivers))
    for features, classifier in ((None, model), ("hardware", model[1:]), (model[:2], model[2])):
        result = rffi.evaluate(
            receivers, features, classifier=classifier, split=split, correct_receiver=False
        )
        assert result.fold_accuracies == pytest.approx(by_hand)
    assert (labels[result.decisions["row"]] == result.decisions["label"]).all()
    assert result.rows[:, 0].tolist() == [row for _, test in result.folds for row in test]
    assert not hasattr(model[2], "classes_")


def test_nothing_fitted_sees_a_test_frame_or_a_noise_column(receivers):
    seen = []
    classifier = NearestMean(lambda X: seen.append(X))
    result = rffi.evaluate(receivers, FunctionTransformer(), classifier=classifier, split="day")
    for (train, _), preambles in zip(result.folds, seen, strict=True):
        np.testing.assert_allclose(abs(preambles), abs(receivers.preambles[train]), rtol=1e-5)
    rffi.evaluate(receivers, "hardware", classifier=classifier, split="day")
    assert list(seen[-1]) == rffi.feature_set("hardware").fingerprint_columns()


def test_a_transformer_of_real_numbers_gets_i_and_q(moved):
    result = rffi.evaluate(moved, PCA(20), classifier="neighbours", split="time")
    assert result.accuracy > 0.4
    assert result.method.name == "PCA, neighbours, corrected"


def test_the_seed_settles_a_users_estimator(receivers):
    first, again, other = (
        rffi.evaluate(receivers, classifier=ExtraTreeClassifier(), split="day", seed=seed).decisions
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


def test_the_matrix_trains_on_its_row_and_tests_on_its_column(receivers):
    method = {"classifier": scaled(LinearDiscriminantAnalysis()), "correct_receiver": False}
    matrix = rffi.transfer_matrix(receivers, "day", **method)
    assert matrix.index.tolist() == matrix.columns.tolist() == [1, 2, 3]
    day, is_late = receivers.table["day"].to_numpy(int), np.arange(len(receivers)) % 20 >= 16
    for trained, tested in ((1, 1), (1, 3), (3, 1)):
        training = receivers.select((day == trained) & ~is_late)
        test = receivers.select((day == tested) & is_late)
        expected = rffi.evaluate(training, test=test, **method).accuracy
        assert matrix.loc[trained, tested] == pytest.approx(expected)


def test_training_on_one_device_gives_no_accuracy(receivers):
    table = receivers.table
    sparse = receivers.select((table["day"] > 1) | (table["label"] == "tx0"))
    matrix = rffi.transfer_matrix(sparse, "day", classifier="lda")
    assert matrix.isna().all(axis=1).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"classifier": SVC}, "is no classifier"),
        ({"classifier": KNeighborsClassifier(1000)}, "KNeighborsClassifier cannot work"),
        ({"classifier": Ridge()}, "must give the classes"),
        ({"split": rffi.TimeSplit}, "give an object"),
        ({"frames": 2.5}, "whole number"),
        ({"features": abs}, "a set's name or a transformer"),
        ({"classifier": "lda", "settings": rffi.Settings(0.1)}, "is for verdicts"),
    ],
)
def test_a_wrong_method_is_refused(moved, arguments, words):
    with pytest.raises(rffi.RffiError, match=words):
        rffi.evaluate(moved, **arguments)


@pytest.mark.filterwarnings("ignore")
def test_our_classifier_passes_scikit_learns_checks():
    check_estimator(GaussianClassifier())


_WANTS_OTHER_INPUT = {"check_complex_data", "check_estimators_nan_inf"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", rffi.FEATURE_SETS)
def test_feature_sets_fail_only_the_checks_that_give_them_no_preambles(name):
    for check in check_estimator(rffi.feature_set(name), on_fail=None):
        if check["status"] == "failed" and check["check_name"] not in _WANTS_OTHER_INPUT:
            error = check["exception"]
            assert "expected complex preambles" in f"{error} {error.__cause__}", check


def test_a_plain_array_is_as_good_as_its_table_or_is_refused(moved):
    features, labels = moved.features["hardware"], moved.table["label"].to_numpy(str)
    expected = GaussianClassifier().fit(features, labels).predict_proba(features)
    plain = features.to_numpy()
    named = GaussianClassifier("hardware").fit(plain, labels)
    np.testing.assert_allclose(named.predict_proba(plain), expected)
    with pytest.raises(ValueError, match="features='hardware'"):
        GaussianClassifier().fit(plain, labels)
