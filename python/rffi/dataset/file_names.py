"""The names in a dataset folder. A device's 802.11b rows have a file of their own."""

import re
from pathlib import Path
from urllib.parse import quote

from rffi.errors import RffiError

ENDING_BY_PREAMBLES = {True: "_pre.csv", False: "_dsss.csv"}
DEVICE_FILE_ENDINGS = tuple(ENDING_BY_PREAMBLES.values())

_ADDRESS = re.compile(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}")
_LONGEST_STEM = 200
_FILE_SUFFIX = re.compile(r"\.(csv|tsv|np[yz]|mat|h5|hdf5|pkl|json|xlsx|zip|parquet)", re.I)


def device_file_name(label: str, has_preambles: bool = True) -> str:
    """Whatever a label holds, its file is a visible one in the folder itself."""
    stem = quote(label, safe="", errors="backslashreplace")
    stem = label.replace(":", "_") if _ADDRESS.fullmatch(label) else stem
    stem = re.sub(r"^[-.~]", lambda first: f"%{ord(first[0]):02X}", stem)
    if len(stem) > _LONGEST_STEM:
        raise RffiError(f"the label {label[:40]!r}... is too long to name a file")
    return stem + ENDING_BY_PREAMBLES[has_preambles]


def check_folder_name(path: Path, advice: str) -> None:
    """Whoever names `x.npz` expects no folder."""
    if path.exists() and not path.is_dir():
        raise RffiError(f"{path}: is a file, not a folder; {advice}")
    if _FILE_SUFFIX.fullmatch(path.suffix) and not path.exists():
        raise RffiError(f"{path}: no {path.suffix} file can be written; {advice}")
