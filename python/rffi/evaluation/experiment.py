"""Methods tried on the same folds, and the public `evaluate` and `transfer_matrix`."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import DatasetWarning
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.candidates import ORIGINAL
from rffi.evaluation.method import Method
from rffi.evaluation.open_set import open_set_figures
from rffi.evaluation.provenance import provenance_of
from rffi.evaluation.result import Result
from rffi.evaluation.scoring import Outcome, Scorer
from rffi.evaluation.splits import ColumnSplit, Fold, is_in_last_fifth
from rffi.evaluation.trial import split_trial, transfer_trial
from rffi.features.measured import require_measurements
from rffi.model_settings import Settings
from rffi.words import counted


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
    keep_flawed: bool = False,
    importances: bool = False,
    seed: int = 0,
    jobs: int = -1,
) -> Result:
    """Train and test as `rffi_classify evaluate` does.

    `features` is a set's name or a transformer of preambles, and `classifier` a name or any
    scikit-learn estimator; both are fitted anew on each fold's training frames. `split` is
    `capture`, `time`, `random`, a column, a splitter, or pairs of training and test positions.
    """
    method = Method.on(
        dataset, features, classifier, kalman=kalman, frames=frames, settings=settings
    )
    given = {"features": method.features, "classifier": method.classifier, "split": split}
    given |= {"kalman": kalman, "frames": frames, "settings": settings, "keep_flawed": keep_flawed}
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
    return experiment.result(method, importances=importances)


def transfer_matrix(
    dataset: Dataset,
    column: str,
    features: Any = None,
    *,
    classifier: Any = None,
    frames: int = 1,
    seed: int = 0,
    jobs: int = -1,
) -> pd.DataFrame:
    """The accuracy when trained on each value of the column (rows) and tested on each (columns).

    Within a value, each device's first four fifths train and its last fifth tests, so that the
    diagonal is honest too. A cell is NaN where the two values share no device.
    """
    method = Method.on(dataset, features, classifier, frames=frames)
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
        self._sources = [_measured(d, methods) for d in (dataset, test) if d is not None]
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
        trial, scorer = self.trial, self._scorer(method)
        title = f"{method.name}, {trial.split.name} split"
        outcomes = scorer.run(trial.folds, title, open_set, importances)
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
        return Result(
            method=method,
            trial=trial,
            decisions=decisions[is_enrolled].reset_index(drop=True),
            rows=trial.positions[rows[is_enrolled]],
            strangers=decisions[~is_enrolled].reset_index(drop=True),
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
        if outcomes := self._scorer(method).run(folds, f"{method.name}, each {split.name} alone"):
            decisions, rows, is_enrolled = self._decisions(outcomes)
            is_right = (decisions["label"] == decisions["best_match"]).astype(float)
            cells = is_right.where(is_enrolled).groupby([decisions["fold"], value[rows[:, 0]]])
            matrix[:] = cells.mean().unstack().reindex(index=numbers, columns=numbers)
        sides = (values.rename(f"{side} {split.name}") for side in ("training", "test"))
        return pd.DataFrame(matrix, *sides)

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
        table["fold"] = np.repeat([o.number for o in outcomes], [len(part.rows) for part in made])
        table["row"] = self.trial.positions[rows[:, 0]]
        return table, rows, np.concatenate([outcome.is_enrolled for outcome in outcomes])

    def _notes(
        self, method: Method, scorer: Scorer, outcomes: list[Outcome], decisions: pd.DataFrame
    ) -> list[str]:
        table = self.trial.dataset.table
        said = self.trial.notes + [notes.KALMAN] * bool(method.kalman)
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


def _measured(dataset: Dataset, methods: Sequence[Method]) -> Dataset:
    for method in methods:
        dataset = replace(dataset, features=dataset.features | method.measured(dataset))
    return dataset
