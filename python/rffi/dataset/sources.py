"""Finding a dataset's files: in folders within folders, and in zips."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from rffi.dataset import limits
from rffi.dataset.array_file import array_sources
from rffi.dataset.array_formats import ARRAY_FORMATS
from rffi.dataset.csv_file import csv_source
from rffi.dataset.parquet_file import parquet_sources
from rffi.dataset.raw_rows import Source
from rffi.errors import RffiError

StrPath = str | os.PathLike[str]

_CSV_SUFFIXES = (".csv", ".tsv")
_BURSTS_SUFFIX = ".sigmf-meta"
"""Read only if named: in a folder, a capture's rows are usually the same frames."""
_ARRAY_SUFFIXES = ARRAY_FORMATS.keys() - {".npy", _BURSTS_SUFFIX}  # A lone array is a recording.
_SUFFIXES = (*_CSV_SUFFIXES, *_ARRAY_SUFFIXES, ".parquet", ".zip")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def find_sources(paths: StrPath | Iterable[StrPath]) -> list[Source]:
    """Every dataset file in `paths`, once, in the order given and by name within a folder."""
    roots = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    sources: list[Source] = []
    has_data: dict[int, bool] = {}
    for root in (Path(root).expanduser() for root in roots):
        if not root.exists():
            raise RffiError(f"{root}: no such file or folder")
        holds_data = False
        for path in _walk(root, set()) if root.is_dir() else [root]:
            if (real := _identity(path)) not in has_data:
                sources += (found := _sources_in(path, named=path is root))
                has_data[real] = bool(found)
            holds_data |= has_data[real]
            if len(has_data) > limits.MAX_FILES:
                raise RffiError(f"{root}: more than the limit of {limits.MAX_FILES:,} files")
        if not holds_data:
            raise RffiError(f"{root}: holds no file with preambles or features")
    if not sources:
        raise RffiError("no dataset was named")
    return sources


def refuse_to_replace(outputs: Iterable[Path], sources: Iterable[Source]) -> None:
    inputs = set(map(_identity, {source.path for source in sources}))
    for output in outputs:
        if output.exists() and _identity(output) in inputs:
            raise RffiError(f"{output}: is one of the input files; write somewhere else")


def _identity(path: StrPath) -> int:
    """Links and other spellings of a path count as the file itself."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:
        raise RffiError(f"{path}: not a regular file") from None
    return status.st_dev << 64 | status.st_ino


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Follows links to folders, each once."""
    visited.add(folder.resolve())
    for name in sorted(path.name for path in folder.iterdir()):
        if _is_hidden(name):
            continue
        path = folder / name
        if path.is_dir():
            if path.resolve() not in visited:
                yield from _walk(path, visited)
        elif path.suffix.lower() in _SUFFIXES and (path.is_file() or not path.exists()):
            yield path  # a broken link is an error, but a named pipe is nobody's dataset


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "lost+found")


def _sources_in(path: Path, named: bool) -> list[Source]:
    if not path.is_file():
        raise RffiError(f"{path}: not a regular file")
    if path.suffix.lower() == ".parquet":
        return parquet_sources(path, named)
    if path.suffix.lower() in (*_ARRAY_SUFFIXES, _BURSTS_SUFFIX):
        return array_sources(path, named)
    if path.suffix.lower() == ".zip":
        return _zip_sources(path)
    file = str(path)  # a Path weighs several times as much
    source = csv_source(file, file, path.stat().st_size, _open, named)
    return [source] if source else []


def _open(file: str) -> IO[bytes]:
    return open(file, "rb")  # noqa: PTH123


def _zip_sources(path: Path) -> list[Source]:
    try:
        archive = zipfile.ZipFile(path)  # shared by its sources, and closed with the last of them
    except _ZIP_ERRORS as error:
        raise RffiError(f"{path}: not a whole zip file: {error}") from None
    members = [
        member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if member.filename.lower().endswith(_CSV_SUFFIXES)
        and not any(map(_is_hidden, PurePosixPath(member.filename).parts))
    ]
    if len(members) > limits.MAX_FILES:
        raise RffiError(f"{path}: more than the limit of {limits.MAX_FILES:,} files")
    limits.check_unpacked(path, sum(member.file_size for member in members))

    @contextmanager
    def open_member(member: zipfile.ZipInfo, file: str) -> Iterator[IO[bytes]]:
        # Python unpacks the other methods without a bound on one read's output.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RffiError(f"{file}: not packed with deflate; unpack the zip")
        try:
            with archive.open(member) as stream:
                yield stream
        except (*_ZIP_ERRORS, OSError) as error:
            raise RffiError(f"{file}: cannot be unpacked: {error}") from None

    sources = (
        csv_source(f"{path}/{m.filename}", str(path), m.file_size, partial(open_member, m), False)
        for m in members
    )
    return [source for source in sources if source]
