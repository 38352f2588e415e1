"""SigMF archives. Each of several recordings goes by a path, as if the archive were a folder."""

import re
import tarfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rffi.errors import RffiError


def archive_of(path: Path) -> Path | None:
    """The archive that `path` is, or lies in."""
    return next((p for p in (path, *path.parents) if p.suffix == ".sigmf" and p.is_file()), None)


def recordings_at(path: Path) -> list[Path]:
    """`path` itself, unless it is an archive of several."""
    with suppress(RffiError, OSError, tarfile.TarError):  # It is reported when it is opened.
        if archive_of(path) == path and len(inner := metadata_paths(path)) > 1:
            return inner
    return [path]


def metadata_paths(archive: Path) -> list[Path]:
    """Also where only the samples are there, so that the lack is reported."""
    members = _members(archive, archive.stat().st_ctime_ns)
    ours = (path for path in members if re.fullmatch(r"[^.].*\.sigmf-(meta|data)", path.name))
    return list(dict.fromkeys(path.with_suffix(".sigmf-meta") for path in ours))


def locate(path: Path, archive: Path | None) -> tuple[Path, int, int]:
    """The file that holds its bytes, where they begin there, and how many they are."""
    if archive and (member := _members(archive, archive.stat().st_ctime_ns).get(path)):
        return archive, member.offset_data, member.size
    if not path.is_file():
        raise RffiError(f"{path.name} is missing")
    return path, 0, path.stat().st_size


@lru_cache(maxsize=4)
def _members(archive: Path, version: int) -> dict[Path, tarfile.TarInfo]:
    with archive.open("rb") as file, tarfile.open(fileobj=file, mode="r:") as tar:
        plain = [member for member in tar if member.isfile() and not member.issparse()]
        file.seek(tar.offset)  # The library takes a bad header for the end.
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise RffiError(f"is damaged or cut short at byte {tar.offset:,}")
    return {archive / member.name.lstrip("/"): member for member in plain}
