"""Verdicts and alerts on frames as they arrive. The results do not depend on the batches."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.errors import RffiError
from rffi.identification.alerts import Alert, SpoofMonitor
from rffi.identification.groups import group_frames
from rffi.identification.model import Model

MAX_WAITING_FRAMES = 50_000
"""Of all addresses, that do not yet fill a decision. Past this the oldest are forgotten."""


class LiveIdentifier:
    def __init__(self, model: Model, frames_per_decision: int = 1) -> None:
        if not 1 <= frames_per_decision <= MAX_WAITING_FRAMES:
            raise RffiError(
                f"a decision takes 1 to {MAX_WAITING_FRAMES:,} frames, not {frames_per_decision}"
            )
        self._model = model
        self._frames_per_decision = frames_per_decision
        self._monitor = SpoofMonitor(model)
        self._waiting: tuple[pd.DataFrame, pd.DataFrame] | None = None

    def process(
        self, facts: Mapping[str, ArrayLike], preambles: NDArray[np.complex64]
    ) -> tuple[pd.DataFrame, list[Alert]]:
        """The predictions that these frames complete, and the alerts that they raise.

        `facts` has each frame's `mac_address`, `time_s` and `sample_index`.
        """
        features = self._model.feature_set.measure(preambles)
        table = pd.DataFrame({**facts, "capture_id": 0})
        usable = np.isfinite(features.to_numpy()).all(axis=1)
        if not usable.all():
            table, features = table[usable], features[usable]
        alerts = self._monitor.watch(table, features)

        if self._waiting:
            table = pd.concat([self._waiting[0], table])
            features = pd.concat([self._waiting[1], features])
        groups = group_frames(table, self._frames_per_decision)
        undecided = np.delete(np.arange(len(table)), groups.ravel())[-MAX_WAITING_FRAMES:]
        self._waiting = (
            (table.take(undecided), features.take(undecided)) if len(undecided) else None
        )
        predictions = self._model.predict_groups(table, features, groups)
        del predictions["capture_id"]
        return predictions, alerts
