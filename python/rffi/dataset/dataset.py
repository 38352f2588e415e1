"""A dataset in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.dataset.omissions import Omission


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Labelled frames. Row i of `table`, `preambles` and each of `features` is the same frame."""

    table: pd.DataFrame
    """The columns of `rffi.dataset.columns`, in which `label` is the device; `file`; `kalman`, the
    filter that stored features went through, if any; and the files' own columns."""
    preambles: NDArray[np.complex64]
    """(frames, 288); (frames, 0) if they were not kept, or if a file has none. NaN for 802.11b."""
    features: dict[str, pd.DataFrame]
    """The feature sets that were asked for, by name."""
    landmarks: NDArray[np.float32]
    """A few samples of each preamble, by which copies of a frame are known; NaN without one."""
    omissions: list[Omission] = field(default_factory=list)

    @staticmethod
    def from_arrays(preambles: ArrayLike, labels: ArrayLike, **columns: Any) -> "Dataset":
        """Row i is frame i of `preambles`: windows at 20 MS/s that hold both training fields.

        They are complex, or pairs of I and Q. `labels` name the devices, and become text. Each of
        `columns`, such as `day` or `receiver`, has a value for each frame or one for all.
        Windows are aligned to ours. Those that cannot be are flawed; if most are, that is an error.
        """
        from rffi.dataset.arrays import dataset_from_arrays

        return dataset_from_arrays(preambles, labels, columns)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self):,} frames of {self.table['label'].nunique():,} devices, "
            f"{sum(omission.rows for omission in self.omissions):,} rows left out>"
        )

    def select(self, rows: NDArray) -> "Dataset":
        """The frames at these positions, or where this mask is true."""
        rows = np.arange(len(self))[np.asarray(rows)]
        return Dataset(
            self.table.take(rows).reset_index(drop=True),
            self.preambles[rows],
            {
                name: table.take(rows).reset_index(drop=True)
                for name, table in self.features.items()
            },
            self.landmarks[rows],
            self.omissions,
        )

    def without(self, unwanted: NDArray[np.bool_], cause: str) -> "Dataset":
        """The other frames, with the unwanted ones added to `omissions` file by file."""
        if not unwanted.any():
            return self
        counts = self.table["file"][unwanted].value_counts(sort=False)
        omissions = [Omission(str(file), cause, int(rows)) for file, rows in counts.items()]
        return replace(self.select(~unwanted), omissions=self.omissions + omissions)

    def without_flaws(self) -> "Dataset":
        """The frames that may train and test: those with nothing in `flaws`."""
        flaws = self.table["flaws"]
        words = ", ".join(sorted({word for cell in flaws.unique() for word in cell.split()}))
        return self.without((flaws != "").to_numpy(bool), f"they are flawed ({words})")

    def in_time_order(self) -> "Dataset":
        """Device by device, its captures as read, and each capture by `time_s` where known."""
        device = pd.factorize(self.table["label"], sort=True)[0]
        capture = pd.factorize(pd.factorize(self.table["capture_id"])[0] * len(self) + device)[0]
        time_s = self.table["time_s"].to_numpy()
        is_timed = np.bincount(capture, np.isnan(time_s)) == 0
        order = np.lexsort((np.where(is_timed[capture], time_s, 0), capture, device))
        return self if (np.diff(order) == 1).all() else self.select(order)


def concatenate(datasets: Sequence[Dataset]) -> Dataset:
    if len(datasets) == 1:
        return datasets[0]
    width = min(dataset.preambles.shape[1] for dataset in datasets)
    return Dataset(
        _stacked([dataset.table for dataset in datasets]),
        np.concatenate([dataset.preambles[:, :width] for dataset in datasets]),
        {
            name: pd.concat([dataset.features[name] for dataset in datasets], ignore_index=True)
            for name in datasets[0].features
            if all(name in dataset.features for dataset in datasets)
        },
        np.concatenate([dataset.landmarks for dataset in datasets]),
        [omission for dataset in datasets for omission in dataset.omissions],
    )


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Where only some tables have a column, the others' cells are empty."""
    table = pd.concat(tables, ignore_index=True)
    for name in set(table).difference(set.intersection(*map(set, tables))):
        if not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].fillna("")
    return table
