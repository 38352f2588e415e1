"""The columns of a row, declared once. docs/file-formats.md gives their meanings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.csv_text import column_key
from rffi.kernels.measurements import NAMES as MEASUREMENT_NAMES


@dataclass(frozen=True)
class Column:
    name: str
    """In `Dataset.table`, and in the frame record if the receiver fills it."""
    type: type
    """As it is written: `str`, or a NumPy number."""
    published_as: str = ""
    """SMoRFFI's heading, which files keep."""

    @property
    def heading(self) -> str:
        return self.published_as or self.name

    @property
    def key(self) -> str:
        return column_key(self.name)


LEADING = (
    Column("device_number", np.int64, "Device Number"),
    Column("mac_address", str, "MAC_address"),
)
"""In a file these stand before the preamble and the features."""

FACTS = (
    Column("time_s", np.float64),
    Column("sample_index", np.int64),
    Column("frame_id", str),  # before any free text, so that it is found by counting commas
    Column("snr_db", np.float32),
    Column("rate_mbps", np.float32),
    Column("frequency_hz", np.float64),
    Column("receiver", str),
    Column("format", str),
    Column("frame_type", str),
    Column("role", str),
    Column("ssid", str),
    Column("security", str),
    Column("acts_on_station", str),
    Column("flaws", str),
    Column("label", str),
    Column("label_source", str),
)

MEASUREMENTS = tuple(Column(name, np.float32) for name in MEASUREMENT_NAMES)
"""Of the whole frame. `Dataset.table` has them only if a file does."""
DSSS_GAINS = tuple(name for name in MEASUREMENT_NAMES if name.startswith("dsss_gain_"))
"""Those that show where a frame without a preamble came from."""

CAPTURE_ID = Column("capture_id", str)
CAPTURE_ID_LENGTH = 13
SIMULATED = "simulated-"
"""Stands before the id of a capture that no real radio sent."""
TRAILING = (*FACTS, *MEASUREMENTS, CAPTURE_ID)
"""The id comes last, since it shows whether a row was cut short, as a number would not."""

COLUMNS = LEADING + TRAILING

DAY = Column("day", str)
"""Only a capture that knows it writes it, before the id. It is read as one of the user's own."""

FROM_HEADER, FROM_EXCHANGE, GIVEN = "header", "exchange", "given"
"""The values of `label_source`. It is empty in older files, and in other programs'."""
BAD_FCS = "bad_fcs"
"""The flaw of a live row that only seems to be what its MAC fields say. No file gets such a row."""

WINDOW_KIND, SHORT, AS_GIVEN = "window_kind", "short", "given"
"""A column of `Dataset.table`, only where some row's samples are not a whole preamble."""
WINDOW_RATE = "window_rate_hz"
"""Likewise, of windows that stay as they came."""

NO_PREAMBLE_FORMAT = "dsss"
"""Rows of this `format` have no OFDM preamble."""
STAND_INS_FOR_SAMPLES = ("sample_index", "snr_db", "frame_cfo_hz")
"""Such a row without a `frame_id` is known by these, to their last digit."""


def has_bad_fcs(flaws: NDArray[np.object_]) -> NDArray[np.bool_]:
    return np.array([BAD_FCS in words for words in flaws.tolist()], bool)


def stored_labels(labels: NDArray[np.object_], addresses: NDArray[np.object_]) -> NDArray:
    """Empty where the label is the address, so that editing an address in a file is enough."""
    return np.where(labels == addresses, "", labels)
