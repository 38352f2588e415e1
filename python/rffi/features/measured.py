"""A set that takes the receiver's measurements must not lend its name to preambles alone."""

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features.base import FeatureSet


def has_measurements(wanted: FeatureSet, dataset: Dataset) -> bool:
    """Whether some row has them, or the set takes none."""
    names = dataset.table.columns.intersection(wanted.row_columns)
    return not wanted.row_columns or any(dataset.table[name].notna().any() for name in names)


def require_measurements(wanted: FeatureSet, dataset: Dataset) -> None:
    if not has_measurements(wanted, dataset):
        raise no_measurements_error(wanted, dataset.table["file"].iloc[0])


def no_measurements_error(wanted: FeatureSet, file: str) -> RffiError:
    return RffiError(
        f"{file}: the dataset has preambles alone, without the measurements of `{wanted.name}`, "
        "which rffi_capture makes from a recording; use the features `hardware`"
    )
