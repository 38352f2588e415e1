"""Features that a file holds in columns of their own."""

from typing import TYPE_CHECKING

import pandas as pd

from rffi.dataset import cells
from rffi.dataset.csv_text import column_key
from rffi.dataset.raw_rows import RawRows
from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, PUBLISHED_SETS, feature_set

if TYPE_CHECKING:
    from rffi.features.base import FeatureSet


class FeaturesUnavailable(RffiError):
    """A file has neither the preambles nor the columns for what was asked."""

    def __init__(
        self, files: list[str], cause: str, labels: set[str], stored_sets: list[str]
    ) -> None:
        super().__init__(f"{files[0]}: {cause}")
        self.files = files
        self.labels = labels
        self.stored_sets = stored_sets


def read_stored(batch: RawRows, wanted: "FeatureSet") -> tuple[pd.DataFrame, cells.Faults]:
    values, faults = {}, cells.Faults()
    for name in wanted.columns:
        column = batch.columns[column_key(name)]
        values[name], column_faults = cells.read_numbers(column, name, batch.decimal_comma)
        faults = column_faults | faults
    return pd.DataFrame(values), faults


def require_stored(batch: RawRows, sets: tuple["FeatureSet", ...], labels: set[str]) -> None:
    causes = [_why_not_stored(batch, wanted) for wanted in sets]
    if sets and not any(causes):
        return
    held = [name for name in FEATURE_SETS if not _why_not_stored(batch, feature_set(name))]
    parts = ["no `preamble` column"] * ("preamble" not in batch.columns)
    parts += [cause for cause in causes if cause][:1]
    advice = f"; it holds the features {' and '.join(held)}" if held else ""
    raise FeaturesUnavailable(
        list(batch.files.values()), ", and ".join(parts) + advice, labels, held
    )


def _why_not_stored(batch: RawRows, wanted: "FeatureSet") -> str | None:
    missing = [name for name in wanted.columns if column_key(name) not in batch.columns]
    if missing:
        return f"no column `{missing[0]}` of the `{wanted.name}` features"
    if "featureset" in batch.columns:
        for label in set(cells.read_text(batch.columns["featureset"])) - {""}:
            if label not in wanted.served_by():
                return f"its columns are {label!r} features, not {wanted.label()!r}"
        return None
    # The published sets share their names, but only the first lacks `frac_dimension`.
    is_first = "fracdimension" not in batch.columns
    if wanted.name in PUBLISHED_SETS and is_first == (wanted.name == "smorffi-v1"):
        return None
    return f"no `feature_set` column to say that its features are {wanted.label()!r}"
