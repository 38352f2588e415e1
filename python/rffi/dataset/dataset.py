"""A dataset in memory."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.dataset.arrays import read_arrays
from rffi.dataset.columns import CAPTURE_ID_LENGTH, FROM_EXCHANGE
from rffi.dataset.omissions import DatasetWarning, Omission, describe_omissions
from rffi.preamble import WINDOW_SAMPLES

_LANDMARK_SAMPLES = np.arange(21, 288, 37)


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Labelled frames. Row i of `table`, `preambles` and each of `features` is the same frame."""

    table: pd.DataFrame
    """The columns of `rffi.dataset.columns`, in which `label` is the device; `file`; `kalman`, the
    filter that stored features went through, if any; and the files' own columns."""
    preambles: NDArray[np.complex64]
    """(frames, 288); (frames, 0) if they were not kept, or if a file has none. NaN for 802.11b.
    (frames, 128) if some windows held no more. With `windows`, those of arrays as they came."""
    features: dict[str, pd.DataFrame]
    """The feature sets that were asked for, by name."""
    landmarks: NDArray[np.float32]
    """A few samples of each preamble, which outlast it; NaN without one."""
    omissions: list[Omission] = field(default_factory=list)

    @staticmethod
    def from_arrays(
        preambles: ArrayLike,
        labels: ArrayLike,
        *,
        sample_rate_hz: float | None = None,
        windows: bool = False,
        **columns: Any,
    ) -> "Dataset":
        """Row i is frame i of `preambles`: windows with a frame's start, by default at 20 MS/s.

        They are complex, or pairs of I and Q. `labels` name the devices, and become text. Each of
        `columns`, such as `day` or `receiver`, has a value for each frame or one for all.
        Windows are aligned to ours. Those that cannot be are flawed; if most are, that is an error.
        With `windows` they stay as they came, for a transformer.
        """
        table, cut, remarks = read_arrays(preambles, labels, columns, sample_rate_hz, windows)
        if remarks:
            warnings.warn(describe_omissions(remarks), DatasetWarning, stacklevel=2)
        return with_capture_ids(Dataset(table, cut, {}, landmarks(cut), remarks))

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self):,} frames of {self.table['label'].nunique():,} devices, "
            f"{sum(omission.rows for omission in self.omissions):,} rows left out>"
        )

    def select(self, rows: ArrayLike) -> "Dataset":
        """The frames at these positions, or where this mask is true."""
        rows = np.arange(len(self))[np.asarray(rows, None if np.size(rows) else np.intp)]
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

    def is_inferred(self) -> NDArray[np.bool_]:
        """Which frames have their label from the exchange around them."""
        return self.table.filter(["label_source"]).eq(FROM_EXCHANGE).to_numpy(bool).any(axis=1)

    def without_flaws(self) -> "Dataset":
        """The frames that may train and test: those with no `flaws` and no inferred label."""
        named = self.without(self.is_inferred(), "only their exchange names their sender")
        flaws = named.table["flaws"]
        words = ", ".join(sorted({word for cell in flaws.unique() for word in cell.split()}))
        return named.without((flaws != "").to_numpy(bool), f"they are flawed ({words})")

    def in_time_order(self) -> "Dataset":
        """Device by device, its captures as read, and each capture by `time_s` where known."""
        device = pd.factorize(self.table["label"], sort=True)[0]
        capture = pd.factorize(pd.factorize(self.table["capture_id"])[0] * len(self) + device)[0]
        time_s = self.table["time_s"].to_numpy()
        is_timed = np.bincount(capture, np.isnan(time_s)) == 0
        order = np.lexsort((np.where(is_timed[capture], time_s, 0), capture, device))
        return self if (np.diff(order) == 1).all() else self.select(order)


def landmarks(preambles: NDArray[np.complex64]) -> NDArray[np.float32]:
    if not preambles.size:
        return np.full((len(preambles), 2 * len(_LANDMARK_SAMPLES)), np.nan, np.float32)
    places = _LANDMARK_SAMPLES * min(preambles.shape[1], WINDOW_SAMPLES) // WINDOW_SAMPLES
    return preambles.take(places, axis=1).view(np.float32)


def with_capture_ids(dataset: Dataset) -> Dataset:
    """Rows that name no capture get one for each file, receiver, frequency and day.

    It comes from the first such frame, so it is the same wherever the file lies.
    """
    table = dataset.table
    nameless = np.flatnonzero(table["capture_id"] == "")
    if not len(nameless):
        return dataset
    keys = [name for name in ("file", "receiver", "frequency_hz", "day") if name in table]
    groups = table[keys].iloc[nameless].groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    ids = []
    for first in nameless[np.unique(groups, return_index=True)[1]]:
        known = dataset.landmarks[first]
        if np.isnan(known[0]):
            known = next((values.iloc[first] for values in dataset.features.values()), [])
        digest = hashlib.sha256(np.asarray(known, "<f4").tobytes()).hexdigest()
        ids.append(f"f{digest}"[:CAPTURE_ID_LENGTH])
    capture_ids = table["capture_id"].to_numpy(object, copy=True)
    capture_ids[nameless] = np.array(ids, object)[groups]
    return replace(dataset, table=table.assign(capture_id=capture_ids))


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
