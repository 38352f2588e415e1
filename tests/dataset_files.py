"""Small datasets on disk, in our form and in the published one."""

import sys
import warnings

import numpy as np
import pandas as pd

import rffi
from rffi.dataset.file_names import device_file_name
from rffi.dataset.writer import (
    CAPTURE_COLUMNS,
    capture_columns,
    format_header,
    format_rows,
)
from rffi.preamble import WINDOW_START, training_fields

A, B, C = "24:d7:eb:00:00:0a", "24:d7:eb:00:00:0b", "24:d7:eb:00:00:0c"


def noise(rows, seed=0, samples=288):
    """Noisy training fields, each with a phase of its own."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 0.03, (rows, 2 * samples + 2)).view(complex)
    fields = np.resize(training_fields()[WINDOW_START:], samples)
    return (values[:, 1:] + 0.15 * fields * values[:, :1] / abs(values[:, :1])).astype(np.complex64)


def capture_text(address, preambles, capture_id="c1"):
    rows = np.arange(len(preambles))
    columns = capture_columns(
        1,
        address,
        preambles,
        time_s=rows / 8,
        sample_index=1000 * rows,
        snr_db=25.5,
        rate_mbps=6,
        capture_id=capture_id,
    )
    return format_header(CAPTURE_COLUMNS) + format_rows(columns)


def write_capture(folder, address, preambles, capture_id="c1"):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / device_file_name(address)
    path.write_bytes(capture_text(address, preambles, capture_id))
    return path


def published_table(address, preambles):
    """Cells as NumPy prints them: many lines, and blanks inside numbers."""
    cells = [np.array2string(row, threshold=sys.maxsize) for row in preambles]
    return pd.DataFrame({"Device Number": 1, "MAC_address": address, "preamble": cells})


def load_quietly(*args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rffi.DatasetWarning)
        return rffi.load_dataset(*args, **{"jobs": 1} | kwargs)
