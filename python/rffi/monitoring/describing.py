"""From a sender's frames to the alert that says what was seen, and why it counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rffi.features.traits import spans_of
from rffi.identification.accusations import Accusation
from rffi.identification.comparison import Comparer, Heard, Known
from rffi.identification.judge import Judge
from rffi.identification.verdicts import MISMATCH, VERDICTS
from rffi.monitoring.messages import SPOOFED_ADDRESS, Alert, Difference

_REASONS = {
    "enrolled": "its fingerprint is not the enrolled one",
    "crystal": "its crystal is not that of the owner, who transmits too",
    "place": "it comes from another spot, between frames from the owner's usual one",
}


def spoofing_alert(judge: Judge, accusation: Accusation, known: Known) -> Alert:
    frames, odds = accusation.frames, accusation.log_odds
    return Alert(
        SPOOFED_ADDRESS,
        severity="high",
        reason=_REASONS[max(odds, key=odds.__getitem__)],
        owner_frames=accusation.owner_frames,
        witnesses=accusation.witnesses,
        number=accusation.number,
        **what_was_heard(frames),
        **whose_it_is(judge, accusation.heard, accusation.decision, known),
    )


def what_was_heard(frames: NDArray) -> dict[str, Any]:
    """Fields of an `Alert`."""
    last = frames[-1]
    return {
        "mac_address": last["mac_address"],
        "foreign_frames": len(frames),
        "time_s": float(last["time_s"]),
        "sample_index": int(np.nan_to_num(last["sample_index"])),
        "frequency_hz": float(last["frequency_hz"]),
        "frame_types": tuple(sorted(set(frames["frame_type"]) - {""})),
        "snr_db": round(float(np.median(frames["snr_db"])), 1),
        "level_dbfs": round(float(np.median(frames["level_dbfs"])), 1),
        "receiver": last["receiver"],
        "frames": frames,
    }


def whose_it_is(judge: Judge, heard: Heard, decision: np.void, known: Known) -> dict[str, Any]:
    """Fields of an `Alert`, from the decision on one set of frames."""
    labels, is_named = judge.referee.gallery.profiles["label"], decision["verdict"] == MISMATCH
    return {
        "label": labels[decision["claimed"]],
        "verdict": VERDICTS[MISMATCH] if is_named else "unknown",
        "best_match": labels[decision["best"]] if is_named else "",
        "score": float(expit(-decision["best_stranger"])) if is_named else 0.0,
        "differences": tuple(_differences(judge, heard, known.at([decision["claimed"]]))),
    }


def _differences(judge: Judge, heard: Heard, owner: Known) -> Iterator[Difference]:
    """The traits that speak against the claim, the loudest first, each by its worst column."""
    comparer = judge.referee.gallery.comparer
    against = comparer.compare(heard, owner).by_trait[:, 0]
    loudest = np.argsort(-against)[: np.count_nonzero(against > 0)]
    return worst_columns(comparer, loudest, owner.mean[:, 0], heard.mean[:, 0])


def worst_columns(
    comparer: Comparer, trait_indices: NDArray, owner_mean: NDArray, heard_mean: NDArray
) -> Iterator[Difference]:
    """For each of these traits, the column in which two means on the axes differ most."""
    enrolled, now = map(comparer.sizes.values_of, (owner_mean, heard_mean))
    spans = spans_of(comparer.traits)
    for index in trait_indices:
        trait, span = comparer.traits[index], spans[index]
        worst = abs(now[span] - enrolled[span]).argmax()
        values = (float(f"{side[span][worst]:.4g}") for side in (enrolled, now))
        yield Difference(trait.columns[worst], trait.unit, *values)
