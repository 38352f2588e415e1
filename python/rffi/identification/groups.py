"""Which frames make up one decision."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def group_frames(table: pd.DataFrame, frames: int) -> NDArray[np.intp]:
    """Row positions (decisions, frames) of consecutive frames of one address in one capture.

    Decisions are in the order of their last rows. Frames that fill no decision are left out.
    """
    if frames == 1:
        return np.arange(len(table))[:, None]
    captures = table.groupby(["mac_address", "capture_id"], sort=False, dropna=False, observed=True)
    capture = captures.ngroup().to_numpy()
    whole = np.bincount(capture) // frames * frames
    rows = np.flatnonzero(captures.cumcount().to_numpy() < whole[capture])
    groups = rows[np.argsort(capture[rows], kind="stable")].reshape(-1, frames)
    return groups[np.argsort(groups[:, -1])]
