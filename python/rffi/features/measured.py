"""A dataset's features, as a model takes them."""

import pandas as pd

from rffi.dataset.columns import AS_GIVEN, WINDOW_KIND
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, feature_set
from rffi.features.base import FeatureSet


def has_measurements(wanted: FeatureSet, dataset: Dataset) -> bool:
    """Whether some row has them, or the set takes none."""
    names = dataset.table.columns.intersection(wanted.row_columns)
    return not wanted.row_columns or any(dataset.table[name].notna().any() for name in names)


def require_measurements(wanted: FeatureSet, dataset: Dataset) -> None:
    """A set that takes the receiver's measurements must not lend its name to preambles alone."""
    if not has_measurements(wanted, dataset):
        raise no_measurements_error(wanted, dataset.table["file"].iloc[0])


def no_measurements_error(wanted: FeatureSet, file: str) -> RffiError:
    return RffiError(
        f"{file}: the dataset has preambles alone, without the measurements of `{wanted.name}`, "
        "which rffi_capture makes from a recording; use the features `hardware`"
    )


def features_of(dataset: Dataset, wanted: FeatureSet) -> pd.DataFrame:
    """From a set that was loaded and has its columns, or else from the preambles."""
    table = dataset.table
    filtered = table["file"][table["kalman"].fillna("") != ""]
    if len(filtered):
        raise RffiError(
            f"{filtered.iloc[0]}: its features went through a Kalman filter, which mixes the "
            "frames of each claimed address; a model needs them unfiltered"
        )
    if wanted.name in dataset.features:
        return dataset.features[wanted.name]
    if wanted.name not in FEATURE_SETS:
        return pd.concat([features_of(dataset, part) for part in wanted.parts()], axis=1)
    for name, features in dataset.features.items():
        if feature_set(name).label() in wanted.served_by():
            from_rows = table.reindex(columns=list(wanted.row_columns))
            own = features.drop(columns=from_rows.columns, errors="ignore")
            return pd.concat([own, from_rows], axis=1).reindex(columns=list(wanted.columns))
    if not dataset.preambles.size:
        raise RffiError(f"the dataset holds neither preambles nor {wanted.name} features")
    if WINDOW_KIND in table and (table[WINDOW_KIND] == AS_GIVEN).any():
        raise RffiError(
            "the dataset holds windows as they came, which only a transformer takes; "
            f"name `{wanted.name}` to load_dataset to have those features too"
        )
    wanted.check_width(dataset.preambles.shape[1], table["file"].iloc[0])
    return wanted.measure(dataset.preambles, table)
