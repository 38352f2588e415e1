"""The rule for every output: it appears whole or not at all, and replaces only its own kind."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rffi.errors import RffiError

_OPENING_BYTES = 1 << 12


@dataclass(frozen=True)
class FileKind:
    name: str
    """With its article, such as `a model`."""
    opening: bytes
    """A regular expression for how such a file begins, in this release and in earlier ones."""

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(self.opening, file.read(_OPENING_BYTES), re.DOTALL) is not None


def check_output(path: Path, kind: FileKind | None) -> None:
    """Refuse now what could not be written after the work. With no `kind`, nothing is replaced."""
    with errors_naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise RffiError(f"{path}: cannot be written as a file, being a folder")
        if path.is_file() and path.stat().st_size and not (kind and kind.describes(path)):
            problem = f" and is not {kind.name}" if kind else ""
            raise RffiError(f"{path}: exists{problem}, so it is not replaced; choose another name")
    needed = [path] * path.exists() + [path.resolve().parent] * (not _is_stream(path))
    if not all(os.access(place, os.W_OK) for place in needed):
        raise RffiError(f"{path}: cannot write: permission denied")


def write_output(path: Path, kind: FileKind | None, content: bytes) -> None:
    check_output(path, kind)
    with whole_file(path) as draft:
        draft.write_bytes(content)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A hidden draft to write. It takes the place of `path`, unchecked, if the block succeeds.

    A link keeps pointing at the file. A pipe or a device has no draft.
    """
    with errors_naming(path):
        if _is_stream(path):
            yield path
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name[:200]}.{os.getpid()}.draft")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """The error of a failed write, such as a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise RffiError(f"{path}: cannot write: {cause}") from error


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()
