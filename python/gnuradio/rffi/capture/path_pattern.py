"""`--path-pattern`: a recording's device, receiver and day, from its path."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from rffi.errors import RffiError
from rffi.words import path_text

FIELDS = ("{label}", "{receiver}", "{day}")
_TOKEN = re.compile(r"(\{[^{}]*\}|\*+)")


@dataclass(frozen=True)
class PathPattern:
    """Fits the last parts of a path. `*` and each of `FIELDS` stand for text without a slash."""

    text: str

    def __post_init__(self) -> None:
        fields = [token for token in _TOKEN.findall(self.text) if token.startswith("{")]
        if not fields or not set(fields) <= set(FIELDS) or len(set(fields)) < len(fields):
            raise RffiError(f"{self.text!r} must hold some of {', '.join(FIELDS)}, each once")

    def facts_in(self, path: Path) -> dict[str, str]:
        """A field that ends the pattern leaves the file's extension out."""
        whole = os.path.normpath(path.absolute())
        whole = whole.removesuffix(path.suffix) if self.text.endswith("}") else whole
        longest, shortest = (re.search(self._expression(lazy), whole) for lazy in ("", "?"))
        if not longest or not shortest:
            raise RffiError(f"{path}: does not end as --path-pattern {self.text} says")
        for name, text in longest.groupdict().items():
            if text != shortest[name]:
                raise RffiError(
                    f"{path}: {{{name}}} may be {shortest[name]!r} or {text!r}; "
                    "spell out more of the name in --path-pattern"
                )
            if not text.strip():
                raise RffiError(f"{path}: its {{{name}}} is blank")
        return {name: path_text(text).strip() for name, text in longest.groupdict().items()}

    def _expression(self, lazy: str) -> str:
        def translated(part: str) -> str:
            if part in FIELDS:
                return f"(?P<{part[1:-1]}>[^/]+{lazy})"
            return f"[^/]*{lazy}" if part.startswith("*") else re.escape(part)

        parts = _TOKEN.split(os.path.normpath(self.text).lstrip("/"))
        return rf"/{''.join(map(translated, parts))}\Z"
