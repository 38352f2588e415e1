"""A method trained on some frames: a `Model`, a scikit-learn estimator, or the paper's forest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation import forest
from rffi.evaluation.classifiers import make_classifier
from rffi.evaluation.impostors import impostor_verdicts
from rffi.evaluation.method import PASSTHROUGH, Method
from rffi.evaluation.open_set import ScoreSample
from rffi.features import feature_set
from rffi.identification import GaussianClassifier, group_frames
from rffi.identification.comparison import Heard
from rffi.identification.judge import Judge, Judged
from rffi.models.model import trial_model
from rffi.monitoring.messages import Alert, Notice
from rffi.monitoring.replay import replay

_LEAST_PROBABILITY = 1e-4  # so that one frame's zero does not veto the other frames
_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Decisions:
    rows: NDArray[np.intp]
    """(decisions, frames): positions among the test frames."""
    best_match: pd.Series
    score: NDArray
    """How sure the method is of each, from 0 to 1; NaN if it does not say, or was not asked."""
    verdict: pd.Series | None = None
    alerts: list[Alert] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    importances: pd.Series | None = None
    impostors: pd.DataFrame | None = None


class ModelDecider:
    def __init__(self, method: Method, training: Dataset, seed: int) -> None:
        self._model = trial_model(training, feature_set(method.features), method.settings)
        self._frames, self._seed = method.frames, seed

    def decide(self, test: Dataset, sample: ScoreSample | None = None) -> Decisions:
        """As many decisions as it wants go to the `sample`, and are tried as impostors' too."""
        labels, gallery = test.table["label"].to_numpy(object), self._model.gallery
        # By their first frames, and before they are made, so that the tracker hears all frames.
        is_sampled = np.zeros(len(test), bool)
        if sample:
            first_frames = group_frames(test.table, self._frames)[:, 0]
            is_sampled[first_frames[sample.choose(len(first_frames))]] = True
        sampled: list[tuple[NDArray, ...]] = []

        def take_sample(judge: Judge, judged: Judged) -> None:
            first = judged.frames["position"][:, 0]
            sets = np.flatnonzero(is_sampled[first])
            if not sample or not len(sets):
                return
            senders, heard, doubt = labels[first[sets]], judged.heard.at(sets), judged.doubt[sets]
            sampled.append((senders, doubt, *heard))
            codes, classes = sample.codes(senders), sample.codes(gallery.labels)
            for rows in gallery.batches(len(sets), len(gallery)):
                odds = gallery.compare_all(heard.at(rows), judged.known, doubt[rows])
                sample.add(codes[rows], classes, -odds.stranger)

        judged, impostors = replay(self._model, test, self._frames, take_sample), None
        if sampled:
            senders, doubt, *heard = (np.concatenate(p, -1) for p in zip(*sampled, strict=True))
            impostors = impostor_verdicts(self._model, senders, Heard(*heard), doubt, self._seed)
        best, score, verdict = (judged.predictions[n] for n in ("best_match", "score", "verdict"))
        said = judged.alerts, judged.notices
        return Decisions(judged.rows, best, score.to_numpy(), verdict, *said, impostors=impostors)


