"""The rule for every output: it appears whole or not at all, and replaces only its own kind."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rffi.errors import RffiError

OWNER_ONLY = 0o600
"""The mode of a file that holds payloads."""
_OPENING_BYTES = 1 << 12
_DRAFT_NAME = re.compile(r"\.(?P<target>.+)\.(?P<process>\d{1,9})\.draft", re.DOTALL)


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
    needed = [path] * path.exists() + [path.resolve().parent] * (not is_stream(path))
    if not all(os.access(place, os.W_OK) for place in needed):
        raise RffiError(f"{path}: cannot write: permission denied")


def write_output(path: Path, kind: FileKind | None, content: bytes) -> None:
    check_output(path, kind)
    with whole_file(path) as draft:
        draft.write_bytes(content)


@contextmanager
def whole_file(path: Path, private: bool = False) -> Iterator[Path]:
    """A hidden draft to write. It takes the place of `path`, unchecked, if the block succeeds.

    A link keeps pointing at the file. A pipe or a device has no draft. Only its owner can
    read a `private` file, or its draft.
    """
    with errors_naming(path):
        if is_stream(path):
            yield path
            return
        target = path.resolve()
        name = target.name[:200]
        # Only this file's: another computer may be writing others in a shared folder.
        _remove_abandoned(_drafts_at_first_look(target.parent).pop(name, {}))
        draft = target.with_name(f".{name}.{os.getpid()}.draft")
        try:
            if private:
                draft.touch(OWNER_ONLY)
            yield draft
            if target.exists() and not private:
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def remove_abandoned_drafts(folder: Path) -> None:
    """All that killed runs left in a folder which this run has just locked."""
    for drafts in _drafts(folder).values():
        _remove_abandoned(drafts)


def _drafts(folder: Path) -> dict[str, dict[int, Path]]:
    """By the file that each was to become, and then by the process that began it."""
    drafts: dict[str, dict[int, Path]] = {}
    for path in folder.glob(".*.draft"):
        if parts := _DRAFT_NAME.fullmatch(path.name):
            drafts.setdefault(parts["target"], {})[int(parts["process"])] = path
    return drafts


_drafts_at_first_look = cache(_drafts)


def _remove_abandoned(drafts: dict[int, Path]) -> None:
    for process, draft in drafts.items():
        # In a container, each run may get the number of the one before.
        with suppress(PermissionError):  # It is another user's.
            if process == os.getpid() or not _is_running(process):
                draft.unlink(missing_ok=True)


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """The error of a failed write, such as a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise RffiError(f"{path}: cannot write: {cause}") from error


@contextmanager
def errors_reading(path: Path, kind: str) -> Iterator[None]:
    """Libraries let through whatever bad bytes provoke. `kind` is what the file should be."""
    try:
        yield
    except RffiError as error:
        raise RffiError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except Exception as error:
        reason = str(getattr(error, "error_string", error)).partition("\n")[0] or repr(error)
        lacks = "it lacks " * isinstance(error, KeyError)
        raise RffiError(f"{path}: cannot be read as {kind}: {lacks}{reason}") from None


def is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()
