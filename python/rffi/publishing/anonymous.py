"""A dataset without anything that names a radio, a network, a person, a place or a date.

Only what is listed here stays, so that a column which nobody thought of cannot leak.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rffi.dataset.columns import (
    FROM_EXCHANGE,
    FROM_HEADER,
    GIVEN,
    MEASUREMENTS,
    NO_PREAMBLE_FORMAT,
    SIMULATED,
)
from rffi.dataset.csv_text import column_key
from rffi.dataset.dataset import Dataset
from rffi.evaluation.splits import known_values

_NUMBERS = ("snr_db", "rate_mbps", "frequency_hz", *(column.name for column in MEASUREMENTS))
_WORDS = {
    "format": {"legacy", "ht", "vht", "he", "eht", NO_PREAMBLE_FORMAT},
    "label_source": {FROM_HEADER, FROM_EXCHANGE, GIVEN},
    "flaws": {
        *("cut_start", "clipped", "gain_step", "overlapped"),
        *("not_finite", "mirrored", "foreign", "misaligned"),
    },
}
KEPT_COLUMNS = (
    *("label", "receiver", "day", "capture_id", "time_s", "sample_index"),
    *_WORDS,
    *_NUMBERS,
)


def anonymised(dataset: Dataset) -> Dataset:
    """Devices are numbered at random, with no seed, and sorted by that: order betrays addresses."""
    device, labels = pd.factorize(dataset.table["label"])
    numbers = np.random.default_rng().permutation(len(labels))
    names = _numbered("device", numbers[device])
    dataset = replace(dataset, table=dataset.table.assign(label=names)).in_time_order()

    table = dataset.table.rename(columns=lambda name: "day" if column_key(name) == "day" else name)
    capture = pd.factorize(table["capture_id"])[0]
    marks = np.where(table["capture_id"].str.startswith(SIMULATED[:-1]), SIMULATED, "")
    changed = {"capture_id": marks.astype(object) + _numbered("capture", capture)}
    for name in ("time_s", "sample_index"):  # A driver may count samples from 1970.
        changed[name] = table[name] - table[name].groupby(capture).transform("min")
    for name in table.columns.intersection(["receiver", "day"]):
        changed[name] = _numbered(name, known_values(table[name])[0])
    for name, words in _WORDS.items():
        spelt = {cell: _only(words, cell) for cell in table[name].unique()}
        changed[name] = table[name].map(spelt)
    table = table.assign(**changed).filter(KEPT_COLUMNS).assign(file="")
    return replace(dataset, table=table, omissions=[])


def _numbered(noun: str, codes: np.ndarray) -> np.ndarray:
    """`device-01` and so on, which sort as their numbers do. The code -1 gives empty text."""
    count = codes.max() + 1
    names = [f"{noun}-{number + 1:0{len(str(count))}}" for number in range(count)]
    return np.array([*names, ""], object)[codes]


def _only(words: set[str], cell: str) -> str:
    """A user's file may have any text in these columns."""
    return " ".join(word if word in words else "other" for word in cell.split())
