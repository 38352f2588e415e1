"""Training and testing one method on every fold of a trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from rffi import identification, kalman
from rffi.errors import RffiError
from rffi.evaluation import forest, notes
from rffi.evaluation.result import Method, Result
from rffi.evaluation.trial import Trial
from rffi.features import feature_set
from rffi.parallel import run_each

_PERMUTED_DECISIONS = 4000


@dataclass(frozen=True)
class _Side:
    """The training rows of a fold, or its test rows."""

    features: pd.DataFrame
    table: pd.DataFrame

    @property
    def addresses(self) -> NDArray[np.object_]:
        return self.table["mac_address"].to_numpy(object)


@dataclass(frozen=True)
class _FoldScores:
    senders: NDArray
    scores: NDArray
    """(decisions, enrolled devices in sorted order)."""
    importances: pd.Series | None


def score(
    trial: Trial,
    method: Method,
    *,
    importances: bool = False,
    open_set: bool = True,
    seed: int = 0,
    jobs: int = -1,
) -> Result:
    """A forest always gives `importances`; for other classifiers they cost a few more passes."""
    table, features = trial.dataset.table, _features(trial, method)
    is_forest = method.classifier == "forest"
    label = f"{method.features}, {trial.split} split, Kalman {method.kalman or 'none'}"

    def run_fold(number: int) -> _FoldScores | None:
        fold = trial.folds[number]
        training = _Side(features.iloc[fold.train], table.iloc[fold.train])
        test = _Side(features.iloc[fold.test], table.iloc[fold.test])
        groups = identification.group_frames(test.table, method.frames)
        if not len(groups):
            return None
        if method.kalman == "causal":
            training, test = _filter_causally(training, test, method)
        senders = test.addresses[groups[:, 0]]
        classifier = identification.make_classifier(method.classifier, seed=seed)
        if is_forest:
            title = f"{label}, fold {number + 1} of {len(trial.folds)}"
            votes, weights = forest.vote(
                classifier, training.features, training.addresses, test.features, jobs, title
            )
            return _FoldScores(senders, identification.pool_probabilities(votes, groups), weights)
        scores = _fit_and_score(classifier, training, test, groups, method)
        weights = _permuted(classifier, test, groups, method, seed) if importances else None
        return _FoldScores(senders, scores, weights)

    numbers = range(len(trial.folds))
    # A forest spreads its trees over the threads; the other classifiers, their folds.
    outcomes = map(run_fold, numbers) if is_forest else run_each(run_fold, numbers, jobs, label)
    return _result(trial, method, [outcome for outcome in outcomes if outcome], open_set)


def _features(trial: Trial, method: Method) -> pd.DataFrame:
    if method.features not in trial.dataset.features:
        raise RffiError(f"load the dataset with features={method.features!r} to evaluate that set")
    if method.kalman not in (None, "causal", "published") or method.frames < 1:
        raise RffiError("kalman is None, 'causal' or 'published', and frames is at least 1")
    features = trial.dataset.features[method.features]
    if method.kalman != "published":
        return features
    addresses = trial.dataset.table["mac_address"]
    return features.assign(**kalman.filter_published(features[_fingerprint(method)], addresses))


def _fingerprint(method: Method) -> list[str]:
    return feature_set(method.features).fingerprint_columns()


def _fit_and_score(
    classifier: BaseEstimator, training: _Side, test: _Side, groups: NDArray, method: Method
) -> NDArray:
    try:
        identification.fit_classifier(classifier, training.features, training.table)
        return identification.score_groups(classifier, test.features, groups)
    except ValueError as error:  # such as fewer rows than neighbours
        raise RffiError(f"{method.classifier} cannot be trained on these rows: {error}") from None


def _filter_causally(training: _Side, test: _Side, method: Method) -> tuple[_Side, _Side]:
    columns = _fingerprint(method)

    def series(side: _Side) -> pd.Series:
        return side.table.groupby(["mac_address", "capture_id"]).ngroup()

    def filtered(side: _Side) -> _Side:
        values = kalman.filter_causal(side.features[columns], series(side), ratios)
        return _Side(side.features.assign(**values), side.table)

    ratios = kalman.fit_drift_ratios(training.features[columns], series(training))
    return filtered(training), filtered(test)


def _permuted(
    classifier: BaseEstimator, test: _Side, groups: NDArray, method: Method, seed: int
) -> pd.Series:
    """scikit-learn's `permutation_importance` knows nothing of decisions from several frames."""
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(groups))[:_PERMUTED_DECISIONS]
    features = test.features.iloc[groups[chosen].ravel()]
    senders = test.addresses[groups[chosen, 0]]
    regrouped = np.arange(len(features)).reshape(len(chosen), -1)

    def accuracy(values: pd.DataFrame) -> float:
        best = identification.score_groups(classifier, values, regrouped).argmax(axis=1)
        return float(np.mean(classifier.classes_[best] == senders))

    shuffled = rng.permutation(regrouped).ravel()
    remaining = {
        name: accuracy(features.assign(**{name: features[name].to_numpy()[shuffled]}))
        for name in _fingerprint(method)
    }
    return (accuracy(features) - pd.Series(remaining)).rename(
        "Accuracy lost when the feature is shuffled"
    )


def _result(trial: Trial, method: Method, folds: list[_FoldScores], open_set: bool) -> Result:
    table = trial.dataset.table
    enrolled = np.unique(table["mac_address"].iloc[trial.folds[0].train].unique().tolist())
    if not any(pd.Series(fold.senders).isin(enrolled).any() for fold in folds):
        raise RffiError(
            f"too few rows: no device has {method.frames} test frames in one capture; "
            "lower --frames or collect more"
        )
    scores = np.concatenate([fold.scores for fold in folds])
    decisions = pd.DataFrame(
        {
            "mac_address": np.concatenate([fold.senders for fold in folds]),
            "best_match": enrolled[scores.argmax(axis=1)],
            "fold": np.repeat(range(len(folds)), [len(fold.senders) for fold in folds]),
        }
    )
    on_enrolled = decisions[decisions["mac_address"].isin(enrolled)].reset_index(drop=True)

    remarks = trial.notes + [notes.KALMAN] * bool(method.kalman)
    if (table["kalman"] != "").any():
        remarks.append(notes.STORED_KALMAN)
    held_out = table["mac_address"].iloc[np.concatenate([fold.test for fold in trial.folds])]
    if undecided := sorted(set(held_out.unique()) - set(decisions["mac_address"].unique())):
        remarks.append(notes.too_few_test_frames(undecided, method.frames))

    weights = [fold.importances for fold in folds if fold.importances is not None]
    figures = None
    if open_set:
        figures = identification.open_set_figures(scores, enrolled, decisions["mac_address"])
    return Result(
        method,
        trial.split,
        on_enrolled,
        sum(weights) / len(weights) if weights else None,
        figures,
        remarks,
    )
