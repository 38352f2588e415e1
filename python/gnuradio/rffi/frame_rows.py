"""From the receiver's frame records to the columns of dataset rows."""

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FLAWS, FRAME_FORMATS, FRAME_TYPES, frame_dtype
from numpy.typing import NDArray

from gnuradio.rffi.resampling import input_indices
from rffi.address import format_address
from rffi.dataset.columns import COLUMNS
from rffi.preamble import SAMPLE_RATE_HZ

_FIELDS = {name: field[:2] for name, field in frame_dtype.fields.items() if name != "mpdu"}
FACTS_DTYPE = np.dtype(_FIELDS)
"""A frame record without its payload."""

_FLAW_WORDS = [
    " ".join(word for bit, word in enumerate(FRAME_FLAWS) if bits >> bit & 1)
    for bits in range(1 << len(FRAME_FLAWS))
]
_WORDS = {
    "format": np.array(FRAME_FORMATS, object),
    "frame_type": np.array(FRAME_TYPES, object),
    "flaws": np.array(_FLAW_WORDS, object),
}


def selected_facts(frames: NDArray) -> NDArray:
    """A copy of the records that become rows, as `FACTS_DTYPE`."""
    items = frames[:, None].view(np.uint8)[frames["selected"], : FACTS_DTYPE.itemsize]
    return np.frombuffer(items, FACTS_DTYPE)


def row_columns(frames: NDArray, input_rate_hz: float = SAMPLE_RATE_HZ) -> dict[str, NDArray]:
    """`preamble`, and each declared column that the records fill, named as in `Dataset.table`.

    Text is in arrays of objects, and numbers may be views of `frames`.
    """
    columns = {column.name: frames[column.name] for column in COLUMNS if column.name in _FIELDS}
    columns |= {name: words[frames[name]] for name, words in _WORDS.items()}
    addresses = transmitter_addresses(frames)
    return columns | {
        "mac_address": addresses,
        "label": addresses,
        "sample_index": input_indices(frames["sample_index"], input_rate_hz),
        "frequency_hz": np.where(frames["frequency_hz"] > 0, frames["frequency_hz"], np.nan),
        "preamble": frames["preamble"],
    }


def transmitter_addresses(frames: NDArray) -> NDArray[np.object_]:
    """Each frame's transmitter, or "" where it names none."""
    values, codes = np.unique(frames["transmitter_address"], return_inverse=True)
    addresses = np.array(list(map(format_address, values.tolist())), object)[codes]
    addresses[~frames["has_transmitter"]] = ""
    return addresses
