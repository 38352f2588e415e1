"""Each enrolled radio's crystal as it was just heard, which needs no enrolment or calibration.

One radio cannot have two crystals at once. That is far better evidence against a claim than a
crystal that is off its enrolled value, which a receiver or a warm day may explain.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.identification.crystals import are_two_crystals
from rffi.identification.gallery import Gallery

DISRUPTIVE_FRAME_TYPES = ("deauthentication", "disassociation")

_FRAMES_KEPT = 6
_APART_PPM, _APART_DEVIATIONS = 0.3, 3.0
_TWO_CRYSTALS_LOG_ODDS = np.log(10_000)
_FASTEST_DRIFT_PPM_PER_S = 0.02


class LiveCrystals:
    """Frames are a `Judge`'s records."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._heard = np.full((len(gallery.labels), _FRAMES_KEPT, 3), np.inf)
        self._counts = np.zeros(len(gallery.labels), np.int64)

    def hear(self, frames: NDArray) -> None:
        """Keeps the latest of those that fit their claim."""
        rows = np.flatnonzero(_are_owners(frames))
        if self._gallery.crystal is None or not len(rows):
            return
        radios = self._gallery.radio[frames["decision"]["claimed"][rows]]
        turns = self._counts[radios] + pd.Series(radios).groupby(radios).cumcount().to_numpy()
        self._heard[radios, turns % _FRAMES_KEPT] = self._crystals(frames)[rows]
        np.add.at(self._counts, radios, 1)

    def are_apart(self, frames: NDArray, profiles: NDArray) -> NDArray[np.bool_]:
        """Which frames are off the crystal of their profile's radio, as that was last heard.

        An owner's frame among them counts as heard for those behind it.
        """
        gallery = self._gallery
        if gallery.crystal is None:
            return np.zeros(len(frames), bool)
        radios, own = gallery.radio[profiles], self._crystals(frames)
        marks = pd.Series(np.where(_are_owners(frames), np.arange(len(frames)), -1))
        before = marks.groupby(radios).cummax().to_numpy()
        last = self._heard[radios, (self._counts[radios] - 1) % _FRAMES_KEPT]
        last = np.where(before[:, None] < 0, last, own[before])
        drift_ppm = _FASTEST_DRIFT_PPM_PER_S * (own[:, 2] - last[:, 2])
        variance = own[:, 1] + last[:, 1] + 2 * gallery.crystal_jitter_ppm[profiles] ** 2
        variance += drift_ppm**2
        return (own[:, 0] - last[:, 0]) ** 2 > _APART_PPM**2 + _APART_DEVIATIONS**2 * variance

    def against_claim(
        self, suspects: NDArray, decision: NDArray, owner_frames: int = _FRAMES_KEPT
    ) -> float:
        """The log-odds of the `decision` on these frames, raised if its owner's latest differ."""
        gallery, against = self._gallery, float(decision["against_claim"])
        radio = gallery.radio[decision["claimed"]]
        count = min(owner_frames, self._counts[radio], _FRAMES_KEPT)
        if not count:
            return against
        latest = (self._counts[radio] - 1 - np.arange(count)) % _FRAMES_KEPT
        sides = self._crystals(suspects), self._heard[radio, latest]
        drift_ppm = _FASTEST_DRIFT_PPM_PER_S * np.ptp([np.median(side[:, 2]) for side in sides])
        jitter_ppm = np.hypot(gallery.crystal_jitter_ppm[decision["claimed"]], drift_ppm)
        if are_two_crystals(*(side.T[:2] for side in sides), jitter_ppm=jitter_ppm):
            return against - decision["crystal_against_claim"] + _TWO_CRYSTALS_LOG_ODDS
        return against

    def _crystals(self, frames: NDArray) -> NDArray:
        """(frames, 3): ppm, its noise, and the time."""
        crystal, readings = self._gallery.crystal, frames["reading"]
        assert crystal is not None
        ppm = readings["values"][:, self._gallery.spans[crystal].start]
        return np.column_stack(
            [ppm, readings["noise"][:, crystal], np.nan_to_num(frames["time_s"])]
        )


def _are_owners(frames: NDArray) -> NDArray[np.bool_]:
    """The frames that are most worth forging do not vouch for others."""
    fits = (frames["claim"] >= 0) & (frames["decision"]["against_claim"] <= 0)
    return fits & ~np.isin(frames["frame_type"], DISRUPTIVE_FRAME_TYPES)
