"""Runs of frames that may be an attack, but are spoilt so that nobody can tell."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rffi.identification.trail import Trail
from rffi.identification.verdicts import UNDECIDED
from rffi.monitoring.describing import what_was_heard
from rffi.monitoring.messages import UNVERIFIABLE, Alert
from rffi.ssid import ANNOUNCEMENTS, UNLISTED

_ORDINARY, _ANNOUNCING, _ACTING = range(3)
_FRAMES_OF_A_RUN = (32, 16, 5)
_CHECKED_WEIGHT = (
    0.5  # a checked frame takes this off a run; collisions spoil far fewer than 1 in 3
)
_RUN_ENDS_AFTER_S = 60.0
_LEAST_SNR_DB = 10.0  # below which a frame fails for being far away
_RECENT_FRAMES, _LEAST_OTHERS = 64, 8


@dataclass
class _Run:
    frames: Trail = field(default_factory=lambda: Trail(max(_FRAMES_OF_A_RUN)))
    length: float = 0.0
    last_s: float = 0.0


class Unverifiable:
    """Each kind of frame has its own run, so that an owner's traffic hides nothing."""

    def __init__(self) -> None:
        self._runs: dict[tuple[int, int], _Run] = {}
        self._recent = np.empty((0, 2), np.intp)

    def take(self, frames: NDArray) -> Iterator[Alert]:
        claims, is_undecided = frames["claim"], frames["decision"]["verdict"] == UNDECIDED
        is_spoilt = is_undecided & (frames["flaws"] != "") & ~(frames["snr_db"] < _LEAST_SNR_DB)
        recent = np.concatenate([self._recent, np.c_[claims, is_spoilt]])
        first_row, self._recent = len(self._recent), recent[-_RECENT_FRAMES:]
        # Networks past the receiver's limit might be ours, whoever announces them.
        hides_networks = np.array([cell.endswith(UNLISTED) for cell in frames["security"]], bool)
        counts = (is_spoilt & (claims >= 0)) | (hides_networks & (claims < 0))
        kinds = np.where(
            frames["acts_on_station"], _ACTING, np.isin(frames["frame_type"], ANNOUNCEMENTS)
        )

        concerned = [*(claim for claim, _ in self._runs), *claims[counts]]
        rows = np.flatnonzero(np.isin(claims, concerned) & (counts | ~is_undecided & (claims >= 0)))
        columns = claims, kinds, counts, np.nan_to_num(frames["time_s"])
        for row, claim, kind, does_count, time_s in zip(
            rows.tolist(), *(column[rows].tolist() for column in columns), strict=True
        ):
            run = self._runs.pop((claim, kind), None)
            if not run or abs(time_s - run.last_s) > _RUN_ENDS_AFTER_S:
                if not does_count:
                    continue
                run = _Run()
            run.length += 1 if does_count else -_CHECKED_WEIGHT
            run.length = min(run.length, 2 * _FRAMES_OF_A_RUN[kind])
            if run.length > 0:
                self._runs[claim, kind] = run
            if does_count:
                run.frames.add(row)
                run.last_s, before = time_s, recent[: first_row + row][-_RECENT_FRAMES:]
                if run.frames.is_due(time_s, run.length >= _FRAMES_OF_A_RUN[kind]) and (
                    kind == _ACTING or not _spoils_everyone(before, claim)
                ):
                    yield _alert(run.frames.frames(frames), frames[row])
        for run in self._runs.values():
            run.frames.copy_from(frames)


def _spoils_everyone(recent: NDArray, claim: int) -> bool:
    """Then the fault is the receiver's."""
    others = recent[recent[:, 0] != claim, 1]
    return len(others) >= _LEAST_OTHERS and others.mean() > 0.5


def _alert(frames: NDArray, last: np.void) -> Alert:
    flaws = ", ".join(sorted({word for cell in frames["flaws"] for word in cell.split()}))
    is_enrolled = last["claim"] >= 0
    return Alert(
        UNVERIFIABLE,
        severity="medium",
        reason=f"they are flawed ({flaws})" if is_enrolled else "they list too many networks",
        label=last["label"] if is_enrolled else "",
        number=last["number"],
        **what_was_heard(frames),
    )
