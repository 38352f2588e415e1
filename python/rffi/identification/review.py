"""What a user should know of an enrolment: who is missing, mixed up, or too like another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rffi.identification.enrolment import LEAST_FRAMES, Enrolment
from rffi.identification.gallery import SHORTLIST, Doubt, Gallery, nearest
from rffi.identification.profiles import as_readings
from rffi.identification.verdicts import Referee
from rffi.words import counted, some

_FEW_FRAMES = 8
_OTHER_HARDWARE_LOG_ODDS = np.log(60)  # a little more than one part can give
_OTHER_RECEIVER_CHANCE = 0.1


def remarks(enrolment: Enrolment, referee: Referee) -> Iterator[str]:
    gallery = referee.gallery
    if few := enrolment.too_few_frames:
        left_out = counted(len(few), "device")
        yield f"Not enrolled, with fewer than {LEAST_FRAMES} sound frames, {left_out}: {some(few)}."
    counts = np.bincount(gallery.radio, gallery.profiles["frame_count"])
    if rough := gallery.labels[counts < _FEW_FRAMES].tolist():
        yield f"Known only roughly, from fewer than {_FEW_FRAMES} frames: {some(rough)}."
    if mixed := enrolment.two_radios:
        yield (
            f"Two radios seem to have sent at once as {some(mixed)}. Only the one with more frames "
            "is enrolled; enrol again when nobody is spoofing."
        )
    everyone = np.ones(len(gallery), bool)
    if changed := other_hardware(gallery, everyone, everyone):
        yield (
            f"Two radios seem to have sent in different captures as {some(changed)}. Both are "
            "enrolled; train again without the capture that is wrong."
        )
    size = len(gallery.labels)
    links = coo_array((np.ones(len(referee.twins)), referee.twins.T), (size, size))
    groups = pd.Series(gallery.labels).groupby(connected_components(links)[1])
    if alike := [" and ".join(labels) for _, labels in groups if len(labels) > 1]:
        yield f"Cannot be told apart, and may be one radio: {some(alike, '; ')}."


def other_hardware(gallery: Gallery, asked: NDArray, known: NDArray) -> list[str]:
    """The labels that have an `asked` capture of which no mode fits their other, `known` ones."""
    if len({trait.part for trait in gallery.traits}) < 2:  # one part alone condemns nobody
        return []
    capture = pd.factorize(gallery.profiles["capture_id"])[0]
    has_several = pd.Series(capture).groupby(gallery.radio).transform("nunique").to_numpy() > 1
    profiles, doubt = np.flatnonzero(asked & has_several), Doubt(_OTHER_RECEIVER_CHANCE)
    against = np.empty(len(profiles))
    for batch in gallery.batches(len(profiles), SHORTLIST):
        own = profiles[batch, None]
        readings = as_readings(gallery.profiles[profiles[batch]], gallery.traits)
        is_witness = known & (gallery.radio == gallery.radio[own]) & (capture != capture[own])
        distances = np.where(is_witness, gallery.rough_distances(readings, doubt), np.inf)
        closest = nearest(distances, SHORTLIST)
        odds = gallery.compare(readings, closest, doubt).against
        odds[~np.take_along_axis(is_witness, closest, axis=1)] = np.inf
        against[batch] = np.where(is_witness.any(axis=1), odds.min(axis=1), 0)
    least = pd.Series(against).groupby([gallery.radio[profiles], capture[profiles]]).min()
    radios = {radio for radio, _ in least.index[least > _OTHER_HARDWARE_LOG_ODDS]}
    return gallery.labels[sorted(radios)].tolist()
