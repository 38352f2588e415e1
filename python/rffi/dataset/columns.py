"""The columns of a row, declared once. Writer, reader, export, sinks and resume follow from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.csv_text import column_key


@dataclass(frozen=True)
class Column:
    name: str
    """In `Dataset.table`, and in the frame record if the receiver fills it."""
    type: type
    """As it is written: `str`, or a NumPy number."""
    unit: str
    meaning: str
    published_as: str = ""
    """SMoRFFI's heading, which files keep."""

    @property
    def heading(self) -> str:
        return self.published_as or self.name

    @property
    def key(self) -> str:
        return column_key(self.name)


def _measured(name: str, unit: str, meaning: str, parts: str = "") -> tuple[Column, ...]:
    names = [f"{name}_{part}" for part in parts.split()] or [name]
    return tuple(Column(name, np.float32, unit, meaning) for name in names)


LEADING = (
    Column("device_number", np.int64, "", "the device's number in its folder", "Device Number"),
    Column("mac_address", str, "", "the transmitter address", "MAC_address"),
)
"""In a file these stand before the preamble and the features."""

FACTS = (
    Column("time_s", np.float64, "s", "when the frame began"),
    Column("sample_index", np.int64, "", "its first sample, counted in the input"),
    Column("snr_db", np.float32, "dB", "its signal-to-noise ratio"),
    Column("rate_mbps", np.float32, "Mb/s", "its data rate"),
    Column("frequency_hz", np.float64, "Hz", "the centre of the Wi-Fi channel"),
    Column("receiver", str, "", "the radio that heard it"),
    Column("format", str, "", "legacy, ht, vht or dsss"),
    Column("frame_type", str, "", "such as beacon or qos_data"),
    Column("flaws", str, "", "words for what spoils its fingerprint, with blanks between"),
    Column("label", str, "", "the device; by default its address"),
)

MEASUREMENTS = (
    *_measured("frame_cfo", "Hz", "settled carrier frequency offset", "hz error_hz"),
    *_measured("clock", "ppm", "sampling clock offset", "ppm error_ppm"),
    *_measured("frame_image", "", "the transmitter's IQ image", "re im error"),
    *_measured("frame_image_slope", "", "that image's slope across the band", "re im error"),
    *_measured("frame_leak", "", "carrier leak", "re im error"),
    *_measured("frame_compression", "", "the amplifier's compression", "re im error"),
    *_measured("frame_droop", "dB", "fall of the power within the frame", "db error_db"),
    *_measured("frame_early_droop", "dB", "802.11b's `droop_db`", "db error_db"),
    *(
        column
        for knot in (16, 48, 80, 120, 160)
        for column in _measured(f"frame_transient_{knot}", "Hz", "802.11b's turn-on", "hz error_hz")
    ),
    *_measured("frame_ramp", "dB", "gain 1 us after turn-on, over that at 6 us", "db error_db"),
    *_measured("phase_noise", "degrees", "phase noise", "deg error_deg"),
    *_measured("symbol_delay", "samples", "lag of the symbols' edges", "samples error_samples"),
    *_measured("frame_chain", "samples", "sign of several transmit chains", "mix mix_error"),
    *_measured("frame_edge", "", "carrier leak at the channel's edge", "leak leak_error"),
    *_measured("receiver_image", "", "the receiver's IQ image", "re im error"),
    *_measured("receiver_dc", "", "the receiver's DC, in the input's units", "re im error"),
    *_measured("frame_image_coupling", "", "how the two images trade off", "re im"),
    *_measured("frame_misfit_db", "dB", "power that the fit leaves unexplained"),
)
"""Of the whole frame. `Dataset.table` has them only if a file does."""

CAPTURE_ID = Column("capture_id", str, "", "the same for all frames of one capture")
CAPTURE_ID_LENGTH = 13
SIMULATED = "simulated-"
"""Stands before the id of a capture that no real radio sent."""
TRAILING = (*FACTS, *MEASUREMENTS, CAPTURE_ID)
"""The id comes last, since it shows whether a row was cut short, as a number would not."""

COLUMNS = LEADING + TRAILING

NO_PREAMBLE_FORMAT = "dsss"
"""Rows of this `format` have no OFDM preamble, and stand in a file of their own."""


def stored_labels(labels: NDArray[np.object_], addresses: NDArray[np.object_]) -> NDArray:
    """Empty where the label is the address, so that editing an address in a file is enough."""
    return np.where(labels == addresses, "", labels)
