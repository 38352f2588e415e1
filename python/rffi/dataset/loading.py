"""Loading a dataset, file by file and on several threads."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.copies import without_copies, without_equalised_copies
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
from rffi.preamble import WINDOW_SAMPLES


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

    def combine(self, windows: bool = False) -> tuple[Dataset | None, list[Omission]]:
        """One dataset, in which no file repeats another's frames, and all that was left out.

        Preambles are cut to the narrowest, whereas `windows` are filled up to the widest.
        """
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
        dataset = without_copies(with_capture_ids(without_equalised_copies(dataset)))
        gathered = _gather(preambles, dataset.preambles, max if windows else min)
        return replace(dataset, preambles=gathered), dataset.omissions


def load_dataset(
    paths: StrPath | Iterable[StrPath],
    features: str | Iterable[str] = (),
    *,
    stored_features: bool = False,
    keep_preambles: bool = True,
    keep_dsss: bool = False,
    sample_rate_hz: float | None = None,
    windows: bool | int = False,
    jobs: int = -1,
    progress: bool = False,
) -> Dataset:
    """Read folders, zips and files of CSV, Parquet, arrays or bursts into one dataset, in order.

    `features` names sets to compute as each file is read. They are taken from a file's own
    columns when it has no preambles, or with `stored_features`. Rows that cannot be used, and
    exact copies of other rows, are left out with a `DatasetWarning`. So are 802.11b
    rows if a set needs an OFDM preamble; with `keep_dsss` they stay, and have NaN there.

    Preambles take 2.3 kB a frame, which `keep_preambles=False` saves. In a folder, hidden files,
    bursts and files with neither preambles nor features are passed over. Of exact copies the first
    stays, unless only a later one has whole-frame measurements.

    `sample_rate_hz` is that of arrays which state none. With `windows`, their samples stay as they
    came, in place of the preambles: all of them, or that many.
    """
    names = [features] if isinstance(features, str) else list(features)
    sets = tuple(map(feature_set, names))
    if windows < 0:
        raise RffiError(f"windows is True or a number of samples, not {windows}")
    request = Request(
        sets,
        stored_features and bool(sets),
        keep_preambles,
        keep_dsss=keep_dsss,
        sample_rate_hz=sample_rate_hz,
        windows=windows,
    )
    sources = find_sources(paths)
    tasks = bundles(sources)
    label = "Reading" if progress else None
    whole = Reading()
    with closing(
        run_each(lambda task: read_sources(task, request), tasks, jobs, label)
    ) as readings:
        for task, reading in zip(tasks, readings, strict=True):
            whole.add(reading, task[-1].file)
    dataset, omissions = whole.combine(bool(windows))
    if dataset is None:
        raise no_rows_error(sources, omissions)
    if omissions:
        warnings.warn(describe_omissions(omissions), DatasetWarning, stacklevel=2)
    return dataset


def first_frames(paths: Iterable[StrPath], sample_rate_hz: float | None = None) -> Dataset | None:
    """The first few frames that have whole preambles, without reading the rest."""
    for source in find_sources(paths):
        for batch in source.batches() if "preamble" in header_keys(source.names) else ():
            frames = read_batch(batch, Request(sample_rate_hz=sample_rate_hz))[0]
            if frames and frames.preambles.shape[1] < WINDOW_SAMPLES:
                break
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


def _gather(
    parts: list[NDArray[np.complex64]], rows: NDArray, choose: Callable
) -> NDArray[np.complex64]:
    """These rising rows of all parts in turn. Each part is let go as soon as it is copied."""
    ends = np.cumsum([0, *map(len, parts)])
    spans = np.searchsorted(rows, ends)
    pieces = list(zip(ends, spans, spans[1:], strict=False))
    width = choose(part.shape[1] for part, (_, a, b) in zip(parts, pieces, strict=True) if b > a)
    gathered = np.zeros((len(rows), width), np.complex64)
    parts.reverse()
    for first_row, start, stop in pieces:
        part = parts.pop()
        if stop > start:
            gathered[start:stop, : part.shape[1]] = part[rows[start:stop] - first_row, :width]
    return gathered
