"""The record of a frame that is watched: a judge's, with what the policy asks of it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.columns import DSSS_GAINS, NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset
from rffi.preamble import WINDOW_SAMPLES
from rffi.ssid import ANNOUNCEMENTS

ORDINARY, ANNOUNCING, ACTING = KINDS = range(3)
"""Each kind of frame is counted apart, so that a busy owner's traffic hides no attack."""

_DISCONNECTING = ("deauthentication", "disassociation")
_TEXTS = ("frame_type", "ssid", "security", "receiver", "label_source")
_PACKET = "packet"  # the MPDU, where evidence is kept
_NUMBERS = ("snr_db", "level_dbfs", *DSSS_GAINS)
_OWN_PATHS = pd.Index(["legacy", NO_PREAMBLE_FORMAT])


def kinds_of(rows: Mapping[str, NDArray] | pd.DataFrame) -> NDArray[np.intp]:
    """Rows from before the column `acts_on_station` have only their type to go by."""
    types = pd.Index(rows["frame_type"], object)
    acts = types.isin(_DISCONNECTING) | (np.asarray(rows.get("acts_on_station", ""), object) != "")
    return np.select([acts, types.isin(ANNOUNCEMENTS)], [ACTING, ANNOUNCING], ORDINARY)


def columns_of(dataset: Dataset) -> dict[str, NDArray]:
    """A dataset's rows as they come from a receiver."""
    table = dataset.table.filter([*_TEXTS, *_NUMBERS, "acts_on_station"])
    preambles = (
        {"preamble": dataset.preambles} if dataset.preambles.shape[1] == WINDOW_SAMPLES else {}
    )
    return {name: values.to_numpy() for name, values in table.items()} | preambles


def watched_frames(singles: NDArray, rows: Mapping[str, NDArray]) -> NDArray:
    """What `rows` lack is empty, or NaN."""
    own = {name: values[singles["position"]] for name, values in rows.items()}
    fields = [
        *((name, singles.dtype[name]) for name in singles.dtype.names or ()),
        *((name, object) for name in _TEXTS),
        *((name, float) for name in _NUMBERS),
        ("kind", np.int8),
        (_PACKET, object),
        ("path", float),
        ("preamble", np.complex64, WINDOW_SAMPLES),
    ]
    frames = np.zeros(len(singles), fields)
    frames[list(singles.dtype.names or ())] = singles
    for name in _TEXTS:
        frames[name] = own.get(name, "")
    frames[_PACKET] = own.get(_PACKET, b"")
    for name in (*_NUMBERS, "preamble"):
        frames[name] = own.get(name, np.nan)
    is_unstated = np.isnan(frames["level_dbfs"])
    power = np.mean(abs(frames["preamble"][is_unstated]) ** 2, axis=1)
    frames["level_dbfs"][is_unstated] = 10 * np.log10(np.where(power > 0, power, np.nan))
    frames["kind"] = kinds_of(own)
    # Later formats may leave by other antennas than legacy frames do, and 802.11b has other pulses.
    formats = _OWN_PATHS.get_indexer(singles["format"])
    frames["path"] = np.nan_to_num(singles["frequency_hz"]) + formats
    return frames
