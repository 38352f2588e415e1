"""Whole runs, as `evaluate` and `benchmark` make them: several results on one dataset."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

from rffi.dataset.dataset import Dataset
from rffi.evaluation import notes
from rffi.evaluation.experiment import Experiment, NoDecisions
from rffi.evaluation.method import Method
from rffi.evaluation.result import Result
from rffi.evaluation.splits import ColumnSplit
from rffi.features import PUBLISHED_SETS


@dataclass(frozen=True)
class Study:
    results: list[Result]
    """Figures and tables of detail are for the first."""
    is_benchmark: bool = False
    remarks: list[str] = field(default_factory=list)

    @property
    def dataset(self) -> Dataset:
        return self.results[0].trial.dataset

    @property
    def is_simulated(self) -> bool:
        captures = self.dataset.table["capture_id"].unique()
        return any(capture.startswith("simulated") for capture in captures)

    @property
    def notes(self) -> list[str]:
        sets = {result.method.features_name for result in self.results}
        said = [notes.SIMULATED] * self.is_simulated + self.remarks
        said += [notes.NOT_THE_PUBLISHED_DATA] * self.is_benchmark
        said += [note for result in self.results for note in result.notes]
        said += [notes.PLACEMENT] * ("placement" in sets)
        if "hardware" in sets and not sets.isdisjoint(PUBLISHED_SETS):
            said.append(notes.HARDWARE_BESIDE_PUBLISHED)
        return list(dict.fromkeys(said))


def compare(
    experiment: Experiment, methods: Sequence[Method], *, with_figures: bool, are_asked: bool = True
) -> Study:
    """Unless they `are_asked` for, methods after the first are shown only if the data serves."""
    results = [experiment.result(methods[0], importances=with_figures)]
    for method in methods[1:]:
        with nullcontext() if are_asked else suppress(NoDecisions):
            results.append(experiment.result(method))
    if isinstance(experiment.trial.split, ColumnSplit):
        results = [replace(result, matrix=experiment.matrix(result.method)) for result in results]
    if with_figures:
        results = [
            replace(result, by_enrolment=experiment.by_enrolment(result))
            if result.method.kalman == methods[0].kalman
            else result
            for result in results
        ]
    return Study(results)


def benchmark(dataset: Dataset, features: str, command: str, *, seed: int, jobs: int) -> Study:
    """The paper's Table 1, then the same forest on a split and a filter that do not leak."""
    results = []
    for split, kalman in (("random", "published"), (None, "causal")):
        methods = [
            Method(features, "forest", mode, correct_receiver=False) for mode in (None, kalman)
        ]
        experiment = Experiment(dataset, methods, command, split=split, seed=seed, jobs=jobs)
        results += [experiment.result(method, open_set=False) for method in methods]
    return Study(results, is_benchmark=True)
