"""Runs of frames that may be an attack, but are spoilt so that nobody can tell."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import has_bad_fcs
from rffi.identification.trail import Trail
from rffi.identification.verdicts import UNDECIDED
from rffi.monitoring.describing import what_was_heard
from rffi.monitoring.frames import ACTING, ANNOUNCING, ORDINARY
from rffi.monitoring.messages import UNVERIFIABLE, Alert
from rffi.monitoring.policy import Offence, Policy
from rffi.ssid import UNLISTED, ssid_text

_FRAMES_OF_A_RUN = {ORDINARY: 32, ANNOUNCING: 16, ACTING: 5}
_RUN_ENDS_AFTER_S = {ORDINARY: 60.0, ANNOUNCING: 60.0, ACTING: np.inf}
_CHECKED_WEIGHT = 0.5  # that a checked frame takes off; collisions spoil far fewer than 1 in 3
_STRANGERS_RUNS = 256  # over which the addresses that bit errors make up are spread thin
_LEAST_SNR_DB = 10.0  # below which a frame fails for being far away
_RECENT_FRAMES, _LEAST_OTHERS = 64, 8


@dataclass
class _Run:
    frames: Trail = field(default_factory=lambda: Trail(max(_FRAMES_OF_A_RUN.values())))
    length: float = 0.0
    last_s: float = 0.0


class Unverifiable:
    """Each kind of frame has its own run, so that an owner's traffic hides nothing."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._runs: dict[tuple[int, int], _Run] = {}
        self._recent = np.empty((0, 2), np.intp)
        self._floor_dbfs = np.nan

    def take(self, frames: NDArray) -> Iterator[Alert]:
        claims, is_undecided = frames["claim"], frames["decision"]["verdict"] == UNDECIDED
        is_checked = ~is_undecided & (claims >= 0)
        is_spoilt = is_undecided & (frames["flaws"] != "") & ~self._is_far(frames, is_checked)
        recent = np.concatenate([self._recent, np.c_[claims, is_spoilt]])
        first_row, self._recent = len(self._recent), recent[-_RECENT_FRAMES:]
        # Networks past the receiver's limit might be ours, whoever announces them.
        hides_networks = np.array([cell.endswith(UNLISTED) for cell in frames["security"]], bool)
        counts = (is_spoilt & (claims >= 0)) | (hides_networks & (claims < 0))
        senders = claims.copy()
        for row in np.flatnonzero(is_spoilt & (claims < 0) & has_bad_fcs(frames["flaws"])):
            if self._offences(frames[row]):
                digest = zlib.crc32(frames["mac_address"][row].encode())
                counts[row], senders[row] = True, -2 - digest % _STRANGERS_RUNS

        concerned = [*(sender for sender, _ in self._runs), *senders[counts]]
        rows = np.flatnonzero(np.isin(senders, concerned) & (counts | is_checked))
        columns = senders, frames["kind"], counts, np.nan_to_num(frames["time_s"])
        for row, sender, kind, does_count, time_s in zip(
            rows.tolist(), *(column[rows].tolist() for column in columns), strict=True
        ):
            run = self._runs.pop((sender, kind), None)
            if not run or abs(time_s - run.last_s) > _RUN_ENDS_AFTER_S[kind]:
                if not does_count:
                    continue
                run = _Run()
            run.length += 1 if does_count else -_CHECKED_WEIGHT
            run.length = min(run.length, 2 * _FRAMES_OF_A_RUN[kind])
            if run.length > 0:
                self._runs[sender, kind] = run
            if does_count:
                run.frames.add(row)
                run.last_s, before = time_s, recent[: first_row + row][-_RECENT_FRAMES:]
                if run.frames.is_due(time_s, run.length >= _FRAMES_OF_A_RUN[kind]) and (
                    kind == ACTING or not _spoils_everyone(before, claims[row])
                ):
                    yield self._alert(run.frames.frames(frames), frames[row])
        for run in self._runs.values():
            run.frames.copy_from(frames)

    def _is_far(self, frames: NDArray, is_checked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Also by the noise of the last checked frame, since an attacker can bring its own."""
        levels_dbfs, snr_db = frames["level_dbfs"], frames["snr_db"]
        floors_dbfs = np.r_[self._floor_dbfs, (levels_dbfs - snr_db)[is_checked]]
        self._floor_dbfs = floors_dbfs[-1]
        return np.fmax(snr_db, levels_dbfs - floors_dbfs[is_checked.cumsum()]) < _LEAST_SNR_DB

    def _offences(self, frame: np.void) -> tuple[Offence, ...]:
        return self._policy.offences(frame["mac_address"], frame["ssid"], frame["security"])

    def _alert(self, frames: NDArray, last: np.void) -> Alert:
        flaws = ", ".join(sorted({word for cell in frames["flaws"] for word in cell.split()}))
        reason, label, guarded, announced = f"they are flawed ({flaws})", "", b"", b""
        if last["claim"] >= 0:
            label = last["label"]
        elif offences := self._offences(last):
            guarded, announced, _ = offences[0]
            reason += f' and seem to announce "{ssid_text(announced)}"'
        if not label and last["security"].endswith(UNLISTED):
            reason = "they list too many networks"
        return Alert(
            UNVERIFIABLE,
            severity="medium",
            reason=reason,
            label=label,
            ssid=ssid_text(announced),
            guarded_ssid=ssid_text(guarded),
            number=last["number"],
            **what_was_heard(frames),
        )


def _spoils_everyone(recent: NDArray, claim: int) -> bool:
    """Then the fault is the receiver's."""
    others = recent[recent[:, 0] != claim, 1]
    return len(others) >= _LEAST_OTHERS and others.mean() > 0.5
