"""Follows the receiver's crystal: the offset that all enrolled radios have in common.

Claimed addresses are no evidence here, so spoofing cannot drag it. A frame is matched with the
enrolled radios by its other traits, and votes for the offsets that would put each one's crystal
right. Frames with the same crystal may all be one radio's, so together they are one witness.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from rffi.features.traits import Floats
from rffi.identification.gallery import SHORTLIST, Doubt, Gallery, nearest
from rffi.identification.groups import latest

ESTIMATE = np.dtype([("offset_ppm", float), ("variance", float), ("lapse_chance", float)])
SURE_LAPSE_CHANCE = 0.05

_STEP_PPM = 0.1
_OFFSETS_PPM = np.arange(-640, 641) * _STEP_PPM
_PEAK_STEPS = np.arange(-7, 8)
_WITNESS_WIDTH_PPM = 1.0
_FRAMES_PER_ADDRESS, _FRAMES_PER_WITNESS, _MOST_FRAMES = 4, 12, 300
_MEMORY_PERIODS = 3
_MOST_FRAMES_BETWEEN_UPDATES = 2048

# Before any vote, the receiver is as it last was, as it was at enrolment, or anywhere. Or else the
# crystals share no offset at all, as when a frequency was wrongly assumed.
_AS_LAST, _AS_ENROLLED, _ANYWHERE, _NO_OFFSET = 0.8, 0.08, 0.1, 0.02
_STEADY_PPM = 0.15
_ANY_OFFSET = (1 + (_OFFSETS_PPM / 7) ** 2) ** -1.5
_FALSE_WITNESS_CHANCE = 0.15
_CRYSTALS_PER_PPM = 0.08  # the density of a chance agreement


class ReceiverCrystal:
    """It updates after set numbers of frames, so its answers do not depend on the batches."""

    def __init__(self, gallery: Gallery, crystal: int) -> None:
        self.offset_ppm = 0.0
        """The last that was sure."""
        self._gallery, self._crystal = gallery, crystal
        self._column = gallery.spans[crystal].start
        self._recent: list[tuple[NDArray, NDArray, NDArray]] = []
        self._period = self._frames_seen = 0
        self._update_at = 2
        self._witnesses = np.empty(0)
        self._log_votes = np.empty((0, len(_OFFSETS_PPM)))
        self._log_prior = _log_prior(0.0)

    def follow(self, readings: NDArray, addresses: NDArray) -> NDArray:
        """An `ESTIMATE` for each of the next frames, from the frames before it."""
        estimates, start = np.empty(len(readings), ESTIMATE), 0
        while start < len(readings):
            part = slice(start, start + self._update_at - self._frames_seen)
            estimates[part] = self._estimate(self._witness_of(readings[part]))
            periods = np.full(len(readings[part]), self._period)
            self._recent.append((readings[part], addresses[part], periods))
            start, self._frames_seen = part.stop, self._frames_seen + len(periods)
            if self._frames_seen == self._update_at:
                self._update()
        return estimates

    def let_pass(self, periods: int) -> None:
        self._period += periods
        self._update()

    def _witness_of(self, readings: NDArray) -> Floats:
        return np.floor(readings["values"][:, self._column] / _WITNESS_WIDTH_PPM)

    def _update(self) -> None:
        interval = min(2 + self._frames_seen // 8, _MOST_FRAMES_BETWEEN_UPDATES)
        self._update_at = self._frames_seen + interval
        readings, addresses, periods = map(np.concatenate, zip(*self._recent, strict=True))
        is_sound = np.isfinite(readings["noise"][:, self._crystal])
        kept = np.flatnonzero(is_sound & (periods >= self._period - _MEMORY_PERIODS))
        kept = kept[latest(addresses[kept], _FRAMES_PER_ADDRESS)]
        kept = kept[latest(self._witness_of(readings[kept]), _FRAMES_PER_WITNESS)]
        kept = kept[-_MOST_FRAMES:]
        self._recent = [(readings[kept], addresses[kept], periods[kept])]

        self._witnesses, witness = np.unique(self._witness_of(readings[kept]), return_inverse=True)
        self._log_votes = self._votes(readings[kept], witness)
        if len(self._witnesses) > 2:
            (estimate,) = self._estimate(np.array([np.inf]))
            if estimate["lapse_chance"] < SURE_LAPSE_CHANCE:
                self.offset_ppm = float(estimate["offset_ppm"])
                self._log_prior = _log_prior(self.offset_ppm)

    def _votes(self, readings: NDArray, witness: NDArray[np.intp]) -> Floats:
        """(witnesses, offsets): how much likelier each offset makes each one's crystal."""
        gallery, shape = self._gallery, (len(self._witnesses), len(_OFFSETS_PPM))
        if not len(readings):
            return np.empty(shape)
        blind = readings.copy()
        blind["noise"][:, self._crystal] = np.inf
        profiles = nearest(gallery.rough_distances(blind, Doubt()), SHORTLIST)
        odds = -gallery.compare(blind, profiles, Doubt()).against - np.log(len(gallery))
        chances = softmax(np.column_stack([odds, np.zeros(len(odds))]), axis=1)[:, :-1]
        chances *= (1 - _FALSE_WITNESS_CHANCE) / np.bincount(witness)[witness, None]

        heard_ppm = readings["values"][:, self._column, None]
        offsets_ppm = heard_ppm - gallery.profiles["mean"][profiles, self._column]
        steps = np.rint((offsets_ppm - _OFFSETS_PPM[0]) / _STEP_PPM).clip(-1, shape[1]).astype(int)
        chances *= gallery.profiles["mean_noise"][profiles, self._crystal] < np.inf
        votes = np.zeros(shape)
        inside = (steps >= 0) & (steps < shape[1])
        np.add.at(votes, (witness[:, None], steps * inside), chances * inside)
        blur_ppm = np.median(gallery.crystal_variances(readings)) ** 0.5
        votes = gaussian_filter1d(votes, min(blur_ppm, 3) / _STEP_PPM, mode="constant")
        abstaining = 1 - np.bincount(witness, chances.sum(axis=1))
        return np.log(abstaining[:, None] + votes / (_STEP_PPM * _CRYSTALS_PER_PPM))

    def _estimate(self, witnesses: Floats) -> NDArray:
        """A frame's own radio has no say in its estimate, but may cast doubt on it."""
        distinct, position = np.unique(witnesses, return_inverse=True)
        heard = np.vstack(
            [abs(distinct[:, None] - self._witnesses) > 1, np.isfinite(self._witnesses)]
        )
        log_chances = heard @ self._log_votes + self._log_prior
        no_offset = np.full((len(heard), 1), np.log(_NO_OFFSET))
        chances = softmax(np.hstack([log_chances, no_offset]), axis=1)

        reach = _PEAK_STEPS[-1]
        peaks = log_chances[:-1, reach:-reach].argmax(axis=1)[:, None] + reach + _PEAK_STEPS
        within = np.take_along_axis(chances[:-1], peaks, axis=1) + 1e-300
        total = within.sum(axis=1)
        estimates = np.empty(len(distinct), ESTIMATE)
        estimates["offset_ppm"] = mean = (within * _OFFSETS_PPM[peaks]).sum(axis=1) / total
        deviations = _OFFSETS_PPM[peaks] - mean[:, None]
        estimates["variance"] = (within * deviations**2).sum(axis=1) / total
        estimates["lapse_chance"] = 1 - np.minimum(total, chances[-1][peaks].sum(axis=1)).clip(
            max=1
        )
        return estimates[position]


def calibrated(readings: NDArray, estimates: NDArray, gallery: Gallery) -> tuple[NDArray, Doubt]:
    """Each row of (decisions, frames) pooled, less the receiver's offset, and the doubt of that."""
    if gallery.crystal is None:
        return gallery.pool(readings), Doubt()
    last, readings = estimates[:, -1:], readings.copy()
    was_sure = estimates["lapse_chance"] < SURE_LAPSE_CHANCE
    offsets_ppm = np.where(was_sure, estimates["offset_ppm"], last["offset_ppm"])
    readings["values"][..., gallery.spans[gallery.crystal].start] -= offsets_ppm
    return gallery.pool(readings), Doubt(last["lapse_chance"][:, 0], last["variance"][:, 0])


def _log_prior(last_ppm: float) -> Floats:
    last, enrolled = (
        softmax(-(((_OFFSETS_PPM - at) / _STEADY_PPM) ** 2) / 2) for at in (last_ppm, 0)
    )
    anywhere = _ANY_OFFSET / _ANY_OFFSET.sum()
    return np.log(_AS_LAST * last + _AS_ENROLLED * enrolled + _ANYWHERE * anywhere)
