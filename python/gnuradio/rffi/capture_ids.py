"""Telling captures apart, and knowing a recording again when it is replayed."""

import hashlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.tally import DECODED
from rffi.dataset.columns import CAPTURE_ID_LENGTH, SIMULATED
from rffi.simulation_mark import is_marked


class CaptureIds:
    """One for each frequency: a digest of the input, and of the first frame decoded on it."""

    def __init__(self) -> None:
        self.by_frequency: dict[float, str] = {}
        self.input_digest: Callable[[], bytes] = bytes
        """A stream has none when its first row is due. The noise in that frame has to do."""

    def notice(self, frames: NDArray, others: NDArray[np.bool_] | bool = False) -> None:
        """`others` count as decoded."""
        decoded = np.flatnonzero((frames["outcome"] == DECODED) | others)
        frequencies = frames["frequency_hz"][decoded].tolist()
        for frequency_hz in sorted(set(frequencies) - self.by_frequency.keys()):
            first = decoded[frequencies.index(frequency_hz)]
            self.by_frequency[frequency_hz] = self._new_id(frames[first])

    def of(self, frames: NDArray) -> NDArray[np.object_]:
        """Empty on a frequency where nothing has been noticed yet."""
        frequencies, codes = np.unique(frames["frequency_hz"], return_inverse=True)
        ids = [self.by_frequency.get(hz, "") for hz in frequencies.tolist()]
        return np.array(ids, object)[codes]

    def _new_id(self, frame: np.void) -> str:
        digest = hashlib.sha256(b"%d %d" % (frame["sample_index"], frame["frame_id"]))
        digest.update(self.input_digest())
        prefix = SIMULATED if frame["mpdu_bytes"] and is_marked(frame["mpdu"][None])[0] else ""
        while True:
            # The letter keeps spreadsheets from reading it as a number.
            capture_id = prefix + f"c{digest.hexdigest()}"[:CAPTURE_ID_LENGTH]
            if capture_id not in self.by_frequency.values():
                return capture_id
            digest.update(frame["frequency_hz"].tobytes())  # one frame, on two channels at once
