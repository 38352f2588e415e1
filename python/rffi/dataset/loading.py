"""Loading a dataset, file by file and on several threads."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rffi.dataset import limits
from rffi.dataset.copies import first_occurrences
from rffi.dataset.dataset import Dataset, concatenate
from rffi.dataset.raw_rows import Omission, Source
from rffi.dataset.rows import FeaturesUnavailable, Request, read_block
from rffi.dataset.sources import StrPath, find_sources
from rffi.errors import RffiError
from rffi.features import feature_set
from rffi.parallel import run_each

_OMISSIONS_SHOWN = 20


class DatasetWarning(UserWarning):
    """Rows were left out of a dataset. `Dataset.omissions` lists them all."""


@dataclass
class Reading:
    """What came of reading one source."""

    frames: list[Dataset] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    unavailable: list[FeaturesUnavailable] = field(default_factory=list)


def load_dataset(
    paths: StrPath | Iterable[StrPath],
    features: str | Iterable[str] = (),
    *,
    stored_features: bool = False,
    keep_preambles: bool = True,
    jobs: int = -1,
    progress: bool = False,
) -> Dataset:
    """Read folders, CSV files, zips and Parquet files into one dataset, in the files' order.

    `features` names sets to compute as each file is read. They are taken from a file's own
    columns when it has no preambles, or with `stored_features`. Rows that cannot be used, and
    rows that repeat another file's, are left out with a `DatasetWarning`.
    """
    names = [features] if isinstance(features, str) else features
    request = Request(
        tuple(map(feature_set, names)), stored_features and bool(names), keep_preambles
    )
    sources = find_sources(paths)
    tasks = run_each(
        lambda source: read_source(source, request), sources, jobs, "Reading" if progress else None
    )
    readings, rows = [], 0
    with closing(tasks):
        for source, reading in zip(sources, tasks, strict=True):
            readings.append(reading)
            rows += sum(map(len, reading.frames))
            _check_row_count(rows, source)

    dataset, omissions = combine(readings)
    if dataset is None:
        raise no_rows_error(sources, omissions)
    if omissions:
        warnings.warn(describe_omissions(omissions), DatasetWarning, stacklevel=2)
    return dataset


def first_frames(paths: Iterable[StrPath]) -> Dataset | None:
    """The first few frames that have preambles, without reading the rest."""
    for source in find_sources(paths):
        for block in source.blocks() if "preamble" in source.keys else ():
            if frames := read_block(block, Request())[0]:
                return frames
    return None


def read_source(source: Source, request: Request) -> Reading:
    reading, rows, bad_rows = Reading(), 0, 0
    for block in source.blocks():
        try:
            frames, omissions = read_block(block, request)
        except FeaturesUnavailable as error:
            reading.unavailable.append(error.with_traceback(None))
            continue
        except pa.ArrowException as error:
            raise RffiError(f"{source.file}: a column has the wrong type: {error}") from None
        reading.frames += [frames] if frames else []
        reading.omissions += omissions
        rows += len(frames or ())
        bad_rows += sum(omission.rows for omission in omissions)
        _check_row_count(rows, source)
        if bad_rows > limits.MAX_BAD_ROWS:
            raise RffiError(
                f"{source.file}: more than {limits.MAX_BAD_ROWS:,} bad rows, such as {omissions[0]}"
            )
    return reading


def combine(readings: Sequence[Reading]) -> tuple[Dataset | None, list[Omission]]:
    """One dataset, in which no file repeats another's frames, and all that was left out."""
    parts = [frames for reading in readings for frames in reading.frames]
    omissions = [omission for reading in readings for omission in reading.omissions]
    dataset = concatenate(parts) if parts else None

    unavailable = [error for reading in readings for error in reading.unavailable]
    devices = set(dataset.table["mac_address"]) if dataset and unavailable else set()
    for error in unavailable:
        if not error.addresses <= devices:
            raise error
    cause = "not read: other files hold its devices in the form asked for"
    omissions += [Omission(file, cause) for file in dict.fromkeys(e.file for e in unavailable)]
    if dataset is None:
        return None, omissions

    dataset = replace(dataset, omissions=omissions)
    if len(parts) > 1:
        dataset = _without_copies(dataset)
    return dataset, dataset.omissions


def _without_copies(dataset: Dataset) -> Dataset:
    addresses = dataset.table["mac_address"]
    bare = np.isnan(dataset.landmarks[:, 0])
    if bare.any():
        # Filtered features no longer resemble the frames that they came from.
        dataset = dataset.without(
            bare & addresses.isin(addresses[~bare].unique()).to_numpy(),
            "they have no preambles, and may repeat the device's frames in another file",
        )
    if (dataset.table.groupby("mac_address")["file"].nunique() == 1).all():
        return dataset
    file = pd.factorize(dataset.table["file"])[0]
    return dataset.without(
        file != file[first_occurrences(dataset)], "another file has the same frames"
    )


def _check_row_count(rows: int, source: Source) -> None:
    if rows > limits.MAX_ROWS:
        raise RffiError(f"{source.file}: the dataset passes the limit of {limits.MAX_ROWS:,} rows")


def no_rows_error(sources: Sequence[Source], omissions: Sequence[Omission]) -> RffiError:
    files = sources[0].file + " and the other files" * (sources[0].file != sources[-1].file)
    causes = f"\n{describe_omissions(omissions)}" if omissions else ""
    return RffiError(f"{files}: no usable rows{causes}")


def describe_omissions(omissions: Sequence[Omission]) -> str:
    """A line for each of the first few, and the total."""
    # A cause that many files share must not crowd out the others.
    seen: dict[str, int] = {}
    ranks = []
    for omission in omissions:
        seen[omission.cause] = seen.get(omission.cause, 0) + 1
        ranks.append(seen[omission.cause])
    shown = sorted(np.argsort(ranks, kind="stable")[:_OMISSIONS_SHOWN])
    lines = [str(omissions[index]) for index in shown]
    if len(omissions) > len(lines):
        lines.append(f"and {len(omissions) - len(lines):,} more such notes")
    if len(omissions) > 1:
        lines.append(f"rows left out in all: {sum(omission.rows for omission in omissions):,}")
    return "\n".join(lines)
