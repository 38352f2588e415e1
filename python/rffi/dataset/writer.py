"""The one CSV writer: for captures, the simulator, feature files and logs."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffi.features.published import PAPER_FILE_COLUMNS, paper_features
from rffi.kernels.csv_rows import join_columns

LEADING_COLUMNS = ("Device Number", "MAC_address", "preamble")
FRAME_COLUMNS = ("time_s", "sample_index", "snr_db", "rate_mbps", "capture_id")
CAPTURE_COLUMNS = LEADING_COLUMNS + PAPER_FILE_COLUMNS + FRAME_COLUMNS


def device_file_name(address: str) -> str:
    return f"{address.replace(':', '_')}_pre.csv"


def capture_columns(
    device_number: ArrayLike,
    mac_address: ArrayLike,
    preambles: NDArray[np.complex64],
    *,
    time_s: ArrayLike,
    sample_index: ArrayLike,
    snr_db: ArrayLike,
    rate_mbps: ArrayLike,
    capture_id: ArrayLike,
) -> dict[str, NDArray]:
    """`CAPTURE_COLUMNS` for `preambles`. Other arguments hold a value a row, or one for all."""
    preambles = np.ascontiguousarray(preambles, np.complex64)
    features = paper_features(preambles)

    def per_row(values: ArrayLike, dtype: type) -> NDArray:
        return np.broadcast_to(np.asarray(values, dtype), len(preambles))

    values = [
        per_row(device_number, np.int64),
        per_row(mac_address, str),
        preambles,
        *(features[name] for name in PAPER_FILE_COLUMNS),
        per_row(time_s, np.float64),
        per_row(sample_index, np.int64),
        per_row(snr_db, np.float32),
        per_row(rate_mbps, np.float32),
        per_row(capture_id, str),
    ]
    return dict(zip(CAPTURE_COLUMNS, values, strict=True))


def format_header(columns: Iterable[str]) -> bytes:
    return (",".join(map(_text_cell, columns)) + "\n").encode()


def format_rows(columns: Mapping[str, ArrayLike]) -> bytes:
    """One line a row, whose numbers read back exactly.

    A row of a 2-D column becomes `[a+bj ...]`. None and masked values become empty cells.
    """
    cells = [_kernel_column(np.asanyarray(values)) for values in columns.values()]
    return join_columns(cells, len(cells[0]))


def _kernel_column(values: NDArray) -> NDArray | list[str]:
    if values.dtype.kind not in "biufc" or np.ma.is_masked(values):
        return [_text_cell(value) for value in values.tolist()]
    return np.ascontiguousarray(values, np.int64 if values.dtype.kind in "biu" else None)


@lru_cache(maxsize=1024, typed=True)
def _text_cell(value: object) -> str:
    text = "" if value is None else " ".join(str(value).splitlines())
    if isinstance(value, str) and text.startswith(("=", "+", "-", "@", "\t")):
        text = "'" + text  # a spreadsheet would run it as a formula
    if any(special in text for special in ',;"'):
        text = '"' + text.replace('"', '""') + '"'
    return text
