"""Turning a dataset into feature files, with only a few devices in memory at a time."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi import kalman
from rffi.dataset.columns import LEADING, MEASUREMENTS, TRAILING, stored_labels
from rffi.dataset.csv_text import column_key
from rffi.dataset.dataset import Dataset
from rffi.dataset.file_names import check_folder_name, device_file_name
from rffi.dataset.header import header_keys
from rffi.dataset.loading import no_rows_error, read_sources
from rffi.dataset.omissions import Omission
from rffi.dataset.outputs import CsvOutput, ParquetOutput
from rffi.dataset.raw_rows import Source
from rffi.dataset.row_facts import TABLE_COLUMNS, feature_keys, own_columns
from rffi.dataset.rows import Request
from rffi.dataset.sources import find_sources, refuse_to_replace
from rffi.errors import RffiError
from rffi.evaluation.splits import is_in_last_fifth
from rffi.features import feature_set, published
from rffi.features.base import FeatureSet
from rffi.features.measured import has_measurements, no_measurements_error
from rffi.features.published_sets import PaperFileFeatures
from rffi.files import FileKind, check_output, errors_naming
from rffi.parallel import run_each
from rffi.preamble import WINDOW_SAMPLES

_GROUP_BYTES = 1 << 20
_PIECE_ROWS = 1 << 14


class _FeatureFile(FileKind):
    def describes(self, path: Path) -> bool:
        try:
            return "featureset" in header_keys(find_sources(path)[0].names)
        except RffiError:
            return False


@dataclass
class Export:
    """What was written, and what was left out."""

    rows: int = 0
    labels: set[str] = field(default_factory=set)
    omissions: list[Omission] = field(default_factory=list)


def write_features(
    paths: Sequence[Path],
    output: Path,
    features: str,
    *,
    kalman_mode: str | None = None,
    vectors: bool = False,
    stored_features: bool = False,
    sample_rate_hz: float | None = None,
    jobs: int = -1,
) -> Export:
    """Write a Parquet file, or a folder of CSV files. Nothing appears until all is written."""
    sources = find_sources(paths)
    is_parquet = output.suffix.lower() == ".parquet"
    folder = output.parent if is_parquet else output
    if not is_parquet:
        check_folder_name(output, "--output takes a folder or a name ending in .parquet")
    expected = {device_file_name(source.first_label) for source in sources}
    _check_targets(folder, [output.name] if is_parquet else sorted(expected), sources)
    wanted = PaperFileFeatures() if features == "paper" else feature_set(features)
    request = Request((wanted,), stored_features, keep_unusable=True, sample_rate_hz=sample_rate_hz)
    groups = _groups(sources)
    further = _further_columns(sources, request if is_parquet and len(groups) > 1 else None)

    def convert(group: list[Source]) -> tuple[Iterable[Any], Dataset | None, list[Omission]]:
        dataset, omissions = read_sources(group, request).combine()
        if not dataset:
            return (), None, omissions
        columns = _columns(dataset.in_time_order(), wanted, further, kalman_mode, vectors)
        pieces = (
            writer.encode({name: v[start : start + _PIECE_ROWS] for name, v in columns.items()})
            for start in range(0, len(dataset), _PIECE_ROWS)
        )
        # Further pieces wait until they are written: a collection's text need not fit in memory.
        return chain([next(pieces)], pieces), dataset, omissions

    export, is_measured = Export(), False
    with errors_naming(output), tempfile.TemporaryDirectory(dir=folder, prefix=".rffi-") as name:
        scratch = Path(name)
        writer: Any = ParquetOutput(scratch / output.name) if is_parquet else CsvOutput(scratch)
        converted = run_each(convert, groups, jobs, "Features")
        with closing(writer), closing(converted):
            for pieces, dataset, omissions in converted:
                for encoded in pieces:
                    writer.append(encoded)
                if dataset:
                    export.rows += len(dataset)
                    export.labels.update(dataset.table["label"].unique())
                    is_measured = is_measured or has_measurements(wanted, dataset)
                export.omissions += omissions
        if not export.rows:
            raise no_rows_error(sources, export.omissions)
        if not is_measured:
            raise no_measurements_error(wanted, sources[0].file)
        names = [path.name for path in scratch.iterdir()]
        _check_targets(folder, names, sources)
        for name in names:
            (scratch / name).replace(folder / name)
    return export


def _groups(sources: Sequence[Source]) -> list[list[Source]]:
    """A device's files together, and small devices with their neighbours."""
    devices = defaultdict(list)
    for source in sources:
        devices[source.first_label].append(source)
    groups: list[list[Source]] = []
    room_bytes = 0
    for files in devices.values():
        size_bytes = sum(source.size_bytes for source in files)
        if size_bytes >= room_bytes:
            groups.append([])
            room_bytes = _GROUP_BYTES
        groups[-1] += files
        room_bytes -= size_bytes
    return groups


