"""Dividing frames into training and test sets, as scikit-learn splitters."""

from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from rffi.dataset.csv_text import column_key
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.candidates import ORIGINAL, POSITION, candidates, originals, trainable
from rffi.words import counted

FOLDS = 5
MAX_COLUMN_VALUES = 100
_SUBSTANTIAL_SHARE = 0.1  # of a device's largest capture


class Fold(NamedTuple):
    """Positions of rows, device by device in the order of time."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]

    @classmethod
    def holding_out(cls, is_test: NDArray[np.bool_]) -> "Fold":
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))

    def with_copies(self, table: pd.DataFrame) -> "Fold":
        """From rows among the table's `originals` to its own. A copy is on its original's side."""
        frames = pd.factorize(table[ORIGINAL])[0]
        return Fold(*(np.flatnonzero(np.isin(frames, side)) for side in self))


class Split(BaseCrossValidator):
    """Flawed rows and devices of under five frames are on neither side, copies on one side."""

    name: str
    description: str
    column = "capture_id"
    """What `groups` stands for."""

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Fold]:
        """`X` is a `Dataset` or its table; or any array in the order of time, with labels `y`."""
        dataset = X if isinstance(X, Dataset) else self._as_dataset(X, y, groups)
        table = trainable(candidates(dataset)).table
        positions = table[POSITION].to_numpy()
        folds = (fold.with_copies(table) for fold in self.folds(originals(table)))
        return (Fold(positions[train], positions[test]) for train, test in folds)

    def get_n_splits(
        self, X: Any = None, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> int:
        return sum(1 for _ in self.split(X, y, groups))

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        """Of the `originals` among the `candidates`."""
        raise NotImplementedError

    def _as_dataset(self, X: Any, y: ArrayLike | None, groups: ArrayLike | None) -> Dataset:
        if isinstance(X, pd.DataFrame) and "label" in X:
            table = X.reset_index(drop=True)
        elif y is None:
            raise ValueError("a split takes a Dataset, or an array and its labels")
        else:
            table = pd.DataFrame({"label": np.asarray(y)})
        if groups is not None:
            table = table.assign(**{self.column: np.asarray(groups)})
        unknown = {"capture_id": "", "flaws": "", "file": "", "time_s": np.nan}
        table = table.assign(**{name: unknown[name] for name in unknown if name not in table})
        nothing = np.empty((len(table), 0))
        return Dataset(table, nothing, {}, nothing)


class TimeSplit(Split):
    """One fold, which tests on each device's last fifth."""

    name = "time"
    description = "each device's last fifth held out"

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        return [Fold.holding_out(is_in_last_fifth(table))]


class CaptureSplit(Split):
    """Up to five folds of whole captures. A device's only capture is always training data."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012
    name = "capture"
    description = "whole captures held out in turn"

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        begins_capture = ~table.duplicated(["label", "capture_id"])
        by_device = begins_capture.groupby(table["label"])
        fold = np.where(by_device.transform("sum") > 1, (by_device.cumsum() - 1) % FOLDS, -1)
        if fold.max() < 0:
            raise RffiError(
                "every device has only one capture, so none can be held out; "
                "use --split time, or record the devices again"
            )
        return [Fold.holding_out(fold == number) for number in range(fold.max() + 1)]


class RandomSplit(Split):
    """The paper's five folds, each with a fifth of every device. It flatters."""

    name = "random"
    description = f"{FOLDS} folds of shuffled frames, as in the paper"

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        shuffled = table["label"].sample(frac=1, random_state=self.seed)
        fold = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy() % FOLDS
        return [Fold.holding_out(fold == number) for number in range(FOLDS)]


