"""Judging a dataset: its frames are replayed as they were heard."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.identification.frames import features_of
from rffi.identification.gallery import Gallery
from rffi.identification.groups import order_of_time
from rffi.identification.judge import NUMBER_FACTS, TEXT_FACTS, Judged
from rffi.identification.live import LIVE_COLUMNS, Listener, joined
from rffi.identification.messages import Alert, Notice, alerts_and_notices

if TYPE_CHECKING:
    from rffi.identification.model import Model

PREDICTION_COLUMNS = (*LIVE_COLUMNS[:6], "capture_id", *LIVE_COLUMNS[6:])
_BATCH_FRAMES = 8192


@dataclass(frozen=True)
class Judgement:
    predictions: pd.DataFrame
    """`PREDICTION_COLUMNS`, device by device and in the order of time within a capture."""
    rows: NDArray[np.intp]
    """(decisions, frames): the positions in the dataset of each prediction's frames."""
    alerts: list[Alert]
    notices: list[Notice]


def judge_dataset(
    model: "Model",
    dataset: Dataset,
    frames: int,
    on_scores: Callable[[NDArray, NDArray], None] | None,
) -> Judgement:
    table, features = dataset.table, features_of(dataset, model.feature_set)
    if not len(table) or frames < 1:
        raise RffiError("it takes at least one frame to decide")
    columns = {name: table[name].to_numpy(object) for name in (*TEXT_FACTS, "flaws")}
    for name in (*NUMBER_FACTS, "frequency_hz"):
        columns[name] = table[name].to_numpy(float, na_value=np.nan)
    frames = min(frames, len(table) + 1)

    order, streams = order_of_time(table)
    starts = np.flatnonzero(np.diff(streams)) + 1
    verdicts, groups, said = [], [], []
    for stream, heard in zip(streams[np.r_[0, starts]], np.split(order, starts), strict=True):
        listener = Listener(model, columns["frequency_hz"][heard[0]], frames, stream >= 0)
        said += listener.notices
        for rows in np.split(heard, range(_BATCH_FRAMES, len(heard), _BATCH_FRAMES)):
            for judged in listener.take(columns, features, rows):
                verdicts.append(listener.verdicts(judged))
                groups.append(judged.frames["position"].copy())
                said += judged.said
                if on_scores:
                    _score(listener.referee.gallery, judged, on_scores)

    rows = np.concatenate(groups)
    device = pd.factorize(columns["label"], sort=True)[0][rows[:, 0]]
    by_device = np.lexsort((pd.factorize(columns["capture_id"])[0][rows[:, 0]], device))
    predictions = pd.DataFrame(joined(verdicts, PREDICTION_COLUMNS)).take(by_device)
    predictions = predictions.astype({"sample_index": "Int64"}).reset_index(drop=True)
    return Judgement(predictions, rows[by_device], *alerts_and_notices(said))


def _score(gallery: Gallery, judged: Judged, on_scores: Callable[[NDArray, NDArray], None]) -> None:
    for batch in gallery.batches(len(judged.readings), len(gallery)):
        _, odds = gallery.compare_all(judged.readings[batch], judged.doubt.of(batch))
        on_scores(judged.frames["position"][batch], odds)
