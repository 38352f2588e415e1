"""Taking texts and numbers out of a model's JSON, with a message for whatever is wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError

MAX_PROFILES = 30_000
"""Each mode of each device in each capture counts as one."""
_MAX_CHARACTERS = 1000


def texts(content: dict[str, Any], key: str, count: int | None = None) -> list[str]:
    found = content.get(key)
    if isinstance(found, list) and len(found) > MAX_PROFILES:
        raise RffiError(f"a model holds at most {MAX_PROFILES:,} captures, over all its devices")
    if not (isinstance(found, list) and found and all(map(_is_short_text, found))):
        raise damaged(key, f"a list of texts of at most {_MAX_CHARACTERS} characters")
    if count not in (None, len(found)):
        raise damaged(key, f"a list of {count} texts")
    return found


def numbers(
    content: dict[str, Any],
    key: str,
    shape: tuple[int, ...] = (),
    least: float = -1e24,
    most: float = 1e24,
) -> NDArray[np.float64]:
    try:
        values = np.array(content.get(key), float)
    except (ValueError, TypeError, OverflowError):
        raise damaged(key, "numbers") from None
    if values.shape != shape:
        raise damaged(key, f"numbers in the shape {shape}" if shape else "one number")
    if not ((least <= values) & (values <= most)).all():
        raise damaged(key, f"from {least:g} to {most:g}")
    return values


def damaged(key: str, expected: str) -> RffiError:
    return RffiError(f'the model is damaged: "{key}" must be {expected}')


def _is_short_text(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _MAX_CHARACTERS
