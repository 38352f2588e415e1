"""A dataset's CSV files: finding their headers, and reading many small ones as one."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

import numpy as np

from rffi.dataset import limits
from rffi.dataset.csv_cells import Layout, plain, read_stream, split_cells
from rffi.dataset.csv_text import OPENING_BYTES, decode, find_header
from rffi.dataset.file_names import DEVICE_FILE_ENDINGS
from rffi.dataset.header import checked_names, claimed_label, header_keys, is_dataset_header
from rffi.dataset.raw_rows import RawRows, Source
from rffi.errors import RffiError

Opener = Callable[[str], AbstractContextManager[IO[bytes]]]
"""Takes the file's name."""

_SAMPLES = re.compile(r"\d\.?[ij][\s,]+[-+(\d]")
_SMALL_FILE_BYTES = 1 << 20
_BUNDLE_BYTES = 8 << 20


@dataclass(frozen=True, slots=True)
class _CsvBatches:
    file: str
    opener: Opener
    layout: Layout

    def __call__(self) -> Iterator[RawRows]:
        with self.opener(self.file) as stream:
            yield from read_stream(stream, self.layout, self.file)


def csv_source(file: str, path: str, size_bytes: int, opener: Opener, named: bool) -> Source | None:
    """None for a file that holds no dataset, unless the user `named` it."""
    with opener(file) as stream:
        text = decode(stream.read(OPENING_BYTES), file)
    if not (found := find_header(text, file, is_dataset_header)):
        is_device_file = file.lower().endswith(DEVICE_FILE_ENDINGS)
        if is_device_file and not named and "\n" not in text.lstrip():  # killed as it began
            faults = [(1, "no whole header")]
            empty = RawRows({0: file}, (), {}, lambda: np.zeros(0, np.int64), faults=faults)
            return Source(file, path, (), "", 0, lambda: iter([empty]))
        if named or is_device_file or _SAMPLES.search(text):
            problem = "no header with a `preamble` column or feature columns" if text else "empty"
            raise RffiError(f"{file}: {problem}")
        return None

    separator, header, rows = found
    try:
        names = checked_names(tuple(header.cells))
    except RffiError as error:
        raise RffiError(f"{file}, line {header.line}: {error}") from None
    first = next(rows, header)
    padded = len(first.cells) >= len(names) and not any(first.cells[len(names) :])
    layout = _shared_layout(
        separator,
        line_end=b"\n" if "\n" in text else b"\r",
        names=names,
        width=min(len(first.cells if padded else header.cells), limits.MAX_COLUMNS),
        body_line=header.line + 1,
        blank_before_quotes=f'{separator} "' in text,
    )
    label = claimed_label(names, first.cells if first is not header else (), file)
    return Source(file, path, names, label, size_bytes, _CsvBatches(file, opener, layout))


_shared_layout = lru_cache(maxsize=64)(Layout)


def bundles(sources: Sequence[Source]) -> list[list[Source]]:
    """The sources in order, with runs of small CSV files that look alike in one bundle.

    A file costs more to set up than a few rows cost to read. Files with preambles and those
    without alternate in a folder, so each kind has its own run.
    """
    found: list[list[Source]] = []
    runs: dict[bool, tuple[Layout | None, list[Source], int]] = {}
    for source in sources:
        kind = "preamble" in header_keys(source.names)
        layout, bundle, size_bytes = runs.get(kind, (None, [], 0))
        if not layout or layout != _joinable_layout(source) or size_bytes > _BUNDLE_BYTES:
            layout, bundle, size_bytes = _joinable_layout(source), [], 0
            found.append(bundle)
        bundle.append(source)
        runs[kind] = layout, bundle, size_bytes + source.size_bytes
    return found


def _joinable_layout(source: Source) -> Layout | None:
    batches = source.batches
    if not isinstance(batches, _CsvBatches) or source.size_bytes >= _SMALL_FILE_BYTES:
        return None
    return batches.layout if batches.layout.body_line == 2 else None


def read_bundle(bundle: Sequence[Source]) -> Iterator[RawRows]:
    bodies: list[bytes] = []
    files: dict[int, str] = {}
    lines = 0
    for source in bundle:
        if body := len(bundle) > 1 and _whole_body(source):
            bodies.append(body)
            files[lines] = source.file
            lines += body.count(b"\n")
        if bodies and (not body or source is bundle[-1]):
            text = b"".join(bodies)
            cells = memoryview(text) if text.isascii() else plain(memoryview(text))
            yield split_cells(cells, _joinable_layout(source), files, 1)  # type: ignore[arg-type]
            bodies, files, lines = [], {}, 0
        if not body:
            yield from source.batches()


def _whole_body(source: Source) -> bytes:
    """With an empty line for its header. Nothing if its last row could run into the next file."""
    assert isinstance(source.batches, _CsvBatches)
    with source.batches.opener(source.file) as stream:
        text = stream.read(_SMALL_FILE_BYTES)
    is_whole = len(text) == source.size_bytes and text.endswith(b"\n") and text.count(b'"') % 2 == 0
    return text[text.index(b"\n") :] if is_whole else b""
