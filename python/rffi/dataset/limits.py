"""The largest input that the readers accept. The published dataset is 1 GB and 122,511 rows."""

from pathlib import Path

from rffi.errors import RffiError

MAX_FILES = 200_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000
MAX_ROW_BYTES = 1 << 20
MAX_BAD_ROWS = 200_000
"""In one file. Past this it is not a dataset."""
MAX_ZIP_BYTES = 64 << 30
"""Unpacked size of the CSV files in one zip, or of the arrays in one file."""
MAX_ZIP_RATIO = 300
"""Unpacked size over packed size, in a zip that unpacks to more than `SMALL_ZIP_BYTES`."""
SMALL_ZIP_BYTES = 64 << 20
MAX_PARQUET_CELL_BYTES = 64 << 10
"""Parquet stores a repeated cell once, so a file's size does not bound its rows'."""
MAX_ROW_GROUP_ROWS = 1 << 20
MAX_ROW_GROUP_BYTES = 4 << 30
"""Unpacked size of one row group of a Parquet file."""


def check_unpacked(path: Path, unpacked_bytes: int) -> None:
    limit = min(MAX_ZIP_BYTES, max(SMALL_ZIP_BYTES, MAX_ZIP_RATIO * path.stat().st_size))
    if unpacked_bytes > limit:
        raise RffiError(
            f"{path}: unpacks to {unpacked_bytes >> 20:,} MiB; "
            f"the limit for a file of its size is {limit >> 20:,} MiB"
        )
