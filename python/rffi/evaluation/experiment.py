"""Methods tried on the same folds, and the public `evaluate` and `transfer_matrix`."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import DatasetWarning
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.candidates import ORIGINAL
from rffi.evaluation.correction import Uncorrectable
from rffi.evaluation.method import Method
from rffi.evaluation.open_set import open_set_figures
from rffi.evaluation.provenance import provenance_of
from rffi.evaluation.result import Result
from rffi.evaluation.scoring import Outcome, Scorer
from rffi.evaluation.splits import ColumnSplit, Fold, is_in_last_fifth
from rffi.evaluation.trial import split_trial, transfer_trial
from rffi.features.base import FeatureSet
from rffi.features.measured import features_of, require_measurements
from rffi.model_settings import Settings
from rffi.words import counted

_FEWEST_ENROLLED, _ENROLMENT_STEPS = 4, 5


class NoDecisions(RffiError):
    """No fold has frames of this method's kind both to train on and to test."""


def evaluate(
    dataset: Dataset,
    features: Any = None,
    *,
    test: Dataset | None = None,
    classifier: Any = None,
    split: Any = None,
    kalman: str | None = None,
    frames: int = 1,
    settings: Settings | None = None,
    correct_receiver: bool = True,
    keep_flawed: bool = False,
    importances: bool = False,
    by_enrolment: bool = False,
    seed: int = 0,
    jobs: int = -1,
) -> Result:
    """Train and test as `rffi_classify evaluate` does.

    `features` is a set's name or a transformer of preambles, and `classifier` a name or any
    scikit-learn estimator; both are fitted anew on each fold's training frames. `split` is
    `capture`, `time`, `random`, a column, a splitter, or pairs of training and test positions.
    With `correct_receiver`, the classifier gets frames from which the receiver's offset is gone.
    """
    options = {"kalman": kalman, "frames": frames, "settings": settings}
    options |= {"correct_receiver": correct_receiver}
    method = Method.on(dataset, features, classifier, **options)
    given = {"features": method.features, "classifier": method.classifier, "split": split}
    given |= options | {"keep_flawed": keep_flawed}
    if not isinstance(split, str | None) and not hasattr(split, "split"):
        given["split"] = ...
    arguments = ", ".join(
        f"{name}={' '.join(repr(value).split())}" for name, value in given.items()
    )
    command = f"rffi.evaluate(dataset, {'test=test, ' * (test is not None)}{arguments}, {seed=})"
    experiment = Experiment(
        dataset,
        [method],
        command,
        test=test,
        split=split,
        keep_flawed=keep_flawed,
        seed=seed,
        jobs=jobs,
    )
    for caution in experiment.trial.cautions:
        warnings.warn(caution, DatasetWarning, stacklevel=2)
    result = experiment.result(method, importances=importances)
    return replace(result, by_enrolment=experiment.by_enrolment(result)) if by_enrolment else result


def transfer_matrix(
    dataset: Dataset,
    column: str,
    features: Any = None,
    *,
    classifier: Any = None,
    frames: int = 1,
    correct_receiver: bool = True,
    seed: int = 0,
    jobs: int = -1,
) -> pd.DataFrame:
    """The accuracy when trained on each value of the column (rows) and tested on each (columns).

    Within a value, each device's first four fifths train and its last fifth tests, so that the
    diagonal is honest too. A cell is NaN where the two values share no device. The matrix's
    `attrs["method"]` says what was measured.
    """
    method = Method.on(
        dataset, features, classifier, frames=frames, correct_receiver=correct_receiver
    )
    split = ColumnSplit(column)
    return Experiment(dataset, [method], "", split=split, seed=seed, jobs=jobs).matrix(method)


