"""Predictions as CSV, the same from `predict` and from the `identifier` block."""

from pathlib import Path

import pandas as pd

from rffi.dataset.writer import format_header, format_rows
from rffi.identification.model import PREDICTION_COLUMNS

PREDICTIONS_HEADER = format_header(PREDICTION_COLUMNS)


def format_predictions(predictions: pd.DataFrame) -> bytes:
    """The rows under `PREDICTIONS_HEADER`. What a dataset does not know is an empty cell."""
    columns = {}
    for name, values in predictions.items():
        has_gaps = values.isna().any()
        columns[name] = values.astype(object).where(values.notna(), None) if has_gaps else values
    return format_rows(columns)


def holds_other_data(path: Path, opening: bytes) -> bool:
    """Whether there is a file that is not empty and does not begin with these bytes."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(opening)) not in (b"", opening)