class ColumnSplit(Split):
    """Each value of a column held out in turn, rising. Rows with none are on neither side."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, column: str) -> None:
        self.column = self.name = column
        self.description = "each of its values held out in turn"

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        codes, values = self.values(table)
        return [
            Fold(np.flatnonzero((codes != code) & (codes >= 0)), np.flatnonzero(codes == code))
            for code in range(len(values))
        ]

    def values(self, table: pd.DataFrame) -> tuple[NDArray[np.intp], pd.Index]:
        """The column's values, and before them each row's position among those, or -1."""
        names = [name for name in table if name not in (POSITION, ORIGINAL)]
        alike = [name for name in names if column_key(name) == column_key(self.column)]
        if not alike:
            usable = [n for n in names if 1 < len(known_values(table[n])[1]) <= MAX_COLUMN_VALUES]
            raise RffiError(
                f"no split or column is called {self.column!r}; choose from capture, time, random"
                + "".join(f", {name}" for name in usable if name not in _OF_THE_DEVICE)
            )
        codes, values = known_values(table[self.column if self.column in alike else alike[0]])
        if not 1 < len(values) <= MAX_COLUMN_VALUES:
            raise RffiError(
                f"`{self.column}` has {counted(len(values), 'value')}; "
                f"holding out each in turn takes 2 to {MAX_COLUMN_VALUES}"
            )
        return codes, values


_OF_THE_DEVICE = ("label", "mac_address", "device_number")


class _UsersSplit(Split):
    """Any scikit-learn splitter, or pairs of positions, over the dataset as it was given."""

    def __init__(self, splitter: Any, whole: pd.DataFrame) -> None:
        self.splitter, self.whole = splitter, whole
        self.name = type(splitter).__name__ if hasattr(splitter, "split") else "given"
        self.description = "your own folds"

    def folds(self, table: pd.DataFrame) -> list[Fold]:
        splitter, whole = check_cv(self.splitter, self.whole["label"], classifier=True), self.whole
        wants_groups = get_routing_for_object(splitter).consumes("split", ["groups"])
        groups = whole["capture_id"] if wants_groups else None
        positions = table[POSITION].to_numpy()
        folds: list[Fold] = []
        for pair in splitter.split(whole, whole["label"], groups):
            train, test = (np.isin(positions, np.arange(len(whole))[side]) for side in pair)
            if (train & test).any():
                raise RffiError(f"fold {len(folds)} has rows that both train and test")
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test)))
        return folds


def splitter_of(split: Any, whole: pd.DataFrame, seed: int) -> Split:
    """From a name, a column, a splitter or pairs of positions in the table `whole`."""
    if isinstance(split, type):
        raise RffiError(f"the split is a class; give an object, such as {split.__name__}(...)")
    if getattr(split, "random_state", seed) is None:
        split = copy(split)
        split.random_state = seed
    if isinstance(split, str):
        named = {"capture": CaptureSplit(), "time": TimeSplit(), "random": RandomSplit(seed)}
        return named.get(split.lower()) or ColumnSplit(split)
    return split if isinstance(split, Split) else _UsersSplit(split, whole)


def default_split(table: pd.DataFrame) -> str:
    """The few frames that a resumed run adds are no second capture: nothing could train on them."""
    sizes = table.groupby(["label", "capture_id"]).size()
    substantial = sizes >= _SUBSTANTIAL_SHARE * sizes.groupby(level=0).transform("max")
    return "capture" if (substantial.groupby(level=0).sum() > 1).mean() > 0.5 else "time"


def captures_per_device(table: pd.DataFrame) -> pd.Series:
    return table.groupby("label")["capture_id"].nunique()


def is_in_last_fifth(table: pd.DataFrame, *within: ArrayLike) -> NDArray[np.bool_]:
    """Of each device's rows, or of each part of them that shares the values `within`."""
    parts = table.groupby(["label", *within])["label"]
    return (parts.cumcount(ascending=False) * FOLDS < parts.transform("size")).to_numpy()


def known_values(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """`pandas.factorize`, in which empty text is unknown too."""
    is_text = not pd.api.types.is_numeric_dtype(column)
    return pd.factorize(column.mask(column == "") if is_text else column, sort=True)
