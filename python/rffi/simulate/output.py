"""Output files that replace nothing, and that appear together once all of them are whole."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rffi.errors import RffiError
from rffi.files import check_output, whole_file


@contextmanager
def new_files(paths: Sequence[Path], expected_bytes: int) -> Iterator[dict[Path, Path]]:
    """The draft to write for each path. What could not be finished is refused before any work."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise RffiError(f"{paths[-1]}: is named for two outputs; give each its own file")
    for path in paths:
        check_output(path, None)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(whole_file(path)) for path in paths}
        if paths and drafts[paths[0]] != paths[0]:  # A pipe needs no room.
            _check_room(drafts[paths[0]].parent, expected_bytes)
        yield drafts
        for path in paths:  # Another run may have finished meanwhile.
            check_output(path, None)


def _check_room(folder: Path, expected_bytes: int) -> None:
    if expected_bytes > (free_bytes := shutil.disk_usage(folder).free):
        raise RffiError(
            f"{folder}: about {expected_bytes // 10**6:,} MB are needed, "
            f"and {free_bytes // 10**6:,} MB are free"
        )
