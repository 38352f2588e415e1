"""Which frames make up one decision."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.features.traits import empty_readings


def group_frames(table: pd.DataFrame, frames: int) -> NDArray[np.intp]:
    """Row positions (decisions, frames) of consecutive frames of one device in one capture.

    Decisions are in the order of their last rows. Frames that fill no decision are left out.
    """
    if frames == 1:
        return np.arange(len(table))[:, None]
    captures = table.groupby(["label", "capture_id"], sort=False, dropna=False, observed=True)
    capture = captures.ngroup().to_numpy()
    whole = np.bincount(capture) // frames * frames
    rows = np.flatnonzero(captures.cumcount().to_numpy() < whole[capture])
    groups = rows[np.argsort(capture[rows], kind="stable")].reshape(-1, frames)
    return groups[np.argsort(groups[:, -1])]


def streams_of(table: pd.DataFrame) -> list[NDArray[np.intp]]:
    """Each stream's rows, in the order in which to judge them.

    A stream is what one receiver heard on one channel: a capture, by `time_s` where known. The
    captures that hold a single device, such as SMoRFFI's files, take turns in one stream, since it
    takes several radios to calibrate a receiver.
    """

    def codes(*names: str) -> NDArray[np.intp]:
        return table.groupby(list(names), sort=False, dropna=False).ngroup().to_numpy()

    capture, device = (
        codes("capture_id", "frequency_hz"),
        codes("capture_id", "frequency_hz", "label"),
    )
    is_alone = np.bincount(capture[np.unique(device, return_index=True)[1]])[capture] == 1
    stream = np.where(is_alone, -1 - codes("receiver", "frequency_hz"), capture)
    time_s = table["time_s"].to_numpy(float)
    is_timed = (np.bincount(capture, np.isnan(time_s)) == 0)[capture]
    by_time = np.lexsort((np.where(is_timed, time_s, 0), device))
    turn = np.empty(len(table))
    turn[by_time] = np.arange(len(table)) - np.searchsorted(device[by_time], device[by_time])
    label = pd.factorize(table["label"], sort=True)[0]  # so that the files' order settles no tie
    order = np.lexsort((label, np.where(is_timed & ~is_alone, time_s, turn), stream))
    return np.split(order, np.flatnonzero(np.diff(stream[order])) + 1)


def side_by_side(readings: NDArray, sets: NDArray[np.intp], width: int) -> NDArray:
    """(sets, width): the last readings of sets 0, 1, 2..., filled up with empty ones."""
    table = empty_readings((sets.max(initial=-1) + 1, width), readings.dtype)
    rows = np.flatnonzero(latest(sets, width))
    rows = rows[np.argsort(sets[rows], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(sets[rows], sets[rows])
    table[sets[rows], turn] = readings[rows]
    return table


def latest(keys: NDArray, count: int) -> NDArray[np.bool_]:
    """Which rows are among their key's last `count`."""
    codes = pd.factorize(keys)[0]
    order = np.argsort(codes, kind="stable")
    is_among = np.ones(len(codes), bool)
    is_among[order[:-count]] = codes[order[:-count]] != codes[order[count:]]
    return is_among
