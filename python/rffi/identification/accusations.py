"""The sequential test, which turns frames under an enrolled address into an accusation.

Suspects are set aside, parted by sender, and judged again together. Adding up their single odds
would not do, since the frames of one occasion repeat its errors. The owner's frames are witnesses.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rffi.features.spot import SPOT_TRAITS, spot_readings
from rffi.features.traits import Part, empty_readings
from rffi.identification import constants as c
from rffi.identification.comparison import Comparer, Heard, Known
from rffi.identification.grouping import senders_among
from rffi.identification.judge import Judge
from rffi.identification.known import just_heard
from rffi.identification.learning import learn
from rffi.identification.profiles import sum_up
from rffi.identification.trail import Trail
from rffi.identification.verdicts import UNDECIDED

_STALE_AFTER_S = 300.0  # when frames left over from an attack no longer make a new one


@dataclass(frozen=True)
class Burden:
    """What it takes to accuse the sender of some kind of frame."""

    frames: int
    odds: float
    is_rare: bool = False
    """Owners seldom send these, so each is a suspect, and a change just then is no coincidence."""


@dataclass(frozen=True)
class Accusation:
    frames: NDArray
    """Of one sender, as they were given."""
    witnesses: NDArray
    """The owner's latest."""
    owner_frames: int
    """Since the first suspect."""
    number: int
    """Of the frame at which it was made."""
    heard: Heard
    decision: np.void
    """On the frames together."""
    log_odds: dict[str, float]
    """Against the claim, by the `enrolled` fingerprint, the owner's `crystal`, and its `place`."""


@dataclass
class _Case:
    """The suspects of one kind under one claim."""

    burden: Burden
    suspects: Trail = field(default_factory=Trail)
    level: float = 0.0
    suspect_count: int = 0
    cleared_count: int = 0
    """Of the same kind, since the first suspect."""
    owner_frames: int = 0
    owner_frames_since: int = 0
    may_retry: bool = False

    def is_due_after_suspect(self, row: int, time_s: float) -> bool:
        self.suspects.add(row)
        self.level, self.owner_frames_since = min(self.level + 1, c.WITNESSES), 0
        self.suspect_count += 1
        least = self.burden.frames
        is_due = self.suspects.is_due(
            time_s, self.suspects.count >= least and self.level > least / 2
        )
        self.may_retry |= is_due and self.burden.is_rare
        return is_due

    def is_due_after_owner(self, is_of_its_kind: bool) -> bool:
        """Once the owner is heard again, the suspects lie between its frames."""
        self.owner_frames += 1
        self.owner_frames_since += 1
        if is_of_its_kind:
            self.cleared_count += 1
            self.level -= 1 / c.OWNER_FRAMES_PER_SUSPECT
        if is_due := self.may_retry and self.owner_frames_since == 2:
            self.may_retry = False
        return is_due and self.suspects.count >= self.burden.frames


