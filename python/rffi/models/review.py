"""What a user should know of an enrolment: who is missing, mixed up, or too like another."""

import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rffi.features.traits import Part
from rffi.identification import constants as c
from rffi.identification.comparison import Heard, Odds
from rffi.identification.enrolment import Enrolment
from rffi.identification.gallery import SHORTLIST, Gallery, nearest
from rffi.words import counted, some

_FEW_FRAMES = 8


def remarks(enrolment: Enrolment, gallery: Gallery) -> Iterator[str]:
    if gallery.comparer.of[Part.MIXTURE].all():
        yield (
            "These features describe the place too. A radio that moves will be `unknown`, so no "
            "alert rests on them; train with the default features to guard a network."
        )
    if few := enrolment.too_few_frames:
        left_out = f"{counted(len(few), 'device')}: {some(few)}"
        yield f"Not enrolled, with fewer than {c.LEAST_FRAMES} sound frames, {left_out}."
    counts = np.bincount(gallery.radio, gallery.profiles["frame_count"])
    if rough := gallery.labels[counts < _FEW_FRAMES].tolist():
        yield f"Known only roughly, from fewer than {_FEW_FRAMES} frames: {some(rough)}."
    if mixed := enrolment.two_radios:
        yield (
            f"Two radios seem to have sent at once as {some(mixed)}. Only the one with more frames "
            "is enrolled. If both are yours, as a client and its repeater are, train with "
            f"--keep-both {shlex.quote(mixed[0])}. If not, find the other and capture anew."
        )
    everyone = np.ones(len(gallery), bool)
    if changed := other_hardware(gallery, everyone, everyone):
        yield (
            f"Two radios seem to have sent in different captures as {some(changed)}. Both are "
            "enrolled; train again without the capture that is wrong."
        )
    size = len(gallery.labels)
    links = coo_array((np.ones(len(pairs := twins(gallery))), pairs.T), (size, size))
    groups = pd.Series(gallery.labels).groupby(connected_components(links)[1])
    if alike := [" and ".join(labels) for _, labels in groups if len(labels) > 1]:
        yield f"Cannot be told apart, and may be one radio: {some(alike, '; ')}."


def twins(gallery: Gallery) -> NDArray[np.intp]:
    """The pairs of radios, (pairs, 2), that are likelier one than two."""
    pairs, capture = [], pd.factorize(gallery.profiles["capture_id"])[0]
    for own, heard in _batches(gallery, np.arange(len(gallery))):
        others = nearest(gallery.rough_distances(heard), SHORTLIST)
        apart_s = np.where(capture[own] == capture[others], 0, np.inf)
        odds = _compare(gallery, heard, others, apart_s, 0).stranger
        row, column = np.nonzero(odds < -np.log(c.GROUPING_ODDS * len(gallery.labels)))
        pairs.append(gallery.radio[np.column_stack([own[row, 0], others[row, column]])])
    found = np.concatenate(pairs)
    return np.unique(np.sort(found[found[:, 0] != found[:, 1]], axis=1), axis=0)


def other_hardware(gallery: Gallery, asked: NDArray, known: NDArray) -> list[str]:
    """The labels that have an `asked` capture of which no mode fits their other, `known` ones."""
    if gallery.comparer.of[Part.MIXTURE].all():
        return []
    capture = pd.factorize(gallery.profiles["capture_id"])[0]
    has_several = pd.Series(capture).groupby(gallery.radio).transform("nunique").to_numpy() > 1
    against = pd.Series(0.0, np.flatnonzero(asked & has_several))
    for own, heard in _batches(gallery, against.index.to_numpy()):
        is_witness = known & (gallery.radio == gallery.radio[own]) & (capture != capture[own])
        closest = nearest(np.where(is_witness, gallery.rough_distances(heard), np.inf), SHORTLIST)
        odds = _compare(gallery, heard, closest, np.inf, 1 - c.RECEIVER_AS_LAST).stranger
        odds[~np.take_along_axis(is_witness, closest, axis=1)] = np.inf
        against[own[:, 0]] = np.where(is_witness.any(axis=1), odds.min(axis=1), 0)
    least = against.groupby([gallery.radio[against.index], capture[against.index]]).min()
    radios = {radio for radio, _ in least.index[least > np.log(c.OTHER_HARDWARE_ODDS)]}
    return gallery.labels[sorted(radios)].tolist()


def _batches(gallery: Gallery, profiles: NDArray) -> Iterator[tuple[NDArray, Heard]]:
    """Some of the profiles as a column, and as if they had just been heard."""
    for batch in gallery.batches(len(profiles), SHORTLIST):
        own = gallery.known.at(profiles[batch])
        yield profiles[batch, None], Heard(own.mean, own.error, 0 * own.error, own.shown)


def _compare(
    gallery: Gallery, heard: Heard, profiles: NDArray, apart_s: NDArray | float, doubt: float
) -> Odds:
    each = heard.at(np.arange(len(profiles))[:, None])
    return gallery.comparer.compare(each, gallery.known.at(profiles), apart_s, doubt)
