"""Looking up a recording's own labels, by time and channel."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class LabelSpan(NamedTuple):
    first: int
    end: int
    label: str
    lowest_hz: float = -math.inf
    highest_hz: float = math.inf
    segment: int = 0

    def tuned_to(self, center_hz: float, rate_hz: float) -> "LabelSpan":
        """With edges to compare with frames' frequencies. These and the centre are 0 if unknown."""
        first, end, label, lowest_hz, highest_hz, _ = self
        if abs(lowest_hz) <= rate_hz or abs(highest_hz) <= rate_hz:  # at baseband
            return LabelSpan(first, end, label, center_hz + lowest_hz, center_hz + highest_hz)
        return self if center_hz else LabelSpan(first, end, label)


class Labels:
    """A burst gets the shortest span that holds its channel and its sample number `lead_samples`.

    Its very first sample would not do: a span that an energy detector drew may begin after it.
    """

    def __init__(self, spans: Sequence[LabelSpan], lead_samples: int) -> None:
        self._spans = sorted(spans, key=lambda span: span.first - span.end)
        self._lead_samples = lead_samples
        self._edges = np.unique(np.array([(span.first, span.end) for span in spans], np.int64))
        self._between_edges = cache(self._labels_between_edges)

    def at(self, sample_indices: NDArray[np.int64], frequencies_hz: NDArray) -> NDArray[np.object_]:
        """For the bursts that start at these samples, or "". A frequency may be NaN."""
        places = np.searchsorted(self._edges, sample_indices + self._lead_samples, "right")
        labels = np.empty(len(places), object)
        known_hz = np.nan_to_num(frequencies_hz)
        for frequency_hz in np.unique(known_hz).tolist():
            heard = known_hz == frequency_hz
            labels[heard] = self._between_edges(frequency_hz)[places[heard]]
        return labels

    def _labels_between_edges(self, frequency_hz: float) -> NDArray[np.object_]:
        labels = np.full(len(self._edges) + 1, "", object)
        for span in self._spans:
            if span.lowest_hz <= frequency_hz <= span.highest_hz:
                first, end = np.searchsorted(self._edges, [span.first, span.end], "right")
                labels[first:end] = span.label
        return labels
