"""Output files that replace nothing, and that are never left half written."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rffi.errors import RffiError


@contextmanager
def new_files(paths: Sequence[Path], expected_bytes: int) -> Iterator[None]:
    """Create the files, empty, before any work; remove them again if the work does not finish."""
    created = []
    try:
        for path in paths:
            if os.path.lexists(path):
                raise RffiError(f"{path} exists, and nothing is overwritten; choose another name")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
            created.append(path)
        if expected_bytes > (free_bytes := shutil.disk_usage(paths[0]).free):
            raise RffiError(
                f"{paths[0].parent}: about {expected_bytes // 10**6:,} MB are needed, "
                f"and {free_bytes // 10**6:,} MB are free"
            )
        yield
    except BaseException:
        for path in created:
            path.unlink(missing_ok=True)
        raise
