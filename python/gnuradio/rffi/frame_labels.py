"""Which device each frame is filed under."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

BY_ADDRESS = "{address}"

Label = str | Callable[[NDArray[np.int64], NDArray[np.float64]], ArrayLike]
"""Text, in which `{address}` stands for a frame's own, or a function from sample indices and
frequencies to labels. Where it is empty, the address is the label."""


def is_given(
    label: Label, labels: NDArray[np.object_], addresses: NDArray[np.object_]
) -> NDArray[np.bool_]:
    """Which of `frame_labels` owe nothing to their frame's address."""
    return (labels != addresses) & (callable(label) or BY_ADDRESS not in label)


def frame_labels(
    label: Label, sample_indices: NDArray, frequencies_hz: NDArray, addresses: NDArray[np.object_]
) -> NDArray[np.object_]:
    if callable(label):
        labels = np.asarray(label(sample_indices, frequencies_hz), object)
        return np.where(np.char.strip(labels.astype(str)) == "", addresses, labels)
    label = label.strip()
    named = {address: label.replace(BY_ADDRESS, address) or address for address in set(addresses)}
    return np.array([named[address] for address in addresses], object)
