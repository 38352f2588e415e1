"""The mark in every simulated frame, which outlasts renaming, converting and piping a recording."""

import numpy as np
from numpy.typing import NDArray

MARK = 0xB51D
"""A reserved value of the Duration/ID field (IEEE 802.11-2020, 9.2.4.2), which no radio sends."""


def is_marked(mpdus: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each row of at least the first four bytes of an MPDU, whether the simulator made it."""
    return (mpdus[..., 2] == MARK & 0xFF) & (mpdus[..., 3] == MARK >> 8)
