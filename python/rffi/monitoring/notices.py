"""What the verdicts had to assume, and where they cannot be trusted. Notices accuse nobody."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rffi.identification.judge import Judge
from rffi.identification.verdicts import UNDECIDED
from rffi.monitoring.messages import Notice

_NOTICED_OFFSET_PPM = 1.0
_SURE_DOUBT, _FAILED_DOUBT = 0.001, 0.3
_FRAMES_TO_CALIBRATE = 100
_UNDECIDED_FRAMES = 32
_UNDECIDED_REPEAT_S = 3600.0


class Notices:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._said = judge, set[str]()
        self._uncalibrated_frames = 0
        self._undecided: dict[int, int] = {}
        self._undecided_said_s: dict[int, float] = {}

    def take(self, frames: NDArray) -> Iterator[Notice]:
        """The frames have one estimate of the receiver's crystal."""
        if self._judge.referee.gallery.comparer.crystal is not None:
            for notice in (*self._of_frequency(frames), *self._of_calibration(frames)):
                if notice.kind not in self._said:
                    self._said.add(notice.kind)
                    yield notice
        yield from self._of_undecided(
            frames[["claim", "decision", "time_s", "label", "mac_address"]]
        )

    def _of_frequency(self, frames: NDArray) -> Iterator[Notice]:
        unknown = ["the enrolment"] * (not self._judge.referee.gallery.frequency_hz)
        unknown += ["these frames"] * (not (frames["frequency_hz"] > 0).all())
        if unknown:
            taken_hz = self._judge.referee.gallery.frequencies_taken(np.zeros(1))[0]
            text = (
                f"the frequency of {' and of '.join(unknown)} is unknown, and is taken to be "
                f"{taken_hz / 1e6:g} MHz; rffi_capture --channel, or a column frequency_hz, would "
                "tell it"
            )
            yield Notice("frequency_assumed", text)

    def _of_calibration(self, frames: NDArray) -> Iterator[Notice]:
        estimate = frames["estimate"][0]
        if abs(estimate["offset_ppm"]) > _NOTICED_OFFSET_PPM and estimate["doubt"] < _SURE_DOUBT:
            text = (
                f"the receiver's crystal is {-estimate['offset_ppm']:+.1f} ppm from where it was "
                "at enrolment; the verdicts allow for that, and follow it"
            )
            yield Notice("receiver_drift", text)
        self._uncalibrated_frames += np.count_nonzero(frames["claim"] >= 0)
        self._uncalibrated_frames *= bool(estimate["doubt"] > _FAILED_DOUBT)
        if self._uncalibrated_frames >= _FRAMES_TO_CALIBRATE:
            text = (
                "the receiver cannot be calibrated, since the enrolled radios' crystals do not "
                "agree on its offset, so the verdicts rest on their other traits; check that the "
                "frequencies of this capture and of the enrolment are stated rightly"
            )
            yield Notice("uncalibrated", text)

    def _of_undecided(self, frames: NDArray) -> Iterator[Notice]:
        claims, is_undecided = frames["claim"], frames["decision"]["verdict"] == UNDECIDED
        concerned = [*self._undecided, *claims[is_undecided & (claims >= 0)]]
        for row in np.flatnonzero(np.isin(claims, concerned)).tolist():
            claim, time_s = int(claims[row]), float(np.nan_to_num(frames["time_s"][row]))
            count = self._undecided.pop(claim, 0) + (1 if is_undecided[row] else -1)
            if count > 0:
                self._undecided[claim] = min(count, _UNDECIDED_FRAMES)
            since_s = abs(time_s - self._undecided_said_s.get(claim, np.inf))
            if count >= _UNDECIDED_FRAMES and since_s >= _UNDECIDED_REPEAT_S:
                self._undecided_said_s[claim] = time_s
                text = (
                    f"the frames of {frames['label'][row]} cannot be checked: they are flawed, too "
                    "weak, or 802.11b for a model of preambles; another radio could be sending them"
                )
                yield Notice("undecided_frames", text, frames["mac_address"][row])
