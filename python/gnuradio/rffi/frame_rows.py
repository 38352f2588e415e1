"""From the receiver's frame records to the columns of dataset rows."""

from functools import lru_cache

import numpy as np
from gnuradio.rffi.rffi_python import (
    FRAME_FLAWS,
    FRAME_FORMATS,
    FRAME_OUTCOMES,
    FRAME_TYPES,
    NETWORK_SECURITY,
    SENDER_CLUES,
    SENDER_ROLES,
    STATION_ACTS,
    frame_dtype,
)
from numpy.typing import NDArray

from gnuradio.rffi.resampling import input_indices
from rffi.dataset.columns import BAD_FCS, COLUMNS, FROM_EXCHANGE, FROM_HEADER
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.ssid import SEPARATOR, UNLISTED, ssid_text

_FIELDS = {name: field[:2] for name, field in frame_dtype.fields.items() if name != "mpdu"}
FACTS_DTYPE = np.dtype(_FIELDS)
"""A frame record without its payload."""
_NUMBER_COLUMNS = [c for c in COLUMNS if c.name in _FIELDS and c.type is not str]
EXCHANGE, CORRUPT_HEADER, UNREADABLE = map(
    SENDER_CLUES.index, ("exchange", "corrupt_header", "unreadable")
)


def _words_of_bits(names: tuple[str, ...]) -> list[str]:
    return [
        " ".join(word for bit, word in enumerate(names) if bits >> bit & 1)
        for bits in range(1 << len(names))
    ]


_WORDS = {
    "format": np.array(FRAME_FORMATS, object),
    "frame_type": np.array(FRAME_TYPES, object),
    "role": np.array(SENDER_ROLES, object),
    "acts_on_station": np.array(STATION_ACTS, object),
}
_FLAW_WORDS = np.array(_words_of_bits((*FRAME_FLAWS, BAD_FCS)), object).reshape(2, -1)
_LABEL_SOURCES = np.array([FROM_HEADER, FROM_EXCHANGE], object)
_SECURITY_WORDS = _words_of_bits(NETWORK_SECURITY)
_NETWORK = frame_dtype["networks"].base


def has_inferred_address(frames: NDArray) -> NDArray[np.bool_]:
    return (frames["clue"] == EXCHANGE) | (frames["clue"] == CORRUPT_HEADER)


def forget_corrupt_headers(frames: NDArray) -> None:
    """Makes them `UNREADABLE`, in place."""
    is_corrupt = frames["clue"] == CORRUPT_HEADER
    for name in ("frame_type", "role", "acts_on_station", "network_count"):
        frames[name][is_corrupt] = 0
    frames["clue"][is_corrupt] = UNREADABLE


def is_filtered_out(frames: NDArray) -> NDArray[np.bool_]:
    """These would be `selected`, had the receiver been given no addresses."""
    is_decoded = frames["outcome"] == FRAME_OUTCOMES.index("decoded")
    is_first = frames["mpdu_index"] == 0
    return is_decoded & is_first & frames["has_transmitter"] & ~frames["selected"]


def selected_facts(frames: NDArray, others: NDArray[np.bool_] | bool = False) -> NDArray:
    """A copy of the `selected` records and of these others, as `FACTS_DTYPE`."""
    items = frames[:, None].view(np.uint8)[frames["selected"] | others, : FACTS_DTYPE.itemsize]
    return np.frombuffer(items, FACTS_DTYPE)


def row_columns(frames: NDArray, input_rate_hz: float = SAMPLE_RATE_HZ) -> dict[str, NDArray]:
    """`preamble`, and each declared column that the records fill, named as in `Dataset.table`.

    Text is in arrays of objects, and numbers may be views of `frames`.
    """
    columns = {column.name: frames[column.name] for column in _NUMBER_COLUMNS}
    columns |= {name: words[frames[name]] for name, words in _WORDS.items()}
    columns["ssid"], columns["security"] = _network_cells(frames)
    has_address = frames["has_transmitter"] | has_inferred_address(frames)
    addresses = address_texts(frames["transmitter_address"], has_address)
    return columns | {
        "flaws": _FLAW_WORDS[(frames["clue"] == CORRUPT_HEADER).astype(int), frames["flaws"]],
        "label_source": _LABEL_SOURCES[(frames["clue"] == EXCHANGE).astype(int)],
        "mac_address": addresses,
        "label": addresses,
        "sample_index": input_indices(frames["sample_index"], input_rate_hz),
        "frequency_hz": np.where(frames["frequency_hz"] > 0, frames["frequency_hz"], np.nan),
        "preamble": frames["preamble"],
    }


def frame_ids(frames: NDArray) -> NDArray[np.object_]:
    """The letter keeps spreadsheets from reading them as numbers."""
    digits = frames["frame_id"].astype(">u8").tobytes().hex(" ", 8)
    return np.array(f" {digits}".replace(" ", " x").split() if digits else [], object)


def transmitter_addresses(frames: NDArray) -> NDArray[np.object_]:
    """Each frame's transmitter, or "" where it names none."""
    return address_texts(frames["transmitter_address"], frames["has_transmitter"])


def address_texts(values: NDArray[np.uint64], is_known: NDArray[np.bool_]) -> NDArray[np.object_]:
    distinct, codes = np.unique(values, return_inverse=True)
    # `format_address` of each would take five times as long.
    text = distinct.astype(">u8")[:, None].view(np.uint8)[:, 2:].tobytes().hex(":")
    addresses = np.array([text[at : at + 17] for at in range(0, len(text), 18)], object)[codes]
    addresses[~is_known] = ""
    return addresses


def _network_cells(frames: NDArray) -> NDArray[np.object_]:
    """The columns `ssid` and `security`."""
    cells = np.full((len(frames), 2), "", object)
    if len(rows := np.flatnonzero(frames["network_count"])):
        lists = frames["networks"].view(f"V{_NETWORK.itemsize}")[rows]
        counts, has_more = (
            frames[n][rows].tolist() for n in ("network_count", "has_more_networks")
        )
        listed = (networks[:count].tobytes() for networks, count in zip(lists, counts, strict=True))
        cells[rows] = list(map(_network_texts, listed, has_more))
    return cells.T


@lru_cache(maxsize=4096)
def _network_texts(listed: bytes, has_more: bool) -> tuple[str, str]:
    networks = np.frombuffer(listed, _NETWORK).tolist()
    ssids = [ssid_text(ssid[:size].tobytes()) for _, size, ssid in networks] + [""] * has_more
    words = [_SECURITY_WORDS[bits] for bits, _, _ in networks] + [UNLISTED] * has_more
    return SEPARATOR.join(ssids), SEPARATOR.join(words)
