"""From pooled readings and the addresses that they claim to verdicts."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.features.traits import Floats, Part
from rffi.identification import constants as c
from rffi.identification.comparison import Heard, Known
from rffi.identification.gallery import SHORTLIST, Gallery, nearest

VERDICTS = ("match", "mismatch", "unknown", "undecided")
MATCH, MISMATCH, UNKNOWN, UNDECIDED = range(len(VERDICTS))

DECISION = np.dtype(
    [
        ("verdict", np.int8),
        ("best", np.intp),  # the profile that fits best, whatever is claimed
        ("claimed", np.intp),  # the claimed radio's that does; -1 if that is not enrolled
        # Of the `Odds` with those two.
        ("best_stranger", np.float32),
        ("claim_stranger", np.float32),
        ("claim_against", np.float32),
        ("crystal_against", np.float32),  # the crystal's part in that
    ]
)

_PROFILES_PER_CLAIM, _PROFILES_COMPARED = 256, 4


class Referee:
    """A claim is a device's label or an address; an address that several share claims them all."""

    def __init__(self, gallery: Gallery, false_rejection: float) -> None:
        self.gallery = gallery
        # The odds against a true claim have a mean of 1, so they pass 1 / p at most a share p of
        # the time (Markov's inequality).
        self._refusing_log_odds = -np.log(false_rejection)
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

    def decide(
        self, heard: Heard, claims: NDArray[np.intp], known: Known, doubt: Floats
    ) -> NDArray:
        """A `DECISION` for each set. `known` is a tracker's, and `doubt` its estimates'."""
        gallery, decisions = self.gallery, np.empty(len(claims), DECISION)
        for rows in gallery.batches(len(claims), SHORTLIST):
            self._weigh(heard.at(rows), claims[rows], known, doubt[rows], decisions[rows])

        could_tell = np.log1p(2 * gallery.usual_spread / gallery.usual_variance(heard)) / 2
        comparer = gallery.comparer
        telling_nats = could_tell[~comparer.of[Part.CRYSTAL][comparer.trait_of]].sum(axis=0)
        frames = 1 / heard.share.max(axis=0)
        is_named = decisions["best_stranger"] < -np.log(
            c.NAMING_ODDS * len(gallery.labels) * frames
        )
        claimed = np.where(claims < 0, -1, gallery.radio[decisions["claimed"]])
        decisions["verdict"] = np.select(
            [
                telling_nats < c.LEAST_TELLING_NATS,
                decisions["claim_against"] <= self._refusing_log_odds,
                is_named & (gallery.radio[decisions["best"]] != claimed),
            ],
            [UNDECIDED, MATCH, MISMATCH],
            UNKNOWN,
        )
        return decisions

    def _weigh(
        self, heard: Heard, claims: NDArray, known: Known, doubt: Floats, out: NDArray
    ) -> None:
        sets, distances = np.arange(len(claims)), self.gallery.rough_distances(heard)
        owned = self._owned[claims]
        closest = nearest(np.take_along_axis(distances, owned, axis=1), _PROFILES_COMPARED)
        owned, shortlist = np.take_along_axis(owned, closest, 1), nearest(distances, SHORTLIST)
        profiles, first_owned = np.hstack([shortlist, owned]).T, shortlist.shape[1]
        odds = self.gallery.comparer.compare(
            heard.at(sets[None]), known.at(profiles), np.inf, doubt
        )

        best = odds.likelihood[:first_owned].argmax(axis=0)
        claimed = first_owned + odds.likelihood[first_owned:].argmax(axis=0)
        out["best"], out["best_stranger"] = profiles[best, sets], odds.stranger[best, sets]
        out["claimed"] = np.where(claims < 0, -1, profiles[claimed, sets])
        by_crystal = odds.by_trait[self.gallery.comparer.of[Part.CRYSTAL]].sum(axis=0)
        out["crystal_against"] = by_crystal[claimed, sets]
        # Someone else may also be of the best match's make, or be that very radio.
        lead, radio = (
            odds.likelihood[best, sets] - odds.likelihood[claimed, sets],
            self.gallery.radio,
        )
        like_best = lead + odds.stranger[best, sets]
        is_best = lead + np.log(c.EVEN_CHANCE / len(self.gallery.labels))
        is_best[radio[out["best"]] == radio[profiles[claimed, sets]]] = -np.inf
        stranger = np.maximum(odds.stranger[claimed, sets], like_best)
        against = np.max([odds.against[claimed, sets], like_best, is_best], axis=0)
        out["claim_stranger"], out["claim_against"] = np.where(
            claims < 0, np.nan, [stranger, against]
        )
