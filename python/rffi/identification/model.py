"""A trained model: enrolled radios, and verdicts on the frames that claim their addresses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import DEFAULT_FEATURE_SET, feature_set
from rffi.identification.calibration import Calibration
from rffi.identification.enrolment import Enrolment, enrol
from rffi.identification.gaussian import GaussianClassifier
from rffi.identification.groups import group_frames
from rffi.identification.matcher import degrees_of_freedom
from rffi.model_settings import Settings

VERDICTS = ("match", "mismatch", "unknown")
LIVE_COLUMNS = ("mac_address", "best_match", "score", "verdict", "time_s", "sample_index")
PREDICTION_COLUMNS = (*LIVE_COLUMNS, "capture_id")
_MOST_NOISE_DB = -3.0  # a noisier frame would fit any radio


@dataclass(frozen=True)
class Decisions:
    """Arrays with a value for each decision."""

    best_match: NDArray[np.str_]
    score: NDArray[np.float64]
    """The share of the best match's own decisions that would fit it worse."""
    verdict: NDArray[np.str_]
    claimed_score: NDArray[np.float64]
    """The same for the radio whose address is claimed; NaN if that is not enrolled."""


class Model:
    """Made by `train` or `load_model`. `addresses` are the enrolled radios', in order."""

    def __init__(self, feature_set_name: str, enrolment: Enrolment, settings: Settings) -> None:
        self.feature_set = feature_set(feature_set_name)
        self.enrolment = enrolment
        self.settings = settings
        self._classifier = GaussianClassifier(settings.cfo_drift_hz)
        self._classifier.fit_enrolment(enrolment, list(self.feature_set.columns))
        self.addresses = self._classifier.classes_
        self._devices = pd.Index(self.addresses)
        self._calibration = Calibration(
            self._classifier.held_out_distances(), degrees_of_freedom(self._classifier.traits_)
        )

    def __repr__(self) -> str:
        return f"<Model: {len(self.addresses):,} devices, {self.feature_set.name} features>"

    def extended(self, dataset: Dataset, settings: Settings | None = None) -> "Model":
        """A model that also knows the dataset's devices, or its further captures of known ones."""
        added = _enrol(dataset, self.feature_set.name)
        enrolment = self.enrolment.merged_with(added)
        return Model(self.feature_set.name, enrolment, settings or self.settings)

    def predict(self, dataset: Dataset, frames: int = 1) -> pd.DataFrame:
        """`PREDICTION_COLUMNS` for each `frames` consecutive frames of one address and capture."""
        table, features = usable_frames(dataset, self.feature_set.name)
        return self.predict_groups(table, features, group_frames(table, frames))

    def predict_groups(
        self, table: pd.DataFrame, features: pd.DataFrame, groups: NDArray
    ) -> pd.DataFrame:
        """The same for given groups of rows. Time and index are those of a group's first frame."""
        first = groups[:, 0]
        decided = vars(self.decide(features, groups, table["mac_address"].array[first]))
        return pd.DataFrame(
            {
                name: decided[name] if name in decided else table[name].array[first]
                for name in PREDICTION_COLUMNS
            }
        )

    def decide(self, features: pd.DataFrame, groups: NDArray, claimed: NDArray) -> Decisions:
        """The best match comes from the features alone; only then is it held against the claim."""
        claimed_device = self._devices.get_indexer(claimed)
        best = np.empty(len(groups), int)
        distances = np.empty((2, len(groups)))
        start = 0
        for comparison in self._classifier.compare(features, groups):
            rows = np.arange(len(comparison.scores))
            best[start + rows] = comparison.scores.argmax(axis=1)
            devices = [best[start + rows], claimed_device[start + rows]]
            distances[:, start + rows] = comparison.distances[rows, devices]
            start += len(rows)

        score, claimed_score = self._calibration.score(distances)
        if "noise_db" in features:
            clearest_db = features["noise_db"].to_numpy()[groups].min(axis=1)
            score[clearest_db > _MOST_NOISE_DB] = 0
        verdict = np.where(best == claimed_device, "match", "mismatch")
        return Decisions(
            self.addresses[best],
            score,
            np.where(score >= self.settings.false_rejection, verdict, "unknown"),
            np.where(claimed_device >= 0, claimed_score, np.nan),
        )


def train(
    dataset: Dataset, features: str = DEFAULT_FEATURE_SET, settings: Settings | None = None
) -> Model:
    """Enrol every address in the dataset as one radio."""
    return Model(features, _enrol(dataset, features), settings or Settings())


def _enrol(dataset: Dataset, feature_set_name: str) -> Enrolment:
    table, features = usable_frames(dataset, feature_set_name)
    return enrol(features, table["mac_address"].to_numpy(str), table["capture_id"])


def usable_frames(dataset: Dataset, feature_set_name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and the features, in the order of time."""
    dataset = dataset.in_time_order()
    table = dataset.table
    if feature_set_name in dataset.features:
        features = dataset.features[feature_set_name]
    elif dataset.preambles.size:
        features = feature_set(feature_set_name).measure(dataset.preambles)
    else:
        raise RffiError(f"the dataset holds neither preambles nor {feature_set_name} features")

    filtered = table["file"][table["kalman"].fillna("") != ""]
    if len(filtered):
        raise RffiError(
            f"{filtered.iloc[0]}: its features went through a Kalman filter, which mixes the "
            "frames of each claimed address; a model needs them unfiltered"
        )
    usable = np.isfinite(features.to_numpy(float)).all(axis=1)
    if not usable.any():
        raise RffiError("the dataset has no usable frame")
    return table[usable], features[usable]
