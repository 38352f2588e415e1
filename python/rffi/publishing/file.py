"""Writing the Parquet file: the frames, a column for each split, and the card in its metadata."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rffi.dataset import parquet_file
from rffi.dataset.columns import LEADING
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.trial import Trial, split_trial
from rffi.export import plain_column
from rffi.files import FileKind, check_output, whole_file
from rffi.preamble import WINDOW_SAMPLES
from rffi.publishing.anonymous import anonymised
from rffi.publishing.card import data_card

_CARD_KEY = b"data_card"
_SPLITS = ("time", "capture", "random", "receiver", "day", "frequency_hz")
_FOLD_COLUMNS = {f"test_fold_{split}": split for split in _SPLITS}
_HEADINGS = {column.name: column.heading for column in LEADING}
_GROUP_ROWS = 1 << 14


class _Export(FileKind):
    def describes(self, path: Path) -> bool:
        with suppress(pa.ArrowException, OSError), path.open("rb") as file:
            return _CARD_KEY in (pq.read_metadata(file).metadata or {})
        return False


def check_export(path: Path) -> None:
    if path.suffix.lower() != ".parquet":
        raise RffiError(f"{path}: an export is a Parquet file, so its name must end in .parquet")
    check_output(path, _Export("an export", b""))


def write_export(dataset: Dataset, path: Path, anonymise: bool) -> str:
    """Gives the data card."""
    check_export(path)
    if dataset.preambles.shape[1] != WINDOW_SAMPLES:
        raise RffiError("an export takes whole preambles, which some of these files lack")
    dataset = anonymised(dataset) if anonymise else dataset.in_time_order()
    trials = dict(_trials(dataset))
    table = dataset.table.drop(columns=["file", "kalman", *_FOLD_COLUMNS], errors="ignore")
    card = data_card(table, trials, anonymise)

    columns = {_HEADINGS.get(name, name): plain_column(table[name]) for name in table}
    columns |= {name: _folds(trial, len(table)) for name, trial in trials.items()}
    rows = parquet_file.to_arrow(columns | {"preamble": dataset.preambles})
    rows = rows.replace_schema_metadata(rows.schema.metadata | {_CARD_KEY: card})
    with whole_file(path) as draft, parquet_file.open_writer(draft, rows.schema) as writer:
        writer.write_table(rows, _GROUP_ROWS)
    return card


def _trials(dataset: Dataset) -> Iterator[tuple[str, Trial]]:
    for column, split in _FOLD_COLUMNS.items():
        with suppress(RffiError):  # The data does not allow this split.
            yield column, split_trial(dataset, split)


def _folds(trial: Trial, frames: int) -> np.ma.MaskedArray:
    folds = np.ma.masked_all(frames, np.int8)
    folds[trial.positions[trial.folds[0].train]] = -1
    for number, fold in enumerate(trial.folds):
        folds[trial.positions[fold.test]] = number
    return folds
