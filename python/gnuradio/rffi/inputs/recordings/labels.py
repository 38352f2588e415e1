"""Looking up a recording's own labels, by time and channel."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class LabelSpan(NamedTuple):
    first: int
    end: int
    label: str
    lowest_hz: float = -math.inf
    highest_hz: float = math.inf


class Labels:
    """A burst gets the shortest span that holds its channel and its sample number `lead_samples`.

    Its very first sample would not do: a span that an energy detector drew may begin after it.
    """

    def __init__(self, spans: Sequence[LabelSpan], lead_samples: int) -> None:
        self._spans = sorted(spans, key=lambda span: span.first - span.end)
        self._lead_samples = lead_samples
        self._edges = np.unique(np.array([(span.first, span.end) for span in spans], np.int64))
        self._by_frequency: dict[float, NDArray[np.object_]] = {}

    def __bool__(self) -> bool:
        return bool(self._spans)

    def at(self, sample_indices: NDArray[np.int64], frequencies_hz: NDArray) -> NDArray[np.object_]:
        """For the bursts that start at these samples, or "". A frequency may be NaN."""
        places = np.searchsorted(self._edges, sample_indices + self._lead_samples, "right")
        labels = np.empty(len(places), object)
        known_hz = np.nan_to_num(frequencies_hz)
        for frequency_hz in np.unique(known_hz).tolist():
            heard = known_hz == frequency_hz
            labels[heard] = self._between_edges(frequency_hz)[places[heard]]
        return labels

    def _between_edges(self, frequency_hz: float) -> NDArray[np.object_]:
        if frequency_hz not in self._by_frequency:
            labels = np.full(len(self._edges) + 1, "", object)
            for span in self._spans:
                if not frequency_hz or span.lowest_hz <= frequency_hz <= span.highest_hz:
                    first, end = np.searchsorted(self._edges, [span.first, span.end], "right")
                    labels[first:end] = span.label
            self._by_frequency[frequency_hz] = labels  # Only now: the sinks' threads share it.
        return self._by_frequency[frequency_hz]
