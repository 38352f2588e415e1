"""Wording that messages share."""

import os
from collections.abc import Sequence

_NAMES_SHOWN = 5


def counted(number: int, noun: str) -> str:
    """`1 frame`, `1,000 frames`."""
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def plain_number(value: object) -> str:
    """`2437000000` and not `2437000000.0`. Text stays as it is."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def some(names: Sequence[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    more = len(names) - _NAMES_SHOWN
    return separator.join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


def path_text(path: str | os.PathLike[str]) -> str:
    """For a table or a label, which must be UTF-8 although a file's name need not be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def printable(text: str) -> str:
    """For a terminal, which would obey a stranger's control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
