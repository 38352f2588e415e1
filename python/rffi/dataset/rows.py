"""From a batch of cells to frames: facts, preambles, and features computed or stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.columns import AS_GIVEN, NO_PREAMBLE_FORMAT, SHORT, WINDOW_KIND, WINDOW_RATE
from rffi.dataset.copies import DIGEST, digests
from rffi.dataset.dataset import Dataset, landmarks
from rffi.dataset.omissions import Omission
from rffi.dataset.raw_rows import RawRows
from rffi.dataset.row_facts import read_facts
from rffi.dataset.row_preambles import read_given_windows, read_preambles
from rffi.dataset.stored_features import read_stored, require_stored
from rffi.preamble import SHORT_WINDOW_SAMPLES

if TYPE_CHECKING:
    from rffi.features.base import FeatureSet


@dataclass(frozen=True)
class Request:
    """What to take from each file."""

    feature_sets: tuple["FeatureSet", ...] = ()
    stored_features: bool = False
    keep_preambles: bool = True
    keep_unusable: bool = False
    """Keep OFDM rows whose features are not finite, such as a preamble of zeros."""
    keep_dsss: bool = False
    """Keep 802.11b rows, although they lack the features."""
    sample_rate_hz: float | None = None
    """Of arrays that do not state it."""
    windows: bool | int = False
    """Keep the windows of arrays as they came, or so many samples, in place of the preambles."""


def read_batch(batch: RawRows, request: Request) -> tuple[Dataset | None, list[Omission]]:
    """The batch's good rows, if it has any, and what was left out."""
    if not len(batch):
        return None, batch.left_out({})
    facts, faults, unread = read_facts(batch)
    is_dsss = facts["format"] == NO_PREAMBLE_FORMAT
    mended: dict[int, str] = {}
    if request.feature_sets or not (request.windows and batch.cutter):
        preambles, preamble_faults, mended = read_preambles(batch, facts, request.sample_rate_hz)
        faults, kept = preamble_faults | faults, preambles
        if preambles.shape[1] == SHORT_WINDOW_SAMPLES:
            if len(preamble_faults) == len(batch):
                return None, batch.left_out(faults)
            for wanted in request.feature_sets:
                wanted.check_width(SHORT_WINDOW_SAMPLES, batch.files[0])
            facts[WINDOW_KIND] = SHORT
    if request.windows and batch.cutter:
        kept, window_faults = read_given_windows(batch, request.windows)
        faults, preambles = window_faults | faults, preambles if request.feature_sets else kept
        facts |= {WINDOW_KIND: AS_GIVEN, WINDOW_RATE: batch.cutter.rate_hz(request.sample_rate_hz)}

    wants_stored = request.stored_features and (not is_dsss.all() or "featureset" in batch.columns)
    if wants_stored or not preambles.size:
        require_stored(batch, request.feature_sets, set(np.delete(facts["label"], list(faults))))
        features = {}
        for wanted in request.feature_sets:
            features[wanted.name], stored_faults = read_stored(batch, wanted)
            faults = stored_faults | faults
    else:
        features = measure_sets(request.feature_sets, preambles, facts)
        facts["kalman"] = ""

    unwanted = np.zeros(len(batch), bool)
    for wanted in request.feature_sets:
        unusable = ~wanted.usable(features[wanted.name])
        if not request.keep_unusable:
            cause = f"the `{wanted.name}` features are missing or not finite"
            faults = dict.fromkeys(np.flatnonzero(unusable & ~is_dsss).tolist(), cause) | faults
        if not request.keep_dsss:
            unwanted |= is_dsss & (unusable if wanted.row_columns else True)

    omissions = batch.left_out(faults) + batch.remarked(mended)
    for remarks in unread:  # A cell that only describes a frame does not cost its row.
        if rows := [row for row in remarks if row not in faults]:
            omissions += batch.remarked(dict.fromkeys(rows, remarks[rows[0]]))
    frames = Dataset(
        pd.DataFrame(facts | {DIGEST: digests(kept, facts)}),
        kept if request.keep_preambles else np.empty((len(batch), 0), np.complex64),
        features,
        landmarks(kept),
    )
    if faults:
        good = np.delete(np.arange(len(batch)), list(faults))
        frames, unwanted = frames.select(good), unwanted[good]
    frames = frames.without(unwanted, "they are 802.11b, which lacks the features asked for")
    return replace(frames, omissions=[]) if len(frames) else None, omissions + frames.omissions


def measure_sets(
    feature_sets: tuple["FeatureSet", ...], preambles: NDArray[np.complex64], facts: Mapping
) -> dict[str, pd.DataFrame]:
    """A set that is part of a wider one takes its columns from there."""
    computed: dict[str, pd.DataFrame] = {}
    for wanted in sorted(feature_sets, key=lambda wanted: -len(wanted.columns)):
        columns = list(wanted.columns)
        wider = [computed[label] for label in wanted.served_by() & computed.keys()]
        if wider and set(columns) <= set(wider[0]):
            computed[wanted.label()] = wider[0][columns]
        else:
            with np.errstate(invalid="ignore"):
                computed[wanted.label()] = wanted.measure(preambles, facts)
    return {wanted.name: computed[wanted.label()] for wanted in feature_sets}
