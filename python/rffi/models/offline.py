"""Judging a dataset: its frames are replayed as they were heard."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features.base import READING_COLUMNS
from rffi.identification.groups import streams_of
from rffi.identification.judge import Judge, Judged

PREDICTION_COLUMNS = (
    *("mac_address", "best_match", "score", "verdict", "time_s", "sample_index"),
    *("capture_id", "label", "claim_score"),
)
_TEXTS, _NUMBERS = (
    ("label", "mac_address", "capture_id"),
    ("time_s", "sample_index", "frequency_hz"),
)
_BATCH_FRAMES = 8192

OnJudged = Callable[[Judge, Judged], None]


@dataclass(frozen=True)
class Judgement:
    predictions: pd.DataFrame
    """`PREDICTION_COLUMNS`, device by device and in the order of time within a capture."""
    rows: NDArray[np.intp]
    """(decisions, frames): the positions in the dataset of each prediction's frames."""


def facts_of(rows: Mapping[str, NDArray] | pd.DataFrame) -> dict[str, NDArray]:
    """What a `Judge` takes of some rows. `position` counts them."""
    facts = {name: np.asarray(rows[name]) for name in READING_COLUMNS if name in rows}
    facts |= {name: np.asarray(rows[name], object) for name in _TEXTS}
    facts |= {name: pd.Series(rows[name]).to_numpy(float, na_value=np.nan) for name in _NUMBERS}
    return facts | {"position": np.arange(len(facts["label"]))}


def predictions_of(judge: Judge, judged: Judged) -> dict[str, NDArray]:
    """`PREDICTION_COLUMNS`. Time and index are those of a decision's first frame."""
    verdicts, first = judge.verdicts(judged), judged.frames[:, 0]
    return {
        name: verdicts[name] if name in verdicts else first[name].copy()
        for name in PREDICTION_COLUMNS
    }


def joined(parts: list[dict[str, NDArray]]) -> dict[str, NDArray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@threadpool_limits.wrap(limits=1, user_api="blas")  # on such small products its threads only spin
def judge_dataset(
    new_judge: Callable[[], Judge],
    dataset: Dataset,
    features: pd.DataFrame,
    on_judged: OnJudged | None,
) -> Judgement:
    """Each stream gets a new judge."""
    if not len(dataset):
        raise RffiError("it takes at least one frame to decide")
    facts = facts_of(dataset.table)
    parts, groups = [], []
    for heard in streams_of(dataset.table):
        judge = new_judge()
        # Captures that take turns have no time in common.
        judge.tracker.keeps_time = len(set(facts["capture_id"][heard])) == 1
        for rows in np.split(heard, range(_BATCH_FRAMES, len(heard), _BATCH_FRAMES)):
            own = {name: values[rows] for name, values in facts.items()}
            for judged in judge.take(own, features.take(rows)):
                parts.append(predictions_of(judge, judged))
                groups.append(judged.frames["position"].copy())
                if on_judged:
                    on_judged(judge, judged)

    rows, predictions = np.concatenate(groups), pd.DataFrame(joined(parts))
    device = pd.factorize(facts["label"], sort=True)[0][rows[:, 0]]
    by_device = np.lexsort((pd.factorize(facts["capture_id"])[0][rows[:, 0]], device))
    predictions = predictions.take(by_device).astype({"sample_index": "Int64"})
    return Judgement(predictions.reset_index(drop=True), rows[by_device])
