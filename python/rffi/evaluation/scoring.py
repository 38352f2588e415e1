"""Training and testing one method on the folds of a trial."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi import kalman
from rffi.dataset.dataset import Dataset
from rffi.evaluation.candidates import POSITION
from rffi.evaluation.correction import Uncorrectable, corrected
from rffi.evaluation.deciders import Decisions, EstimatorDecider, ForestDecider, ModelDecider
from rffi.evaluation.method import Method
from rffi.evaluation.open_set import ScoreSample
from rffi.evaluation.splits import Fold
from rffi.identification import group_frames
from rffi.parallel import run_each

_PERMUTED_DECISIONS, _MOST_PERMUTED_COLUMNS = 3000, 110


@dataclass(frozen=True)
class Outcome:
    """Of one fold. The decisions' rows are positions among the candidates."""

    number: int
    decisions: Decisions
    is_enrolled: NDArray[np.bool_]
    sample: ScoreSample | None


class Scorer:
    """`sources` hold the candidates' preambles: the training rows' first, the test rows' last."""

    def __init__(
        self, candidates: Dataset, sources: Sequence[Dataset], method: Method, seed: int, jobs: int
    ) -> None:
        self._sources, self._method, self._seed, self._jobs = sources, method, seed, jobs
        self._device, self._labels = pd.factorize(candidates.table["label"], sort=True)
        # `predict` refuses filtered features. Here they get a best match, but no verdict.
        self._is_filtered = bool(method.kalman) or (candidates.table["kalman"] != "").any()
        self._frames = replace(candidates, table=candidates.table.assign(kalman=""), features={})
        self.is_usable = np.isfinite(candidates.landmarks).all(axis=1)
        self._blocks: list[list[str]] = []
        if wanted := method.feature_set:
            features = candidates.features[wanted.name]
            self.is_usable = wanted.usable(features)
            self._blocks = _known_together(features[wanted.fingerprint_columns()])
            for columns in self._blocks if method.kalman == "published" else ():
                features = features.assign(
                    **kalman.filter_published(features[columns], self._device)
                )
            self._frames = replace(self._frames, features={wanted.name: features})
        self._tracked = method.tracked_set(candidates)
        if self._tracked:
            if (tracked := candidates.features.get(self._tracked.name)) is None:
                raise Uncorrectable("the dataset holds neither preambles nor `hardware` features")
            self._frames.features.setdefault(self._tracked.name, tracked)

    @property
    def has_gaps(self) -> bool:
        """Whether a usable frame lacks a feature that another has."""
        features = self._frames.features[self._method.features]
        return any(features[block[0]][self.is_usable].hasnans for block in self._blocks)

    def run(
        self, folds: Sequence[Fold], title: str, open_set: bool = False, importances: bool = False
    ) -> list[Outcome]:
        """A fold gives no outcome without two devices to train on and a decision to make."""
        method = self._method

        def run_fold(number: int) -> Outcome | None:
            train, rows = (side[self.is_usable[side]] for side in folds[number])
            training, test = (
                self._side(train, self._sources[0]),
                self._side(rows, self._sources[-1]),
            )
            has_choice = len(train) and np.ptp(self._device[train])
            if not has_choice or not len(rows) or not len(group_frames(test.table, method.frames)):
                return None
            if self._tracked:
                training, test = corrected(training, test, self._tracked, method.feature_set)
            if method.kalman == "causal":
                training, test = self._filtered_causally(training, test)
            decider = self._trained(training, f"{title}, fold {number + 1} of {len(folds)}")
            sample = ScoreSample(self._labels, len(folds), self._seed) if open_set else None
            decisions = decider.decide(test, sample)
            if self._is_filtered:
                decisions = replace(decisions, verdict=None, alerts=[], impostors=None)
            if importances and number == 0 and decisions.importances is None:
                decisions = replace(
                    decisions, importances=self._permuted(decider, test, decisions.rows)
                )
            decisions = replace(decisions, rows=rows[decisions.rows])
            is_enrolled = np.isin(self._device[decisions.rows[:, 0]], self._device[train])
            return Outcome(number, decisions, is_enrolled, sample)

        # A forest spreads its trees over the threads, and a user's code may not bear threads.
        is_ours = isinstance(method.classifier, str) and method.feature_set
        numbers = range(len(folds))
        if is_ours and method.classifier != "forest":
            return list(filter(None, run_each(run_fold, numbers, self._jobs, title)))
        return list(filter(None, map(run_fold, numbers)))

    def _side(self, rows: NDArray[np.intp], source: Dataset) -> Dataset:
        side = self._frames.select(rows)
        if self._method.feature_set:
            return side
        return replace(side, preambles=source.preambles[side.table[POSITION].to_numpy()])

    def _trained(self, training: Dataset, title: str) -> ModelDecider | EstimatorDecider:
        if self._method.is_model:
            return ModelDecider(self._method, training, self._seed)
        if self._method.classifier == "forest":
            return ForestDecider(self._method, training, self._seed, self._jobs, title)
        return EstimatorDecider(self._method, training, self._seed)

    def _filtered_causally(self, training: Dataset, test: Dataset) -> list[Dataset]:
        name, sides = self._method.features, [training, test]
        series = [side.table.groupby(["label", "capture_id"]).ngroup() for side in sides]
        for columns in self._blocks:
            values = [side.features[name][columns] for side in sides]
            ratios = kalman.fit_drift_ratios(values[0], series[0])
            sides = [
                self._with_columns(side, kalman.filter_causal(own, own_series, ratios))
                for side, own, own_series in zip(sides, values, series, strict=True)
            ]
        return sides

    def _permuted(
        self, decider: ModelDecider | EstimatorDecider, test: Dataset, groups: NDArray
    ) -> pd.Series | None:
        """scikit-learn's `permutation_importance` knows no decisions from several frames."""
        names = [name for columns in self._blocks for name in columns]
        if not 0 < len(names) <= _MOST_PERMUTED_COLUMNS:
            return None
        rng = np.random.default_rng(self._seed)
        groups = rng.permutation(groups)[:_PERMUTED_DECISIONS]
        test = test.select(groups[np.argsort(groups[:, 0])].ravel())
        features, senders = test.features[self._method.features], test.table["label"].to_numpy()
        shuffled = rng.permutation(np.arange(len(test)).reshape(groups.shape)).ravel()
        # Shuffled frames that claimed enrolled labels would keep a model busy raising alerts.
        test = replace(test, table=test.table.assign(label="unclaimed " + test.table["label"]))

        def accuracy(*names: str) -> float:
            columns = {name: features[name].to_numpy()[shuffled] for name in names}
            decisions = decider.decide(self._with_columns(test, pd.DataFrame(columns)))
            return float(np.mean(decisions.best_match.to_numpy() == senders[decisions.rows[:, 0]]))

        remaining = pd.Series({name: accuracy(name) for name in names})
        return (accuracy() - remaining).rename("Accuracy lost when the feature is shuffled")

    def _with_columns(self, side: Dataset, columns: pd.DataFrame) -> Dataset:
        name = self._method.features
        return replace(side, features={name: side.features[name].assign(**columns)})


def _known_together(features: pd.DataFrame) -> list[list[str]]:
    """The columns, grouped by the rows that have them: a filter skips a row with a gap."""
    blocks = defaultdict(list)
    for name, column in features.items():
        if (is_known := column.notna().to_numpy()).any():
            blocks[np.packbits(is_known).tobytes()].append(str(name))
    return list(blocks.values())
