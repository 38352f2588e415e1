"""Loading a dataset, file by file and on several threads."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.copies import without_copies
from rffi.dataset.csv_file import bundles, read_bundle
from rffi.dataset.dataset import Dataset, concatenate, with_capture_ids
from rffi.dataset.header import header_keys
from rffi.dataset.omissions import DatasetWarning, Omission, describe_omissions
from rffi.dataset.raw_rows import Source
from rffi.dataset.row_facts import with_settled_types
from rffi.dataset.rows import Request, read_batch
from rffi.dataset.sources import StrPath, find_sources
from rffi.dataset.stored_features import FeaturesUnavailable
from rffi.errors import RffiError
from rffi.features import feature_set
from rffi.parallel import run_each


@dataclass
class Reading:
    """What has come of reading some sources."""

    parts: list[Dataset] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    unavailable: list[FeaturesUnavailable] = field(default_factory=list)
    rows: int = 0

    def add(self, other: "Reading", file: str) -> None:
        """Takes over the other's parts, so that only this one keeps them alive."""
        self.parts += other.parts
        other.parts = []
        self.omissions += other.omissions
        self.unavailable += other.unavailable
        self.rows += other.rows
        if self.rows > limits.MAX_ROWS:
            raise RffiError(f"{file}: the dataset passes the limit of {limits.MAX_ROWS:,} rows")

    def combine(self) -> tuple[Dataset | None, list[Omission]]:
        """One dataset, in which no file repeats another's frames, and all that was left out."""
        preambles = [part.preambles for part in self.parts]
        dataset = None
        if self.parts:
            # Until it is known which rows stay, their numbers stand in for their preambles.
            parts, self.parts = self.parts, []
            parts[:] = [replace(part, preambles=np.empty((len(part), 0))) for part in parts]
            dataset = replace(concatenate(parts), preambles=np.arange(self.rows))
            parts.clear()

        devices = set(dataset.table["label"]) if dataset and self.unavailable else set()
        for error in self.unavailable:
            if not error.labels <= devices:
                raise error
        unread = dict.fromkeys(file for error in self.unavailable for file in error.files)
        cause = "not read: other files hold its devices in the form asked for"
        omissions = self.omissions + [Omission(file, cause) for file in unread]
        if dataset is None:
            return None, omissions

        dataset = replace(dataset, table=with_settled_types(dataset.table), omissions=omissions)
        dataset = without_copies(with_capture_ids(dataset))
        return replace(dataset, preambles=_gather(preambles, dataset.preambles)), dataset.omissions


def load_dataset(
    paths: StrPath | Iterable[StrPath],
    features: str | Iterable[str] = (),
    *,
    stored_features: bool = False,
    keep_preambles: bool = True,
    keep_dsss: bool = False,
    jobs: int = -1,
    progress: bool = False,
) -> Dataset:
    """Read folders, zips and CSV, Parquet, .npz or .mat files into one dataset, in their order.

    `features` names sets to compute as each file is read. They are taken from a file's own
    columns when it has no preambles, or with `stored_features`. Rows that cannot be used, and
    exact copies of other rows, are left out with a `DatasetWarning`. So are 802.11b
    rows if a set needs an OFDM preamble; with `keep_dsss` they stay, and have NaN there.
    """
    names = [features] if isinstance(features, str) else list(features)
    sets = tuple(map(feature_set, names))
    request = Request(sets, stored_features and bool(sets), keep_preambles, keep_dsss=keep_dsss)
    sources = find_sources(paths)
    tasks = bundles(sources)
    label = "Reading" if progress else None
    whole = Reading()
    with closing(
        run_each(lambda task: read_sources(task, request), tasks, jobs, label)
    ) as readings:
        for task, reading in zip(tasks, readings, strict=True):
            whole.add(reading, task[-1].file)
    dataset, omissions = whole.combine()
    if dataset is None:
        raise no_rows_error(sources, omissions)
    if omissions:
        warnings.warn(describe_omissions(omissions), DatasetWarning, stacklevel=2)
    return dataset


def first_frames(paths: Iterable[StrPath]) -> Dataset | None:
    """The first few frames that have preambles, without reading the rest."""
    for source in find_sources(paths):
        for batch in source.batches() if "preamble" in header_keys(source.names) else ():
            frames = read_batch(batch, Request())[0]
            if frames and (frames := frames.select(frames.table["format"] != NO_PREAMBLE_FORMAT)):
                return frames
    return None


def read_sources(sources: Sequence[Source], request: Request) -> Reading:
    reading = Reading()
    for bundle in bundles(sources):
        bad_rows = 0
        for batch in read_bundle(bundle):
            file = batch.files[0]
            try:
                frames, omissions = read_batch(batch, request)
            except FeaturesUnavailable as error:
                reading.unavailable.append(error.with_traceback(None))
                continue
            except pa.ArrowException as error:
                raise RffiError(f"{file}: a column has the wrong type: {error}") from None
            reading.add(Reading([frames] if frames else [], omissions, [], len(frames or ())), file)
            bad_rows += sum(omission.rows for omission in omissions if omission.places)
            if bad_rows > limits.MAX_BAD_ROWS:
                raise RffiError(
                    f"{file}: more than {limits.MAX_BAD_ROWS:,} bad rows, such as {omissions[0]}"
                )
    return reading


def no_rows_error(sources: Sequence[Source], omissions: Sequence[Omission]) -> RffiError:
    files = sources[0].file + " and the other files" * (sources[0].file != sources[-1].file)
    causes = f"\n{describe_omissions(omissions)}" if omissions else ""
    return RffiError(f"{files}: no usable rows{causes}")


def _gather(parts: list[NDArray[np.complex64]], rows: NDArray) -> NDArray[np.complex64]:
    """These rising rows of all parts in turn. Each part is let go as soon as it is copied."""
    ends = np.cumsum([0, *map(len, parts)])
    spans = np.searchsorted(rows, ends)
    pieces = list(zip(ends, spans, spans[1:], strict=False))
    width = min(part.shape[1] for part, (_, a, b) in zip(parts, pieces, strict=True) if b > a)
    gathered = np.empty((len(rows), width), np.complex64)
    parts.reverse()
    for first_row, start, stop in pieces:
        part = parts.pop()
        if stop > start:
            gathered[start:stop] = part[rows[start:stop] - first_row, :width]
    return gathered
