"""The dataset of a command, with what was left out on stderr."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import DatasetWarning, load_dataset
from rffi.dataset.omissions import Omission, describe_omissions
from rffi.monitoring.frames import acts_on_station


def read(
    paths: Sequence[Path],
    features: Sequence[str],
    jobs: int,
    stored_features: bool = False,
    keep_dsss: bool = False,
    keep_preambles: bool = False,
) -> Dataset:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        dataset = load_dataset(
            paths,
            features,
            stored_features=stored_features,
            keep_preambles=keep_preambles,
            keep_dsss=keep_dsss,
            jobs=jobs,
            progress=True,
        )
    warn_of(dataset.omissions)
    return dataset


def with_places(dataset: Dataset, paths: Sequence[Path], jobs: int) -> Dataset:
    """Read again with its preambles, if it has frames whose place would count against them."""
    if not acts_on_station(dataset.table).any():
        return dataset
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        keep_dsss = (dataset.table["format"] == NO_PREAMBLE_FORMAT).any()
        return load_dataset(paths, list(dataset.features), keep_dsss=keep_dsss, jobs=jobs)


def warn_of(omissions: Sequence[Omission]) -> None:
    for line in describe_omissions(omissions).splitlines():
        print(f"rffi_classify: warning: {line}", file=sys.stderr)