class Experiment:
    def __init__(
        self,
        dataset: Dataset,
        methods: Sequence[Method],
        command: str,
        *,
        test: Dataset | None = None,
        split: Any = None,
        keep_flawed: bool = False,
        seed: int = 0,
        jobs: int = -1,
    ) -> None:
        if split is not None and test is not None:
            raise RffiError("give a split or a test dataset, not both")
        if not len(dataset) or (test is not None and not len(test)):
            raise RffiError("a dataset to evaluate has no frames")
        tracked = {t.name: t for method in methods if (t := method.tracked_set(dataset))}
        self._sources = [
            _measured(d, methods, tracked.values()) for d in (dataset, test) if d is not None
        ]
        for method in methods:
            if wanted := method.feature_set:
                require_measurements(wanted, self._sources[0])
        if test is None:
            self.trial = split_trial(self._sources[0], split, seed, keep_flawed)
        else:
            self.trial = transfer_trial(self._sources[0], self._sources[1], keep_flawed)
        self._provenance = provenance_of(command, seed, dataset, test)
        self._seed, self._jobs = seed, jobs

    def result(self, method: Method, *, importances: bool = False, open_set: bool = True) -> Result:
        trial = self.trial
        try:
            scorer = self._scorer(method)
            title = f"{method.name}, {trial.split.name} split"
            outcomes = scorer.run(trial.folds, title, open_set, importances)
        except Uncorrectable as error:
            plain = replace(method, correct_receiver=False)
            result = self.result(plain, importances=importances, open_set=open_set)
            return replace(result, notes=[*result.notes, notes.uncorrected(str(error))])
        if not any(outcome.is_enrolled.any() for outcome in outcomes):
            cause = (
                f"too few rows: no device has {counted(method.frames, 'test frame')} in one "
                "capture; lower --frames or collect more"
            )
            if unusable := np.count_nonzero(~scorer.is_usable):
                cause += f". {notes.unusable(unusable, method.features_name)}"
            raise NoDecisions(cause)
        decisions, rows, is_enrolled = self._decisions(outcomes)
        weights = [w for outcome in outcomes if (w := outcome.decisions.importances) is not None]
        impostors = [i for outcome in outcomes if (i := outcome.decisions.impostors) is not None]
        return Result(
            method=method,
            trial=trial,
            decisions=decisions[is_enrolled].reset_index(drop=True),
            rows=trial.positions[rows[is_enrolled]],
            strangers=decisions[~is_enrolled].reset_index(drop=True),
            impostors=pd.concat(impostors, ignore_index=True) if impostors else None,
            alerts=[alert for outcome in outcomes for alert in outcome.decisions.alerts],
            importances=pd.DataFrame(weights).mean().rename(weights[0].name) if weights else None,
            open_set=open_set_figures([outcome.sample for outcome in outcomes if outcome.sample]),
            notes=self._notes(method, scorer, outcomes, decisions),
            provenance=self._provenance,
        )

    def matrix(self, method: Method) -> pd.DataFrame:
        split, table = self.trial.split, self.trial.dataset.table
        assert isinstance(split, ColumnSplit)
        value, values = split.values(table)
        is_original = ~table[ORIGINAL].duplicated().to_numpy()
        is_late = is_in_last_fifth(table[is_original], value[is_original])
        late, numbers = np.flatnonzero(is_late), range(len(values))
        trained = (np.flatnonzero(~is_late & (value[is_original] == number)) for number in numbers)
        folds = [Fold(train, late).with_copies(table) for train in trained]
        matrix = np.full((len(values), len(values)), np.nan)
        try:
            outcomes = self._scorer(method).run(folds, f"{method.name}, each {split.name} alone")
        except Uncorrectable:
            return self.matrix(replace(method, correct_receiver=False))
        if outcomes:
            decisions, rows, is_enrolled = self._decisions(outcomes)
            is_right = (decisions["label"] == decisions["best_match"]).astype(float)
            cells = is_right.where(is_enrolled).groupby([decisions["fold"], value[rows[:, 0]]])
            matrix[:] = cells.mean().unstack().reindex(index=numbers, columns=numbers)
        sides = (values.rename(f"{side} {split.name}") for side in ("training", "test"))
        accuracies = pd.DataFrame(matrix, *sides)
        accuracies.attrs["method"] = method.name
        return accuracies

    def by_enrolment(self, result: Result) -> pd.Series:
        """The first fold's accuracy, when only each device's first so many frames train."""
        method, table, by_fold = result.method, self.trial.dataset.table, result.accuracy_by_fold
        scorer, (train, test) = self._scorer(method), self.trial.folds[by_fold.index[0]]
        train = train[scorer.is_usable[train]]
        turn = table.take(train).groupby("label").cumcount().to_numpy()
        most = int(turn.max()) + 1
        accuracies = {most: by_fold.iloc[0]}
        counts = np.geomspace(min(_FEWEST_ENROLLED, most), most, _ENROLMENT_STEPS + 1)
        for count in set(np.rint(counts).astype(int).tolist()) - {most}:
            with suppress(RffiError):  # too few frames for this classifier
                fold, title = Fold(train[turn < count], test), f"{method.name}, {count} enrolled"
                if outcomes := scorer.run([fold], title):
                    decisions, _, is_enrolled = self._decisions(outcomes)
                    is_right = decisions["label"] == decisions["best_match"]
                    accuracies[count] = is_right[is_enrolled].mean()
        return pd.Series(accuracies, name="accuracy").sort_index().rename_axis("frames")

    def _scorer(self, method: Method) -> Scorer:
        return Scorer(self.trial.dataset, self._sources, method, self._seed, self._jobs)

    def _decisions(self, outcomes: list[Outcome]) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Of all folds: the table, the candidates' rows, and whether the sender was enrolled."""
        made = [outcome.decisions for outcome in outcomes]
        rows = np.concatenate([decisions.rows for decisions in made])
        table = self.trial.dataset.table[["label", "mac_address"]].take(rows[:, 0])
        table = table.reset_index(drop=True)
        for name in ("best_match", "verdict")[: 1 + (made[0].verdict is not None)]:
            table[name] = pd.concat([getattr(part, name) for part in made], ignore_index=True)
        table["score"] = np.concatenate([part.score for part in made])
        table["fold"] = np.repeat([o.number for o in outcomes], [len(part.rows) for part in made])
        table["row"] = self.trial.positions[rows[:, 0]]
        table["snr_db"] = _snr_db(self.trial.dataset)[rows].mean(axis=1)
        return table, rows, np.concatenate([outcome.is_enrolled for outcome in outcomes])

    def _notes(
        self, method: Method, scorer: Scorer, outcomes: list[Outcome], decisions: pd.DataFrame
    ) -> list[str]:
        table = self.trial.dataset.table
        said = self.trial.notes + [notes.KALMAN] * bool(method.kalman)
        said += [notes.CORRECTED] * method.is_corrected
        if method.feature_set and (table["kalman"] != "").any():
            said.append(notes.STORED_KALMAN)
        if unusable := np.count_nonzero(~scorer.is_usable):
            said.append(notes.unusable(unusable, method.features_name))
        if method.feature_set and not method.is_model and scorer.has_gaps:
            said.append(notes.GAPS_FILLED)
        held_out = table["label"].take(np.concatenate([fold.test for fold in self.trial.folds]))
        if untested := sorted(set(held_out.unique()) - set(decisions["label"].unique())):
            said.append(notes.too_few_test_frames(untested, method.frames))
        notices = [notice for outcome in outcomes for notice in outcome.decisions.notices]
        return said + list({notice.kind: f"{notice}." for notice in reversed(notices)}.values())


def _measured(
    dataset: Dataset, methods: Sequence[Method], tracked: Iterable[FeatureSet]
) -> Dataset:
    for wanted in tracked:
        with suppress(RffiError):  # The result will say that it is uncorrected.
            features = {wanted.name: features_of(dataset, wanted)}
            dataset = replace(dataset, features=dataset.features | features)
    for method in methods:
        dataset = replace(dataset, features=dataset.features | method.measured(dataset))
    return dataset


def _snr_db(dataset: Dataset) -> np.ndarray:
    """The receiver's, or else what a fit of the preamble left over."""
    fitted = [-table["noise_db"] for table in dataset.features.values() if "noise_db" in table]
    return reduce(pd.Series.fillna, fitted, dataset.table["snr_db"].astype(float)).to_numpy()
