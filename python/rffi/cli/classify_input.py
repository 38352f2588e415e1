"""The files of a command: its dataset, with what was left out on stderr, and its outputs."""

import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import DatasetWarning, describe_omissions, load_dataset
from rffi.dataset.raw_rows import Omission
from rffi.errors import RffiError


def read(
    paths: Sequence[Path], features: Sequence[str], jobs: int, stored_features: bool = False
) -> Dataset:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        dataset = load_dataset(
            paths,
            features,
            stored_features=stored_features,
            keep_preambles=False,
            jobs=jobs,
            progress=True,
        )
    warn_of(dataset.omissions)
    return dataset


def warn_of(omissions: Sequence[Omission]) -> None:
    for line in describe_omissions(omissions).splitlines():
        print(f"rffi_classify: warning: {line}", file=sys.stderr)


def require_writable(path: Path) -> None:
    """Fail before the work rather than after it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise RffiError(f"{path}: cannot be written as a file")