class EstimatorDecider:
    """The estimator learns the devices as the numbers 0, 1, 2..., which every library accepts."""

    def __init__(self, method: Method, training: Dataset, seed: int) -> None:
        self._method = method
        codes, self._labels = pd.factorize(training.table["label"], sort=True)
        self._estimator = _seeded(_estimator_of(method), seed)
        with _blaming(method.features_name):
            self._inputs, values = _fit_inputs(method, self._estimator, training, codes, seed)
        with _blaming(method.classifier_name):
            self._fit(values, codes, training.table["capture_id"])

    def decide(self, test: Dataset, sample: ScoreSample | None = None) -> Decisions:
        groups, values = group_frames(test.table, self._method.frames), self._inputs(test)
        with _blaming(self._method.classifier_name):
            if self._method.frames == 1:
                best = np.concatenate(
                    [self._predict(_rows(values, rows)) for rows in self._batches(groups)]
                )
            else:
                best = self._best(lambda rows: self._scores(values, rows), groups)
            if not any(hasattr(self._estimator, n) for n in ("predict_proba", "decision_function")):
                sample = None
            score = self._sample(lambda rows: self._scores(values, rows), groups, test, sample)
        return Decisions(groups, pd.Series(self._labels.take(best)), score)

    def _fit(self, values: Any, codes: NDArray, capture_ids: pd.Series) -> None:
        captures = [capture_ids] * isinstance(self._estimator, GaussianClassifier)
        self._estimator.fit(values, codes, *captures)

    def _predict(self, values: Any) -> NDArray[np.intp]:
        codes = np.ravel(self._estimator.predict(values))
        if not np.isin(codes, np.arange(len(self._labels))).all():
            raise ValueError("its `predict` must give the classes that it was trained on")
        return codes.astype(np.intp)

    def _scores(self, values: Any, groups: NDArray) -> NDArray:
        """(decisions, devices); higher is likelier."""
        estimator, values = self._estimator, _rows(values, groups)
        if isinstance(estimator, GaussianClassifier):
            return estimator.score_groups(values, np.arange(groups.size).reshape(groups.shape))
        if hasattr(estimator, "predict_proba"):
            return _pooled(estimator.predict_proba(values), groups)
        if hasattr(estimator, "decision_function") and not _scores_pairs(estimator):
            scores = estimator.decision_function(values)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            return scores.reshape(*groups.shape, -1).mean(axis=1)
        votes = self._predict(values).reshape(groups.shape)
        return forest.vote_shares(votes, len(self._labels))

    def _best(self, scores_of: Callable[[NDArray], NDArray], groups: NDArray) -> NDArray:
        return np.concatenate([scores_of(rows).argmax(axis=1) for rows in self._batches(groups)])

    def _sample(
        self,
        scores_of: Callable[[NDArray], NDArray],
        groups: NDArray,
        test: Dataset,
        sample: ScoreSample | None,
    ) -> NDArray:
        """Fills the sample, and gives the probability of the best match for its decisions."""
        probability = np.full(len(groups), np.nan)
        if sample:
            senders, classes = sample.codes(test.table["label"]), sample.codes(self._labels)
            chosen, highest = sample.choose(len(groups)), []
            for rows in self._batches(groups[chosen]):
                scores = scores_of(rows)
                sample.add(senders[rows[:, 0]], classes, scores)
                highest.append(softmax(scores, axis=1).max(axis=1))
            if hasattr(self._estimator, "predict_proba"):
                probability[chosen] = np.concatenate(highest)
        return probability

    def _batches(self, groups: NDArray) -> list[NDArray]:
        step = max(1, _SCORES_AT_ONCE // (max(len(self._labels), 128) * groups.shape[1]))
        return np.split(groups, range(step, len(groups), step))


class ForestDecider(EstimatorDecider):
    """It is grown anew for each `decide`, since it is too large to keep."""

    def __init__(self, method: Method, training: Dataset, seed: int, jobs: int, title: str) -> None:
        super().__init__(method, training, seed)
        self._jobs, self._title = jobs, title

    def decide(self, test: Dataset, sample: ScoreSample | None = None) -> Decisions:
        values, codes = self._training
        with _blaming("forest"):
            votes, weights = forest.vote(
                self._estimator, values, codes, self._inputs(test), self._jobs, self._title
            )

        def scores_of(rows: NDArray) -> NDArray:
            return _pooled(forest.vote_shares(votes[rows.ravel()], len(self._labels)), rows)

        groups = group_frames(test.table, self._method.frames)
        score = self._sample(scores_of, groups, test, sample)
        best = pd.Series(self._labels.take(self._best(scores_of, groups)))
        names = getattr(values, "columns", None)
        importances = pd.Series(weights, names, name="Mean decrease in impurity")
        return Decisions(groups, best, score, importances=importances)

    def _fit(self, values: Any, codes: NDArray, capture_ids: pd.Series) -> None:
        self._training = values, codes


def _estimator_of(method: Method) -> Any:
    if method.classifier == "gaussian" and method.feature_set:  # a model, less its correction
        return GaussianClassifier(method.features)
    named = isinstance(method.classifier, str)
    return make_classifier(method.classifier) if named else method.classifier


def _fit_inputs(
    method: Method, estimator: Any, training: Dataset, codes: NDArray, seed: int
) -> tuple[Callable[[Dataset], Any], Any]:
    """How frames become the estimator's input, and that input for the training frames."""
    if wanted := method.feature_set:
        features = training.features[wanted.name]
        if isinstance(estimator, GaussianClassifier) and estimator.features:
            return lambda frames: frames.features[wanted.name], features
        # From a frame's noise any other classifier would learn where the radio stood.
        columns = wanted.fingerprint_columns()
        usual = features[columns].mean().dropna()
        if usual.empty:
            raise ValueError("no column is left that shows these traits alone")

        def fingerprint(frames: Dataset) -> pd.DataFrame:
            return frames.features[wanted.name][usual.index].fillna(usual)

        return fingerprint, fingerprint(training)

    given = FunctionTransformer() if method.features == PASSTHROUGH else method.features
    transformer, sample_type = _seeded(given, seed), np.complex64
    try:
        transformer.fit(training.preambles, codes)
    except ValueError as error:
        if "Complex data not supported" not in str(error):
            raise
        sample_type = np.float32  # I and Q in turn
        transformer.fit(training.preambles.view(sample_type), codes)

    def transformed(frames: Dataset) -> Any:
        return transformer.transform(frames.preambles.view(sample_type))

    return transformed, transformed(training)


def _seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, in which every `random_state` that was left open is the seed."""
    estimator = clone(estimator, safe=False)
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unset = [
        name for name in parameters if name.endswith("random_state") and parameters[name] is None
    ]
    return estimator.set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def _scores_pairs(estimator: Any) -> bool:
    """A one-against-one SVM has a score for each pair of classes."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(name.endswith("function_shape") and parameters[name] == "ovo" for name in parameters)


def _rows(values: Any, groups: NDArray) -> Any:
    return _safe_indexing(values, groups.ravel())


def _pooled(probabilities: NDArray, groups: NDArray) -> NDArray[np.float32]:
    """The mean log-probability of each class over the frames of each decision."""
    logs = np.log(probabilities + _LEAST_PROBABILITY, dtype=np.float32)
    return logs.reshape(*groups.shape, -1).mean(axis=1)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # such as fewer rows than neighbours
        raise RffiError(f"{name} cannot work on these rows: {error}") from error