def _check_targets(folder: Path, names: Sequence[str], sources: Sequence[Source]) -> None:
    """Only a feature file that is not being read may be replaced."""
    targets = [folder / name for name in names]
    refuse_to_replace(targets, sources)
    for target in [targets[0], *filter(Path.exists, targets[1:])]:
        check_output(target, _FeatureFile("a feature file", b""))


def _further_columns(sources: Sequence[Source], request: Request | None) -> dict[str, Any]:
    """The type of each measurement and user's column of any file, since every output has them all.

    Parquet wants its types before its first row: with a `request`, the user's are read for it.
    """
    headers = dict.fromkeys(source.names for source in sources)
    keys = {key for names in headers for key in header_keys(names)}
    types: dict[str, Any] = {c.name: c.type for c in MEASUREMENTS if c.key in keys}
    types |= {name: None for names in headers for name in own_columns(names).values()}
    holders = [source for source in sources if own_columns(source.names)]
    if request and all("preamble" in header_keys(source.names) for source in holders):
        request = Request()
    if request and (
        dataset := read_sources(holders, replace(request, keep_preambles=False)).combine()[0]
    ):
        types |= {n: t for n, t in dataset.table.dtypes.items() if n not in TABLE_COLUMNS}
    return types


def _columns(
    frames: Dataset,
    wanted: FeatureSet,
    further: dict[str, Any],
    kalman_mode: str | None,
    vectors: bool,
) -> dict[str, NDArray]:
    table = frames.table
    columns = {column.heading: plain_column(table[column.name]) for column in LEADING}
    if frames.preambles.shape[1] == WINDOW_SAMPLES:
        columns["preamble"] = frames.preambles
    features = frames.features[wanted.name]
    columns |= zip(features.columns, features.to_numpy().T, strict=True)
    if kalman_mode:
        filtered = _filter(features[wanted.fingerprint_columns()], table, kalman_mode)
        columns |= zip(filtered.columns, filtered.to_numpy().T, strict=True)
    if vectors:
        columns |= _vector_columns(frames, wanted)
    facts = {c.name: plain_column(table[c.name]) for c in TRAILING if c not in MEASUREMENTS}
    facts["label"] = stored_labels(facts["label"], plain_column(table["mac_address"]))
    for name, kind in further.items():
        values = table.get(name, pd.Series(np.nan, table.index))
        if name not in TABLE_COLUMNS and column_key(name) in feature_keys():
            name = f"own_{name}"
        facts[name] = plain_column(values if kind is None else _as_type(values, kind))
    columns |= {name: values for name, values in facts.items() if name not in columns}
    columns["kalman"] = np.full(len(table), kalman_mode or plain_column(table["kalman"]), object)
    return columns | {"feature_set": np.full(len(table), wanted.label(), object)}


def _filter(features: pd.DataFrame, table: pd.DataFrame, mode: str) -> pd.DataFrame:
    """Each device by itself, so that a file does not depend on its neighbours."""
    parts = []
    for rows in table.groupby("label", sort=False).indices.values():
        own, facts = features.iloc[rows], table.iloc[rows]
        if mode == "published":
            parts.append(kalman.filter_published(own, np.zeros(len(rows))))
            continue
        captures = pd.factorize(facts["capture_id"])[0]
        early = ~is_in_last_fifth(facts)
        ratios = kalman.fit_drift_ratios(own[early], captures[early])
        parts.append(kalman.filter_causal(own, captures, ratios))
    return pd.concat(parts)


def _vector_columns(frames: Dataset, wanted: FeatureSet) -> dict[str, NDArray]:
    if frames.preambles.shape[1] != WINDOW_SAMPLES:
        raise RffiError(f"{frames.table['file'][0]}: no preambles to take the vector columns from")
    compute = published.v1_features if wanted.name == "smorffi-v1" else published.paper_features
    columns = compute(frames.preambles, vectors=True)
    return {name: values for name, values in columns.items() if values.ndim == 2}


def _as_type(column: pd.Series, kind: Any) -> pd.Series:
    if pd.api.types.is_numeric_dtype(kind):
        return column.astype(kind)
    return column.astype("string").fillna("")


def plain_column(column: pd.Series) -> NDArray:
    """Text as it is; whole numbers with the unknown ones masked."""
    if not pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(object)
    if column.dtype.kind == "f":
        return column.to_numpy()
    return np.ma.array(column.to_numpy(np.int64, na_value=0), mask=column.isna().to_numpy())
