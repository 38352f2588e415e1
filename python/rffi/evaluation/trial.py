"""A dataset made ready for evaluation, and divided into folds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.dataset import Dataset, concatenate
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.evaluation.candidates import POSITION, candidates, originals, trainable
from rffi.evaluation.copies import original_rows
from rffi.evaluation.splits import (
    CaptureSplit,
    ColumnSplit,
    Fold,
    Split,
    captures_per_device,
    default_split,
    known_values,
    splitter_of,
)


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    """The `candidates`, to which the folds refer."""
    split: Split
    folds: list[Fold]
    notes: list[str]
    """What a reader must know to judge a result on these folds."""
    cautions: list[str]
    """Those of the notes that say how the split flatters this dataset in particular."""

    @property
    def positions(self) -> NDArray[np.intp]:
        """Of each row, in the training or test dataset as it was given."""
        return self.dataset.table[POSITION].to_numpy()


class _Transfer(Split):
    name = "test"
    description = "trained on one dataset and tested on another"


def split_trial(
    whole: Dataset, split: Any = None, seed: int = 0, keep_flawed: bool = False
) -> Trial:
    """Training and test frames from one dataset."""
    dataset = trainable(candidates(whole, keep_flawed))
    split = default_split(originals(dataset.table)) if split is None else split
    split = splitter_of(split, whole.table, seed)
    if isinstance(split, ColumnSplit):
        dataset = _with_captures_parted(dataset, split)
    table = originals(dataset.table)
    copies = [notes.copies(len(dataset) - len(table))] if len(dataset) > len(table) else []
    try:
        folds, captures = split.folds(table), captures_per_device(table)
    except RffiError as error:
        raise RffiError(". ".join([str(error), *copies])) from None
    if isinstance(split, ColumnSplit):
        remarks = [notes.held_out_column(split.column)]
    elif not _share(folds, _capture_of_each(table)):
        remarks = [notes.HELD_OUT_CAPTURES]
        if isinstance(split, CaptureSplit) and captures.min() == 1:
            remarks.append(notes.only_trained_on(captures.index[captures == 1].tolist()))
    elif default_split(table) == "capture":
        remarks = [notes.SHARED_CAPTURES]
    else:
        remarks = [notes.ONE_CAPTURE if captures.max() == 1 else notes.MOSTLY_ONE_CAPTURE]
    folds = [fold.with_copies(dataset.table) for fold in folds]
    return _trial(dataset, split, folds, copies + remarks)


def transfer_trial(training: Dataset, test: Dataset, keep_flawed: bool = False) -> Trial:
    """Train on one dataset and test on the frames of another that the first does not have."""
    training = trainable(candidates(training, keep_flawed))
    both = concatenate([training, candidates(test, keep_flawed)])
    is_test = np.arange(len(both)) >= len(training)
    shared = is_test & (original_rows(both) < len(training))
    if shared.sum() == is_test.sum():
        raise RffiError(
            "every frame of --test is also training data; "
            "name training and test files that do not overlap, or use --split"
        )
    both = both.without(shared, "they are training frames, or copies of those")
    folds = [Fold.holding_out(is_test[~shared])]
    remarks = [notes.SHARED_CAPTURES] * _share(folds, _capture_of_each(both.table))
    remarks += [notes.copies_not_tested(int(shared.sum()))] * bool(shared.any())
    return _trial(both, _Transfer(), folds, remarks)


def _trial(dataset: Dataset, split: Split, folds: list[Fold], remarks: list[str]) -> Trial:
    device, labels = pd.factorize(dataset.table["label"], sort=True)
    sides = [(np.unique(device[train]), np.unique(device[test])) for train, test in folds]
    if not any(np.isin(tested, trained).any() for trained, tested in sides):
        held_out = "--test" if isinstance(split, _Transfer) else f"a held-out `{split.name}`"
        raise RffiError(f"none of the devices in {held_out} is in the training data")
    strangers = np.concatenate([np.setdiff1d(tested, trained) for trained, tested in sides])
    if len(strangers):
        remarks.append(notes.strangers(labels[np.unique(strangers)].tolist()))
    cautions = list(_cautions(dataset.table, folds))
    return Trial(dataset, split, folds, cautions + remarks, cautions)


def _cautions(table: pd.DataFrame, folds: list[Fold]) -> Iterator[str]:
    for column, noun in (("receiver", "receiver"), ("frequency_hz", "channel")):
        codes, values = known_values(table[column])
        if len(values) > 1 and _share(folds, codes):
            yield notes.not_held_out(column, noun, len(values))


def _share(folds: Iterable[Fold], codes: NDArray[np.intp]) -> bool:
    """Whether a code other than -1 is on both sides of some fold."""
    return any(
        (np.isin(codes[test], codes[train]) & (codes[test] >= 0)).any() for train, test in folds
    )


def _capture_of_each(table: pd.DataFrame) -> NDArray[np.intp]:
    return table.groupby(["label", "capture_id"]).ngroup().to_numpy()


def _with_captures_parted(dataset: Dataset, split: ColumnSplit) -> Dataset:
    """Arrays of several days may name one capture. No decision or profile may mix two values."""
    codes, values = split.values(dataset.table)
    dataset = dataset.without(codes < 0, f"they have no `{split.column}`")
    capture, names = pd.factorize(dataset.table["capture_id"])
    part, pairs = pd.factorize(capture * len(values) + codes[codes >= 0])
    if len(pairs) == len(names):
        return dataset
    ids = pd.Index([f"{names[pair // len(values)]}/{pair % len(values)}" for pair in pairs])
    return replace(dataset, table=dataset.table.assign(capture_id=ids.take(part)))
