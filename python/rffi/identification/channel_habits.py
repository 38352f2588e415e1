"""The few ways in which the channel of each place tends to change, as paths come and go."""

import numpy as np
from numpy.typing import NDArray

from rffi.identification.traits import Floats

HABIT_COUNT = 6
_OWN_WEIGHT = 4.0  # of a device's own changes, on top of those that all devices share


def principal_changes(deviations: Floats) -> Floats:
    """`HABIT_COUNT` orthogonal rows whose sum of products is nearest to that of `deviations`."""
    changes = np.zeros((HABIT_COUNT, deviations.shape[1]))
    if deviations.size:
        _, sizes, directions = np.linalg.svd(deviations, full_matrices=False)
        changes[: len(sizes)] = (sizes[:, None] * directions)[:HABIT_COUNT]
    return changes


class ChannelHabits:
    """Widens each device's Gaussian along its own principal changes, by Woodbury's identity."""

    def __init__(self, changes: Floats, device: NDArray, frame_counts: NDArray) -> None:
        """`changes` is (captures, HABIT_COUNT, axes), in units of the shared variation."""
        shares = frame_counts / np.bincount(device, frame_counts)[device]
        weighted = changes * np.sqrt(_OWN_WEIGHT * shares)[:, None, None]
        by_device = np.split(weighted[np.argsort(device)], np.bincount(device).cumsum()[:-1])
        habits = np.array([principal_changes(np.concatenate(rows)) for rows in by_device])
        widening = 1 + (habits**2).sum(axis=2, keepdims=True)
        self._filters = (habits / np.sqrt(widening)).astype(np.float32)

    def explained(self, deviations: NDArray[np.float32]) -> NDArray[np.float32]:
        """How much of the sum of squares of (axes, decisions, devices) is due to the habits."""
        by_device = np.ascontiguousarray(deviations.transpose(2, 0, 1))
        return ((self._filters @ by_device) ** 2).sum(axis=1).T
