"""Replacing a file so that a crash or a full disk leaves either the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A hidden draft to write ASCII text to. It takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("w", encoding="ascii") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
