"""From readings and the addresses that they claim to verdicts."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.features.traits import CRYSTAL
from rffi.identification.gallery import SHORTLIST, Doubt, Gallery, nearest
from rffi.identification.profiles import as_readings

VERDICTS = ("match", "mismatch", "unknown", "undecided")
MATCH, MISMATCH, UNKNOWN, UNDECIDED = range(len(VERDICTS))

DECISION = np.dtype(
    [
        ("verdict", np.int8),
        ("best", np.intp),  # the profile that fits best, whatever is claimed
        ("claimed", np.intp),  # the claimed radio's that does; -1 if that is not enrolled
        # Logarithms of the odds that some other radio sent the frames.
        ("against_best", np.float32),
        ("against_claim", np.float32),
        ("crystal_against_claim", np.float32),  # the crystal's share of that
    ]
)

# To name a radio takes these odds against a stranger, for each enrolled radio and each frame.
_NAMING_ODDS, _MOST_NAMING_FRAMES = 5.0, 32
_MOST_RIVAL_ODDS = 100.0
_TWIN_ODDS = 10_000.0  # two profiles of one radio differ by up to this, through their noise alone
_LEAST_TELLING_POWER = 0.7
_PROFILES_PER_CLAIM, _PROFILES_COMPARED = 256, 4


class Referee:
    """A claim is a device's label or an address; an address that several share claims them all."""

    def __init__(self, gallery: Gallery, refusing_odds: float) -> None:
        self.gallery = gallery
        self._refusing_log_odds = np.log(refusing_odds)
        owned = defaultdict(list)
        profiles = gallery.profiles
        for profile in np.argsort(-profiles["frame_count"], kind="stable").tolist():
            for claim in {profiles["label"][profile], *profiles["address"][profile].split()}:
                owned[claim].append(profile)
        width = min(max(map(len, owned.values())), _PROFILES_PER_CLAIM)
        self._claims = pd.Index(list(owned), object)
        self._owned = np.array([np.resize(own, width) for own in owned.values()])

    def claims_of(self, labels: ArrayLike) -> NDArray[np.intp]:
        """For `decide`; -1 where nothing of the name is enrolled."""
        return self._claims.get_indexer(pd.Index(labels, object))

    def decide(self, readings: NDArray, claims: NDArray[np.intp], doubt: Doubt) -> NDArray:
        """A `DECISION` for each reading."""
        decisions = np.empty(len(readings), DECISION)
        for rows in self.gallery.batches(len(readings), SHORTLIST + _PROFILES_COMPARED):
            self._weigh(readings[rows], claims[rows], doubt.of(rows), decisions[rows])
        frames = 1 / readings["jitter_share"].max(axis=1).clip(min=1 / _MOST_NAMING_FRAMES)
        is_named = self.names(decisions, frames)
        is_rival = self._radios(decisions["best"]) != self._radios(decisions["claimed"])
        decisions["verdict"] = np.select(
            [
                self.gallery.telling_power(readings) < _LEAST_TELLING_POWER,
                decisions["against_claim"] <= self._refusing_log_odds,
                is_named & is_rival,
            ],
            [UNDECIDED, MATCH, MISMATCH],
            UNKNOWN,
        )
        return decisions

    def names(self, decisions: NDArray, frames: ArrayLike) -> NDArray[np.bool_]:
        """Whether the evidence of so many frames is good enough to name the best match."""
        return decisions["against_best"] < -np.log(_NAMING_ODDS * len(self.gallery.labels) * frames)

    @cached_property
    def twins(self) -> NDArray[np.intp]:
        """The pairs of radios, (pairs, 2) and each way round, that cannot be told apart."""
        gallery, pairs = self.gallery, []
        readings = as_readings(gallery.profiles, gallery.traits)
        for rows in gallery.batches(len(gallery), SHORTLIST):
            own = np.arange(len(gallery))[rows, None]
            others = nearest(gallery.rough_distances(readings[rows], Doubt()), SHORTLIST)
            fits = gallery.compare(readings[rows], np.hstack([own, others]), Doubt()).likelihood
            row, column = np.nonzero(fits[:, 1:] > fits[:, :1] - np.log(_TWIN_ODDS))
            pairs.append(gallery.radio[np.column_stack([own[row, 0], others[row, column]])])
        found = np.concatenate(pairs)
        found = found[found[:, 0] != found[:, 1]]
        return np.unique(np.concatenate([found, found[:, ::-1]]), axis=0)

    def _radios(self, profiles: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.where(profiles < 0, -1, self.gallery.radio[profiles])

    def _weigh(self, readings: NDArray, claims: NDArray, doubt: Doubt, out: NDArray) -> None:
        gallery, rows = self.gallery, np.arange(len(readings))
        distances = gallery.rough_distances(readings, doubt)
        owned = self._owned[claims]
        closest = nearest(np.take_along_axis(distances, owned, axis=1), _PROFILES_COMPARED)
        owned, shortlist = np.take_along_axis(owned, closest, 1), nearest(distances, SHORTLIST)
        profiles, first_owned = np.hstack([shortlist, owned]), shortlist.shape[1]
        compared = gallery.compare(readings, profiles, doubt)
        likelihood, against = compared.likelihood, compared.against

        best = likelihood[:, :first_owned].argmax(axis=1)
        # Any of a radio's profiles may vouch for it, but not by showing less than another does.
        unshown = np.isinf(gallery.profiles["mean_noise"][owned])
        unshown = (unshown & np.isfinite(readings["noise"])[:, None]).sum(axis=2)
        claimed = first_owned + (against[:, first_owned:] + 1e3 * unshown).argmin(axis=1)
        out["best"], out["against_best"] = profiles[rows, best], against[rows, best]
        out["claimed"] = np.where(claims < 0, -1, profiles[rows, claimed])

        # Another enrolled radio that fits far better speaks against the claim too, within bounds.
        lead = np.minimum(likelihood[rows, best] - likelihood[rows, claimed], -against[rows, best])
        rivalry = (lead - np.log(len(gallery.labels))).clip(0, np.log(_MOST_RIVAL_ODDS))
        pair = self._radios(np.column_stack([out["best"], out["claimed"]]))
        keys = len(gallery.labels), 1
        rivalry *= (pair[:, 0] != pair[:, 1]) & ~np.isin(pair @ keys, self.twins @ keys)
        out["against_claim"] = np.where(claims < 0, np.nan, against[rows, claimed] + rivalry)
        by_crystal = compared.against_by_part.get(CRYSTAL.name, 0 * against)
        out["crystal_against_claim"] = by_crystal[rows, claimed]
