"""Turning a dataset into feature files, with only a few devices in memory at a time."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi import kalman
from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import combine, no_rows_error, read_source
from rffi.dataset.outputs import CsvOutput, ParquetOutput
from rffi.dataset.raw_rows import Omission, Source
from rffi.dataset.rows import Request
from rffi.dataset.sources import find_sources, refuse_to_replace
from rffi.dataset.writer import FRAME_COLUMNS, device_file_name
from rffi.errors import RffiError
from rffi.evaluation.splits import is_in_last_fifth
from rffi.features import feature_set, published
from rffi.features.base import FeatureSet
from rffi.features.published_sets import PaperFileFeatures
from rffi.parallel import run_each


@dataclass
class Export:
    """What was written, and what was left out."""

    rows: int = 0
    addresses: set[str] = field(default_factory=set)
    omissions: list[Omission] = field(default_factory=list)


def write_features(
    paths: Sequence[Path],
    output: Path,
    features: str,
    *,
    kalman_mode: str | None = None,
    vectors: bool = False,
    stored_features: bool = False,
    jobs: int = -1,
) -> Export:
    """Write a Parquet file, or a folder of CSV files. Nothing appears until all is written."""
    sources = find_sources(paths)
    groups = defaultdict(list)
    for source in sources:
        groups[source.first_address or ""].append(source)
    is_parquet = output.suffix.lower() == ".parquet"
    folder = output.parent if is_parquet else output
    _check_targets(
        folder, [output.name] if is_parquet else list(map(device_file_name, groups)), sources
    )
    wanted = PaperFileFeatures() if features == "paper" else feature_set(features)
    request = Request((wanted,), stored_features, keep_unusable=True)

    def convert(group: list[Source]) -> tuple[dict[str, Any], int, list[Omission]]:
        dataset, omissions = combine([read_source(source, request) for source in group])
        encoded = {
            address: writer.encode(_columns(frames, wanted, kalman_mode, vectors))
            for address, frames in (_each_device(dataset) if dataset else ())
        }
        return encoded, len(dataset or ()), omissions

    export = Export()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".rffi-") as name:
        scratch = Path(name)
        writer = ParquetOutput(scratch / output.name) if is_parquet else CsvOutput(scratch)
        converted = run_each(convert, list(groups.values()), jobs, "Features")
        with closing(writer), closing(converted):
            for encoded, rows, omissions in converted:
                for address, piece in encoded.items():
                    writer.append(address, piece)
                export.rows += rows
                export.addresses.update(encoded)
                export.omissions += omissions
        if not export.rows:
            raise no_rows_error(sources, export.omissions)
        names = [path.name for path in scratch.iterdir()]
        _check_targets(folder, names, sources)
        for name in names:
            (scratch / name).replace(folder / name)
    return export


def _check_targets(folder: Path, names: Sequence[str], sources: Sequence[Source]) -> None:
    """Only a feature file that is not being read may be replaced."""
    if folder.exists() and not folder.is_dir():
        raise RffiError(
            f"{folder}: is a file; --output takes a folder or a name ending in .parquet"
        )
    existing = [folder / name for name in names if (folder / name).exists()]
    refuse_to_replace(existing, sources)
    for target in existing:
        if not _is_feature_file(target):
            raise RffiError(f"{target}: exists and is not a feature file; choose another --output")


def _is_feature_file(path: Path) -> bool:
    try:
        return path.is_file() and "featureset" in find_sources(path)[0].keys
    except RffiError:
        return path.stat().st_size == 0


def _each_device(dataset: Dataset) -> Iterator[tuple[str, Dataset]]:
    dataset = dataset.in_time_order()
    device, addresses = pd.factorize(dataset.table["mac_address"])
    ends = np.bincount(device).cumsum()
    for address, rows in zip(addresses, np.split(np.arange(len(device)), ends[:-1]), strict=True):
        yield address, dataset if len(addresses) == 1 else dataset.select(rows)


def _columns(
    frames: Dataset, wanted: FeatureSet, kalman_mode: str | None, vectors: bool
) -> dict[str, NDArray]:
    table = frames.table
    columns = {
        "Device Number": _plain(table["device_number"]),
        "MAC_address": _plain(table["mac_address"]),
    }
    if frames.preambles.size:
        columns["preamble"] = frames.preambles
    features = frames.features[wanted.name]
    columns |= zip(features.columns, features.to_numpy().T, strict=True)
    if kalman_mode:
        filtered = _filter(features[wanted.fingerprint_columns()], table, kalman_mode)
        columns |= zip(filtered.columns, filtered.to_numpy().T, strict=True)
    if vectors:
        columns |= _vector_columns(frames, wanted)
    columns |= {name: _plain(table[name]) for name in (*FRAME_COLUMNS, "kalman")}
    if kalman_mode:
        columns["kalman"] = np.full(len(table), kalman_mode, object)
    return columns | {"feature_set": np.full(len(table), wanted.label(), object)}


def _filter(features: pd.DataFrame, table: pd.DataFrame, mode: str) -> pd.DataFrame:
    if mode == "published":
        return kalman.filter_published(features, np.zeros(len(table)))
    captures = pd.factorize(table["capture_id"])[0]
    early = ~is_in_last_fifth(table)
    ratios = kalman.fit_drift_ratios(features[early], captures[early])
    return kalman.filter_causal(features, captures, ratios)


def _vector_columns(frames: Dataset, wanted: FeatureSet) -> dict[str, NDArray]:
    if not frames.preambles.size:
        raise RffiError(f"{frames.table['file'][0]}: no preambles to take the vector columns from")
    compute = published.v1_features if wanted.name == "smorffi-v1" else published.paper_features
    columns = compute(frames.preambles, vectors=True)
    return {name: values for name, values in columns.items() if values.ndim == 2}


def _plain(column: pd.Series) -> NDArray:
    """Text as it is; numbers with the unknown ones masked."""
    if not pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(object)
    kind = np.float64 if column.dtype.kind == "f" else np.int64
    return np.ma.array(column.to_numpy(kind, na_value=0), mask=column.isna().to_numpy())
