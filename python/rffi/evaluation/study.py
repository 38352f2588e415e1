"""Whole runs, as `evaluate` and `benchmark` make them: several results on one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.result import Method, Result
from rffi.evaluation.scoring import score
from rffi.evaluation.trial import Trial, split_trial, transfer_trial
from rffi.features import DEFAULT_FEATURE_SET, PUBLISHED_SETS, feature_set
from rffi.identification import default_classifier


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    results: list[Result]
    """Figures and tables of detail are for the first."""
    is_benchmark: bool = False
    seed: int = 0
    remarks: list[str] = field(default_factory=list)

    @property
    def is_simulated(self) -> bool:
        captures = self.dataset.table["capture_id"].unique()
        return any(capture.startswith("simulated") for capture in captures)

    @property
    def features(self) -> pd.DataFrame:
        """The unfiltered fingerprint of the first result."""
        name = self.results[0].method.features
        return self.dataset.features[name][feature_set(name).fingerprint_columns()]

    @property
    def notes(self) -> list[str]:
        sets = {result.method.features for result in self.results}
        said = [notes.SIMULATED] * self.is_simulated + self.remarks
        said += [notes.NOT_THE_PUBLISHED_DATA] * self.is_benchmark
        said += [notes.PLACEMENT] * ("placement" in sets)
        if "hardware" in sets and not sets.isdisjoint(PUBLISHED_SETS):
            said.append(notes.HARDWARE_BESIDE_PUBLISHED)
        said += [note for result in self.results for note in result.notes]
        return list(dict.fromkeys(said))


def evaluate(
    dataset: Dataset,
    features: str = DEFAULT_FEATURE_SET,
    *,
    test: Dataset | None = None,
    classifier: str | None = None,
    split: str | None = None,
    kalman: str | None = None,
    frames: int = 1,
    seed: int = 0,
    jobs: int = -1,
) -> Result:
    """Train and test as `rffi_classify evaluate` does. Load the datasets with these `features`."""
    method = Method(features, classifier or default_classifier(features), kalman, frames)
    return score(make_trial(dataset, test, split, seed), method, seed=seed, jobs=jobs)


def make_trial(dataset: Dataset, test: Dataset | None, split: str | None, seed: int) -> Trial:
    if split and test is not None:
        raise RffiError("give a split or a test dataset, not both")
    return split_trial(dataset, split, seed) if test is None else transfer_trial(dataset, test)


def compare(
    trial: Trial, methods: Sequence[Method], *, for_report: bool, seed: int, jobs: int
) -> Study:
    results = [
        score(trial, method, importances=for_report and method is methods[0], seed=seed, jobs=jobs)
        for method in methods
    ]
    return Study(trial.dataset, results, seed=seed)


def benchmark(dataset: Dataset, features: str, *, seed: int, jobs: int) -> Study:
    """The paper's Table 1, then the same forest on a split and a filter that do not leak."""
    shuffled = split_trial(dataset, "random", seed)
    honest = split_trial(shuffled.dataset, seed=seed)
    runs = [(shuffled, None), (shuffled, "published"), (honest, None), (honest, "causal")]
    results = [
        score(trial, Method(features, "forest", kalman), open_set=False, seed=seed, jobs=jobs)
        for trial, kalman in runs
    ]
    return Study(shuffled.dataset, results, is_benchmark=True, seed=seed)
