"""How well scores tell a radio from those that pretend to be it, and from strangers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffi.errors import RffiError

_TAIL = np.geomspace(1e-4, 0.1, 31)
_CURVE_REJECTIONS = np.concatenate([[0], _TAIL, np.linspace(0.12, 1, 45)])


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


def open_set_figures(
    scores: NDArray, classes: ArrayLike, true_addresses: ArrayLike
) -> OpenSetFigures:
    """From `score_groups` and the sender of each decision, which need not be one of `classes`."""
    classes = np.asarray(classes, str)
    senders, sender = np.unique(np.asarray(true_addresses, str), return_inverse=True)
    is_own = (senders[:, None] == classes)[sender]
    if is_own.all() or not is_own.any():
        raise RffiError(
            "open-set figures need decisions on an enrolled device, and a second device"
        )

    genuine, impostor = scores[is_own], np.sort(scores[~is_own])
    best_other = np.where(is_own, -np.inf, scores).max(axis=1)
    is_best = genuine > best_other[is_own.any(axis=1)]
    recognised, strangers = np.sort(genuine[is_best]), np.sort(best_other[best_other > -np.inf])
    genuine = np.sort(genuine)

    def accepted(ordered: NDArray, thresholds: NDArray) -> NDArray:
        return len(ordered) - np.searchsorted(ordered, thresholds)

    def errors(thresholds: NDArray) -> tuple[NDArray, NDArray]:
        rejection = 1 - accepted(genuine, thresholds) / len(genuine)
        return rejection, accepted(impostor, thresholds) / len(impostor)

    rejection, acceptance = errors(genuine)
    equal = np.argmin(np.maximum(rejection, acceptance))
    passes = np.zeros((len(senders), len(classes)))
    decision, victim = np.nonzero((scores >= genuine[equal]) & ~is_own)
    np.add.at(passes, (sender[decision], victim), 1)
    passes /= np.bincount(sender)[:, None]
    # Where nobody passes, the worst pair is the one that comes closest.
    closest = np.argmax(best_other)
    worst = (
        np.unravel_index(passes.argmax(), passes.shape)
        if passes.any()
        else (sender[closest], np.where(is_own[closest], -np.inf, scores[closest]).argmax())
    )

    thresholds = np.unique(np.quantile(genuine, _CURVE_REJECTIONS, method="lower"))
    false_rejection, false_acceptance = errors(thresholds)
    return OpenSetFigures(
        equal_error_rate=float(rejection[equal] + acceptance[equal]) / 2,
        false_rejection=false_rejection.tolist(),
        false_acceptance=false_acceptance.tolist(),
        recognised=(accepted(recognised, thresholds) / len(genuine)).tolist(),
        strangers_accepted=(accepted(strangers, thresholds) / len(strangers)).tolist(),
        worst_impostor=str(senders[worst[0]]),
        worst_victim=str(classes[worst[1]]),
        worst_pair_acceptance=float(passes[worst]),
    )
