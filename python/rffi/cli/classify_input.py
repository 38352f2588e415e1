"""The dataset of a command, with what was left out on stderr."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import DatasetWarning, load_dataset
from rffi.dataset.omissions import Omission, describe_omissions
from rffi.features import SHORT_SET
from rffi.features.base import WindowsTooShort
from rffi.monitoring.frames import ACTING, kinds_of


def read(
    options: Namespace,
    features: Sequence[str],
    *,
    paths: Sequence[Path] = (),
    are_default: bool = False,
    keep_dsss: bool = False,
    keep_preambles: bool = False,
) -> Dataset:
    """The command's dataset, or `paths`. Short windows overrule features that `are_default`."""
    load = partial(
        _load_quietly,
        paths or options.paths,
        stored_features=getattr(options, "stored_features", False),
        keep_preambles=keep_preambles,
        sample_rate_hz=options.sample_rate,
        jobs=options.jobs,
        progress=True,
    )
    try:
        dataset = load(features, keep_dsss=keep_dsss)
    except WindowsTooShort as error:
        if not are_default:
            raise
        dataset = load([SHORT_SET])
        warn_of([Omission(error.file, f"its windows are short, so all get `{SHORT_SET}` features")])
    warn_of(dataset.omissions)
    return dataset


def with_places(dataset: Dataset, options: Namespace) -> Dataset:
    """Read again with its preambles, if it has frames whose place would count against them."""
    if ACTING not in kinds_of(dataset.table):
        return dataset
    return _load_quietly(
        options.paths,
        list(dataset.features),
        keep_dsss=(dataset.table["format"] == NO_PREAMBLE_FORMAT).any(),
        sample_rate_hz=options.sample_rate,
        jobs=options.jobs,
    )


def _load_quietly(paths: Sequence[Path], features: Sequence[str], **options: Any) -> Dataset:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        return load_dataset(paths, features, **options)


def warn_of(omissions: Sequence[Omission]) -> None:
    for line in describe_omissions(omissions).splitlines():
        print(f"rffi_classify: warning: {line}", file=sys.stderr)
