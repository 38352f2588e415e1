"""The three published feature sets, as transformers."""

import numpy as np
from numpy.typing import NDArray

from rffi.features import published
from rffi.features.base import FeatureSet


class PaperFeatures(FeatureSet):
    """The 15 features as the paper's equations define them."""

    name = "paper"
    version = 1
    columns = published.PAPER_COLUMNS

    def compute(self, preambles: NDArray[np.complex64]) -> published.Columns:
        return published.paper_features(preambles)


class PaperFileFeatures(PaperFeatures):
    """What a `paper` feature file holds: one column more, so that it serves `smorffi-v2` too."""

    columns = published.PAPER_FILE_COLUMNS


class SmorffiV1Features(FeatureSet):
    """The 15 features of the published files and of the paper's Table 1."""

    name = "smorffi-v1"
    version = 1
    columns = published.PAPER_COLUMNS

    def compute(self, preambles: NDArray[np.complex64]) -> published.Columns:
        return published.v1_features(preambles)


class SmorffiV2Features(PaperFeatures):
    """The 14 features of the authors' notebook since October 2026."""

    name = "smorffi-v2"
    columns = published.V2_COLUMNS

    def served_by(self) -> set[str]:
        return {self.label(), PaperFeatures().label()}
