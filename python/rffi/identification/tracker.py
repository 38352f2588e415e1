"""Follows what the receiver's crystal adds to all radios, and each radio's own slow drift.

Claims are no evidence here, so spoofing cannot drag it. An address's latest frames are a witness.
It is matched with the enrolled radios by its other traits, and votes for the offsets that would put
each one's crystal right. Witnesses with one crystal may be one radio, so they share one vote.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from rffi.features.traits import Floats, Part
from rffi.identification import constants as c
from rffi.identification.comparison import Heard
from rffi.identification.gallery import Gallery, nearest
from rffi.identification.groups import latest, side_by_side
from rffi.identification.learning import log_t

ESTIMATE = np.dtype([("offset_ppm", float), ("variance", float), ("doubt", float)])
"""`doubt` is the chance that the offset is wrong altogether."""

_PRIOR_DOUBT = 1 - c.RECEIVER_AS_LAST - c.RECEIVER_AS_ENROLLED
_STEP_PPM, _REACH_PPM = 0.1, 1.0
_OFFSETS_PPM = np.arange(-640, 641) * _STEP_PPM
_MOST_WITNESSES, _CANDIDATES, _MOST_FRAMES_BETWEEN_UPDATES = 128, 24, 2048


class Tracker:
    """It updates after set numbers of frames or seconds, so that batches make no difference."""

    def __init__(self, gallery: Gallery) -> None:
        self.known = gallery.known
        """The gallery's, with each radio's crystal where it has drifted to."""
        self.estimate = np.array((0, 0, _PRIOR_DOUBT), ESTIMATE)
        self.keeps_time = True
        self.witness_count = self.frames_seen = 0
        self._gallery, self._crystal = gallery, gallery.comparer.crystal
        self._recent: list[NDArray] = []
        self._update_at, self._updated_s, self._sure_ppm = 2, np.nan, 0.0
        self._drift_ppm = np.zeros(len(gallery.labels))

    def learnt(self) -> tuple[float, Floats]:
        """The receiver's last sure offset, and each radio's drift, in ppm."""
        return float(self._sure_ppm), self._drift_ppm.copy()

    def resume(self, offset_ppm: float, drifts_ppm: Floats) -> None:
        """From what another has `learnt`. The offset is only a prior: receivers get replaced."""
        self.estimate["offset_ppm"] = self._sure_ppm = offset_ppm
        self._drift_ppm = drifts_ppm.copy()
        self._place_radios()

    def frames_until_update(self, times_s: Floats) -> int:
        """How many of the next frames the present estimate serves, which is at least one."""
        if self._crystal is None:
            return len(times_s)
        times_s = times_s[: self._update_at - self.frames_seen]
        late = np.flatnonzero(abs(times_s - self._updated_s) > c.WITNESS_S / c.WITNESS_FRAMES)
        return late[0] + 1 if len(late) else len(times_s)

    def hear(self, frames: NDArray) -> None:
        """Up to `frames_until_update` frames, each with its `label`, `time_s` and `reading`."""
        if self._crystal is None:
            return
        self.frames_seen += len(frames)
        self._recent.append(frames)
        now_s = frames["time_s"][-1] if self.keeps_time else np.nan
        passed_s = abs(now_s - self._updated_s)
        if self.frames_seen < self._update_at and not passed_s > c.WITNESS_S / c.WITNESS_FRAMES:
            return
        interval = min(2 + self.frames_seen // 8, _MOST_FRAMES_BETWEEN_UPDATES)
        self._update_at, self._updated_s = self.frames_seen + interval, now_s
        self._update(self._witnesses(now_s), min(np.nan_to_num(passed_s), c.WITNESS_S))

    def _witnesses(self, now_s: float) -> Heard:
        frames, comparer = np.concatenate(self._recent), self._gallery.comparer
        shows_crystal = np.isfinite(frames["reading"]["noise"][:, comparer.of[Part.CRYSTAL]])
        frames = frames[shows_crystal[:, 0] & ~(abs(frames["time_s"] - now_s) > c.WITNESS_S)]
        frames = frames[latest(frames["label"], c.WITNESS_FRAMES)]
        witness = pd.factorize(frames["label"][::-1])[0][::-1]
        frames, witness = frames[witness < _MOST_WITNESSES], witness[witness < _MOST_WITNESSES]
        self._recent, self.witness_count = [frames], witness.max(initial=-1) + 1
        return comparer.pool(side_by_side(frames["reading"], witness, c.WITNESS_FRAMES))

    def _update(self, heard: Heard, passed_s: float) -> None:
        gallery, axis = self._gallery, self._crystal
        if not self.witness_count:
            return
        profiles, chances = self._candidates(heard)
        offsets_ppm = heard.mean[axis, :, None] - gallery.known.mean[axis, profiles]
        blur_ppm = float(np.median(gallery.usual_variance(heard)[axis]) ** 0.5)
        alike = np.unique(heard.mean[axis] // blur_ppm, return_inverse=True, return_counts=True)
        log_votes = 1 / alike[2][alike[1]] @ self._log_votes(offsets_ppm, chances, blur_ppm)

        last, enrolled = (_bell(_OFFSETS_PPM - at, blur_ppm / 2) for at in (self._sure_ppm, 0))
        elsewhere = np.exp(
            log_t(_OFFSETS_PPM[:, None] ** 2, np.r_[c.RECEIVER_PPM**2], c.OTHER_FREEDOM)
        )
        weights = c.RECEIVER_AS_LAST, c.RECEIVER_AS_ENROLLED, c.RECEIVER_ELSEWHERE
        prior = np.dot(weights, [each / each.sum() for each in (last, enrolled, elsewhere)])
        posterior = softmax(np.r_[log_votes + np.log(prior), np.log(1 - sum(weights))])[:-1]
        near = abs(_OFFSETS_PPM - _OFFSETS_PPM[posterior.argmax()]) <= _REACH_PPM
        mass = posterior[near] + 1e-300
        offset_ppm = np.average(_OFFSETS_PPM[near], weights=mass)
        variance = np.average((_OFFSETS_PPM[near] - offset_ppm) ** 2, weights=mass)
        # A lone witness may be taken for another radio, and would then only confirm itself.
        least_doubt = _PRIOR_DOUBT if len(alike[0]) < c.LEAST_FRAMES else 0
        self.estimate = np.array((offset_ppm, variance, max(1 - mass.sum(), least_doubt)), ESTIMATE)

        if self.estimate["doubt"] < 1 - c.RECEIVER_AS_LAST:
            if len(alike[0]) >= c.LEAST_FRAMES:
                self._sure_ppm = offset_ppm
            self._follow_radios(profiles, chances, offsets_ppm - offset_ppm, blur_ppm, passed_s)

    def _candidates(self, heard: Heard) -> tuple[NDArray, Floats]:
        """(witnesses, candidates): profiles, and the chance of each by all but the crystal."""
        gallery, comparer = self._gallery, self._gallery.comparer
        noise = heard.noise.copy()
        noise[self._crystal] = 1e12
        blind = heard._replace(noise=noise, shown=heard.shown & ~comparer.of[Part.CRYSTAL][:, None])
        profiles = nearest(gallery.rough_distances(blind), _CANDIDATES)
        odds = comparer.compare(
            blind.at(np.arange(len(profiles))[:, None]), self.known.at(profiles)
        )
        stranger = (odds.likelihood + odds.stranger).max(axis=1) + np.log(c.FALSE_WITNESS_CHANCE)
        chances = softmax(np.c_[odds.likelihood - np.log(len(gallery)), stranger], axis=1)[:, :-1]
        return profiles, chances * (1 - c.FALSE_WITNESS_CHANCE)

    def _log_votes(self, offsets_ppm: Floats, chances: Floats, blur_ppm: float) -> Floats:
        """(witnesses, offsets): how much likelier than chance each offset makes each crystal."""
        steps = np.rint((offsets_ppm - _OFFSETS_PPM[0]) / _STEP_PPM).clip(-1, len(_OFFSETS_PPM))
        votes = np.zeros((len(steps), len(_OFFSETS_PPM) + 1))  # the last takes those out of reach
        np.add.at(votes, (np.arange(len(steps))[:, None], steps.astype(int)), chances)
        votes = gaussian_filter1d(votes[:, :-1], min(blur_ppm, 3) / _STEP_PPM, mode="constant")
        by_chance = _STEP_PPM / np.sqrt(
            2 * np.pi * self._gallery.comparer.sizes.makes[self._crystal]
        )
        return np.log(1 - chances.sum(axis=1, keepdims=True) + votes / by_chance)

    def _follow_radios(
        self, profiles: NDArray, chances: Floats, off_ppm: Floats, blur_ppm: float, passed_s: float
    ) -> None:
        """A radio moves towards a witness that is likely it, and that has not jumped."""
        radios = self._gallery.radio[profiles]
        steps_ppm = off_ppm - self._drift_ppm[radios]
        fits = chances * (abs(steps_ppm) < c.STRAY_DEVIATIONS * blur_ppm)
        weight = np.bincount(radios.ravel(), fits.ravel(), len(self._drift_ppm))
        wanted_ppm = np.bincount(radios.ravel(), (fits * steps_ppm).ravel(), len(weight))
        most_ppm = c.FASTEST_DRIFT_PPM_PER_S * passed_s
        self._drift_ppm += (wanted_ppm / weight.clip(0.5) * (weight > 0.5)).clip(
            -most_ppm, most_ppm
        )
        self._place_radios()

    def _place_radios(self) -> None:
        """Each stays welcome at its enrolled value, so that an impostor cannot shut it out."""
        gallery, axis = self._gallery, self._crystal
        mean, wander = gallery.known.mean.copy(), gallery.known.wander.copy()
        mean[axis] += self._drift_ppm[gallery.radio]
        wander[axis] += (self._drift_ppm[gallery.radio] / c.STRAY_DEVIATIONS) ** 2
        self.known = gallery.known._replace(mean=mean, wander=wander)


def _bell(deviations: Floats, scale: float) -> Floats:
    return np.exp(-((deviations / scale) ** 2) / 2)