class SequentialTest:
    """Its frames are a `Judge`'s singles, each with a `kind`, a `path`, and what shows the spot.

    The kind picks a frame's burden. Frames with one `path` show the same place, as long as their
    sender stays there.
    """

    def __init__(self, judge: Judge, burdens: Mapping[int, Burden]) -> None:
        self._judge, self._burdens = judge, burdens
        self._comparer = judge.referee.gallery.comparer
        self._witnesses = defaultdict[tuple, Trail](lambda: Trail(c.WITNESSES))
        self._cases = defaultdict[tuple, dict[int, _Case]](dict)

    def hear(self, frames: NDArray, known: Known) -> Iterator[Accusation]:
        decisions = frames["decision"]
        rows = np.flatnonzero((frames["claim"] >= 0) & (decisions["verdict"] != UNDECIDED))
        radios = self._judge.referee.gallery.radio[decisions["claimed"]]  # two may share an address
        keys = frames["claim"], radios, frames["capture_id"]
        claims = list(zip(*(key[rows].tolist() for key in keys), strict=True))
        # A second crystal is worth a trial, however well the other traits fit.
        against_any = np.maximum(decisions["claim_against"], decisions["crystal_against"])
        columns = frames["kind"], np.nan_to_num(frames["time_s"]), against_any
        for row, claim, kind, time_s, against in zip(
            rows.tolist(), claims, *(column[rows].tolist() for column in columns), strict=True
        ):
            cases, burden = self._cases[claim], self._burdens[kind]
            if against > 0 or burden.is_rare:
                case = cases.get(kind) or cases.setdefault(kind, _Case(burden))
                if case.is_due_after_suspect(row, time_s):
                    yield from self._try(case, self._witnesses[claim], frames, row, known)
                continue
            self._witnesses[claim].add(row)
            for open_kind, case in list(cases.items()):
                if case.is_due_after_owner(open_kind == kind):
                    yield from self._try(case, self._witnesses[claim], frames, row, known)
                if case.level <= 0:
                    del cases[open_kind]
        for claim in set(claims):
            for trail in (
                self._witnesses[claim],
                *(k.suspects for k in self._cases[claim].values()),
            ):
                trail.copy_from(frames)

    def _try(
        self, case: _Case, owners: Trail, batch: NDArray, row: int, known: Known
    ) -> Iterator[Accusation]:
        suspects, witnesses = case.suspects.frames(batch), owners.frames(batch)
        if not case.burden.is_rare:
            # A receiver that jumps parts all later frames from all earlier ones.
            witnesses = witnesses[len(witnesses) - min(case.owner_frames, len(witnesses)) :]
        is_open, least = np.ones(len(suspects), bool), case.burden.frames
        is_stale = abs(batch["time_s"][row] - suspects["time_s"]) > _STALE_AFTER_S
        senders = [own for own in senders_among(suspects, self._comparer) if not is_stale[own[-1]]]
        for own, tried in _trials(senders, least):
            latest = suspects[tried][-c.FRAMES_POOLED :]
            heard, decision, odds = self._weigh(latest, witnesses, case, known)
            copies, odds["place"] = _from_elsewhere(latest, witnesses, case.burden)
            if max(odds.values()) >= np.log(case.burden.odds):
                is_open[own] = False
                counts = case.owner_frames, batch["number"][row]
                # A copy's frames are grouped with the owner's own, and only their spot parts them.
                accused = copies if max(odds.values()) == odds["place"] else suspects[own]
                yield Accusation(accused, witnesses, *counts, heard, decision, odds)
        case.suspects.keep_only(suspects[is_open][-c.WITNESSES :])

    def _weigh(
        self, latest: NDArray, witnesses: NDArray, case: _Case, known: Known
    ) -> tuple[Heard, np.void, dict[str, float]]:
        comparer = self._comparer
        picked = case.suspect_count / (case.suspect_count + case.cleared_count)
        heard, doubt = self._judge.pool(latest[None])
        heard = self._as_evidence(heard, picked)
        (decision,) = self._judge.referee.decide(heard, latest["claim"][:1], known, doubt)
        log_odds = {"enrolled": float(decision["claim_against"])}

        if len(witnesses) >= c.LEAST_FRAMES:
            apart_s = _apart_s(latest, witnesses)
            now = self._as_evidence(comparer.pool(latest["reading"][None]), picked)
            odds = comparer.compare(now, just_heard(witnesses["reading"][None], comparer), apart_s)
            gain = np.clip(odds.against[0] - log_odds["enrolled"], 0, np.log(c.MOST_WITNESS_ODDS))
            log_odds["enrolled"] += float(gain)
            # A radio has one crystal whatever its mode.
            log_odds["crystal"] = float(odds.by_trait[comparer.of[Part.CRYSTAL]].sum())
        return heard, decision, log_odds

    def _as_evidence(self, heard: Heard, picked: float) -> Heard:
        """Without the enrolled place. Frames that were picked as misfits share their noise."""
        share = np.minimum(heard.share - c.SELECTION_SHARE * np.log(picked), 1, dtype=np.float32)
        moves = self._comparer.of[Part.PLACE] | self._comparer.of[Part.MIXTURE]
        noise = heard.noise * share / heard.share
        return Heard(heard.mean, noise, share, heard.shown & ~moves[:, None])


def _trials(senders: list[NDArray], least: int) -> list[tuple[NDArray, NDArray]]:
    """A sender's own frames, and those on which it is tried.

    One radio that switches antennas looks like several senders. So if none has frames enough, all
    are tried together, and the one with most answers for them.
    """
    trials = [(own, own) for own in senders if len(own) >= least]
    if trials or sum(map(len, senders)) < least:
        return trials
    return [(max(senders, key=len), np.sort(np.concatenate(senders)))]


def _apart_s(frames: NDArray, witnesses: NDArray) -> float:
    return float(
        np.nan_to_num(abs(frames["time_s"][:, None] - witnesses["time_s"]).min(axis=1).mean())
    )


def _from_elsewhere(frames: NDArray, witnesses: NDArray, burden: Burden) -> tuple[NDArray, float]:
    """The latest frames from another spot than the owner's around them, and their least log-odds.

    Unless enough frames meet the burden, there are none, and the log-odds are 0.
    """
    frames, witnesses = (each[each["path"] == frames["path"][-1]] for each in (frames, witnesses))
    after = witnesses["number"].searchsorted(frames["number"])
    is_between = (after >= c.LEAST_FRAMES) & (after < len(witnesses))
    if not burden.is_rare or len(frames) < burden.frames or not is_between.any():
        return frames[:0], 0.0

    spots = spot_readings(np.concatenate([frames, witnesses]))
    comparer = _spot_comparer(spots.dtype)
    usual = just_heard(spots[None, len(frames) :], comparer)
    gaps_s = np.nan_to_num(abs(np.diff(witnesses["time_s"])))
    apart_s = gaps_s[after[is_between] - 1].max()
    odds = comparer.compare(comparer.pool(spots[:, None]), usual, apart_s).stranger

    switches_antennas = odds[len(frames) :].max() > np.log(c.GROUPING_ODDS)
    away = np.flatnonzero(odds[: len(frames)] >= np.log(burden.odds))[-burden.frames :]
    if switches_antennas or len(away) < burden.frames or not is_between[away[-1]]:
        return frames[:0], 0.0
    return frames[away], float(odds[away].min())


@cache
def _spot_comparer(reading: np.dtype) -> Comparer:
    """With the priors' sizes, since nothing of a place is enrolled."""
    nothing = empty_readings(1, reading)
    return Comparer(SPOT_TRAITS, learn(sum_up(nothing, [1], SPOT_TRAITS), SPOT_TRAITS))
