"""How well scores tell a radio from those that pretend to be it, and from strangers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_TAIL = np.geomspace(1e-4, 0.1, 31)
_CURVE_REJECTIONS = np.concatenate([[0], _TAIL, np.linspace(0.12, 1, 45)])
_MOST_SCORES, _FEWEST_DECISIONS, _MOST_DECISIONS = 2**21, 2_000, 10_000
_RIVALS_KEPT, _IMPOSTURES_KEPT = 16, 128  # of each decision


@dataclass(frozen=True)
class OpenSetFigures:
    """The four lists are shares of decisions, over one series of ever stricter thresholds."""

    equal_error_rate: float
    false_rejection: list[float]
    """Of a radio that claims its own address."""
    false_acceptance: list[float]
    """Of a radio that claims another's, over all pairs."""
    recognised: list[float]
    """Accepted, and with the right radio as the best match."""
    strangers_accepted: list[float]
    """Taken for some enrolled radio, when the sender's own entry is left out of the model."""
    worst_impostor: str
    worst_victim: str
    worst_pair_acceptance: float
    """How often that impostor passes for that victim, at the threshold of equal errors."""
    decisions: int
    """How many the figures rest on. Of very many, these were drawn at random."""


class ScoreSample:
    """What the figures need of one fold's scores: a bounded amount, however many devices."""

    def __init__(self, labels: pd.Index, folds: int = 1, seed: int = 0) -> None:
        self.labels = labels
        decisions = np.clip(_MOST_SCORES // len(labels), _FEWEST_DECISIONS, _MOST_DECISIONS)
        self.size = int(decisions) // folds + 1
        self.parts: list[tuple[NDArray, ...]] = []
        self._rng = np.random.default_rng(seed)

    def codes(self, labels: ArrayLike) -> NDArray[np.intp]:
        return self.labels.get_indexer(labels)

    def choose(self, decisions: int) -> NDArray[np.intp]:
        return np.sort(self._rng.permutation(decisions)[: self.size])

    def add(self, senders: NDArray, classes: NDArray, scores: NDArray) -> None:
        """Scores (senders, classes), both as `codes`. A sender need not be among the classes."""
        if len(classes) < 2:
            return
        is_own, rows = senders[:, None] == classes, np.arange(len(senders))[:, None]
        own = np.where(is_own.any(axis=1), scores[rows[:, 0], is_own.argmax(axis=1)], np.nan)
        others = np.where(is_own, np.nan, scores)
        # Beside the closest rivals, claims drawn at random stand for all false claims.
        nearest = np.argsort(-others, axis=1, kind="stable")[:, :_RIVALS_KEPT]
        drawn = self._rng.integers(len(classes), size=rows.shape)
        drawn = (drawn + np.arange(min(len(classes), _IMPOSTURES_KEPT))) % len(classes)
        pairs = senders[:, None] * len(self.labels) + classes[nearest]
        rivals = others[rows, nearest]
        self.parts.append(
            (senders, own, rivals[:, 0], pairs.ravel(), rivals.ravel(), others[rows, drawn].ravel())
        )


def open_set_figures(samples: Sequence[ScoreSample]) -> OpenSetFigures | None:
    """None without the scores of an enrolled device beside a second one."""
    parts = [part for sample in samples for part in sample.parts]
    if all(np.isnan(part[1]).all() for part in parts):
        return None
    senders, own, best_other, pairs, rivals, impostor = map(
        np.concatenate, zip(*parts, strict=True)
    )
    genuine, impostor, recognised, strangers = (
        np.sort(scores[~np.isnan(scores)])
        for scores in (own, impostor, own[own > best_other], best_other)
    )

    def accepted(ordered: NDArray, thresholds: NDArray) -> NDArray:
        return len(ordered) - np.searchsorted(ordered, thresholds)

    def errors(thresholds: NDArray) -> tuple[NDArray, NDArray]:
        rejection = 1 - accepted(genuine, thresholds) / len(genuine)
        return rejection, accepted(impostor, thresholds) / len(impostor)

    rejection, acceptance = errors(genuine)
    equal = np.argmin(np.maximum(rejection, acceptance))
    labels = samples[0].labels
    passing, passes = np.unique(pairs[rivals >= genuine[equal]], return_counts=True)
    shares = passes / np.bincount(senders)[passing // len(labels)]
    # Where nobody passes, the worst pair is the one that comes closest.
    worst = passing[shares.argmax()] if len(passing) else pairs[np.nanargmax(rivals)]

    thresholds = np.unique(np.quantile(genuine, _CURVE_REJECTIONS, method="lower"))
    false_rejection, false_acceptance = errors(thresholds)
    return OpenSetFigures(
        equal_error_rate=float(rejection[equal] + acceptance[equal]) / 2,
        false_rejection=false_rejection.tolist(),
        false_acceptance=false_acceptance.tolist(),
        recognised=(accepted(recognised, thresholds) / len(genuine)).tolist(),
        strangers_accepted=(accepted(strangers, thresholds) / len(strangers)).tolist(),
        worst_impostor=str(labels[worst // len(labels)]),
        worst_victim=str(labels[worst % len(labels)]),
        worst_pair_acceptance=float(shares.max(initial=0)),
        decisions=len(senders),
    )
