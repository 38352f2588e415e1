"""Telling captures apart, and knowing a recording again when it is replayed."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from gnuradio.rffi.tally import DECODED
from rffi.dataset.columns import CAPTURE_ID_LENGTH, SIMULATED
from rffi.preamble import FFT_SIZE, training_fields
from rffi.simulation_mark import is_marked

_LONG_SYMBOL = training_fields()[-FFT_SIZE:]


class CaptureIds:
    """One for each frequency: a digest of the first frame that was decoded on it.

    The digest leaves out all that rescaling or rounding a recording would change.
    """

    def __init__(self) -> None:
        self.by_frequency: dict[float, str] = {}

    def notice(self, frames: NDArray) -> None:
        decoded = np.flatnonzero(frames["outcome"] == DECODED)
        frequencies = frames["frequency_hz"][decoded].tolist()
        for frequency_hz in sorted(set(frequencies) - self.by_frequency.keys()):
            first = decoded[frequencies.index(frequency_hz)]
            self.by_frequency[frequency_hz] = self._new_id(frames[first])

    def of(self, frames: NDArray) -> NDArray[np.object_]:
        frequencies, codes = np.unique(frames["frequency_hz"], return_inverse=True)
        return np.array([self.by_frequency[hz] for hz in frequencies.tolist()], object)[codes]

    def _new_id(self, frame: np.void) -> str:
        # The carrier's phase parts recordings that were triggered on the same test frame.
        phase = np.angle(np.vdot(_LONG_SYMBOL, frame["preamble"][-FFT_SIZE:]))
        sector = int(np.nan_to_num(np.rint(phase * 4 / np.pi))) % 8
        facts = f"{frame['sample_index']} {frame['fcs']} {sector}"
        prefix = SIMULATED if is_marked(frame["mpdu"][None])[0] else ""
        while True:
            # The letter keeps spreadsheets from reading it as a number.
            capture_id = (
                prefix + f"c{hashlib.sha256(facts.encode()).hexdigest()}"[:CAPTURE_ID_LENGTH]
            )
            if capture_id not in self.by_frequency.values():
                return capture_id
            facts += f" {frame['frequency_hz']}"  # one frame, sent on two channels at once
