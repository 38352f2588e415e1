"""SSIDs that a person would take for the same."""

import unicodedata
from functools import lru_cache

from confusable_homoglyphs.confusables import confusables_data

_INVISIBLE = ("Z", "C", "Mn")  # spaces, control and format characters, and accents
_BLANK = "\u115f\u1160\u2800"  # Hangul's fillers and the empty Braille cell, which pass for letters


def skeletons(ssid: bytes) -> set[str]:
    """Two SSIDs look alike if they share one (Unicode TS 39, less case and spaces)."""
    # Names in other encodings than UTF-8, such as GBK, must stay apart.
    text = unicodedata.normalize("NFKD", ssid.decode(errors="backslashreplace"))
    # A capital I is an i by its case, and an l by its shape.
    return {"".join(map(_prototype, each)).casefold() for each in (text, text.casefold())}


@lru_cache(maxsize=4096)
def _prototype(character: str) -> str:
    if character in _BLANK or unicodedata.category(character).startswith(_INVISIBLE):
        return ""
    # The table lists a prototype's look-alikes, and each of those lists only its prototype.
    alike = [entry["c"] for entry in confusables_data.get(character, [])]
    if len(alike) != 1:
        return character
    is_pair = len(confusables_data.get(alike[0], [])) == 1
    return min(character, alike[0]) if is_pair else alike[0]
