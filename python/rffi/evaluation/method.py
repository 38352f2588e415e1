"""What is evaluated: features, a classifier, and how its decisions are made."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.classifiers import make_classifier
from rffi.evaluation.correction import shows_crystal
from rffi.features import FEATURE_SETS, MODEL_SETS, default_feature_set, feature_set
from rffi.features.base import FeatureSet
from rffi.features.measured import features_of
from rffi.features.selection import Selection
from rffi.model_settings import Settings

PASSTHROUGH = "passthrough"
"""As the features: the classifier takes the complex preambles themselves."""


@dataclass(frozen=True, repr=False)
class Method:
    features: Any
    """The name of a feature set, `PASSTHROUGH`, or a transformer of preambles."""
    classifier: Any
    """A name, or a scikit-learn estimator."""
    kalman: str | None = None
    frames: int = 1
    """Frames a decision."""
    settings: Settings | None = None
    correct_receiver: bool = True

    def __post_init__(self) -> None:
        if self.kalman not in (None, "causal", "published"):
            raise RffiError(f"kalman is None, 'causal' or 'published', not {self.kalman!r}")
        if not isinstance(self.frames, Integral) or self.frames < 1:
            raise RffiError(f"frames is a whole number from 1 up, not {self.frames!r}")
        if isinstance(self.classifier, str):
            make_classifier(self.classifier)
        elif isinstance(self.classifier, type) or not hasattr(self.classifier, "fit"):
            raise RffiError(f"{self.classifier!r} is no classifier, such as SVC()")
        if isinstance(self.features, type) or not (
            isinstance(self.features, str) or hasattr(self.features, "transform")
        ):
            raise RffiError("the features are a set's name or a transformer, such as PCA()")
        if not self.feature_set and self.kalman:
            raise RffiError("a Kalman filter needs a feature set that has a name")
        if self.settings and not self.is_model:
            raise RffiError(
                "the false-rejection rate is for verdicts, which only the classifier `gaussian` "
                "gives, on a feature set that has a name and with the receiver's correction"
            )
        if self.classifier == "gaussian" and not all(p.name in MODEL_SETS for p in self._parts):
            raise RffiError(f"a model takes one of {', '.join(MODEL_SETS)}, not {self.features!r}")

    @classmethod
    def on(cls, dataset: Dataset, features: Any, classifier: Any, **more: Any) -> "Method":
        """With the dataset's default for features or a classifier that are None."""
        if features is None:
            features = _default_features(dataset, classifier)
        name = getattr(features, "name", None)
        is_whole = name in FEATURE_SETS and type(features) is type(feature_set(name))
        if is_whole or isinstance(features, Selection):
            features = name
        return cls(
            features, _default_classifier(features) if classifier is None else classifier, **more
        )

    def __repr__(self) -> str:
        return f"<Method: {self.name}, {self.frames} a decision>"

    @cached_property
    def feature_set(self) -> FeatureSet | None:
        is_named = isinstance(self.features, str) and self.features != PASSTHROUGH
        return feature_set(self.features) if is_named else None

    @property
    def is_model(self) -> bool:
        """Whether it decides as `train` and `predict` do."""
        is_gaussian = self.classifier == "gaussian" and self.feature_set is not None
        return is_gaussian and (self.correct_receiver or not self._shows_crystal)

    @property
    def is_corrected(self) -> bool:
        """A model corrects only by a crystal of its own. The paper's filter precedes any split."""
        if self.is_model:
            return self._shows_crystal
        return self.correct_receiver and self.kalman != "published"

    @property
    def correction_name(self) -> str:
        return "corrected" if self.is_corrected else "uncorrected"

    @property
    def features_name(self) -> str:
        return _name_of(self.features)

    @property
    def classifier_name(self) -> str:
        return _name_of(self.classifier)

    @property
    def name(self) -> str:
        kalman = f", {self.kalman} Kalman" if self.kalman else ""
        return f"{self.features_name}, {self.classifier_name}{kalman}, {self.correction_name}"

    def tracked_set(self, dataset: Dataset) -> FeatureSet | None:
        """The set by which the receiver is followed, if that is a step before the classifier."""
        if self.is_model or not self.is_corrected:
            return None
        at_hand = [
            *self._parts,
            *(p for name in dataset.features for p in feature_set(name).parts()),
        ]
        return next(filter(shows_crystal, at_hand), feature_set(default_feature_set(dataset.table)))

    def measured(self, dataset: Dataset) -> dict[str, pd.DataFrame]:
        """The dataset's table of the feature set by its name, if there is a set."""
        if not (wanted := self.feature_set):
            if not dataset.preambles.size:
                raise RffiError("a transformer needs the preambles, and the dataset has none")
            return {}
        loaded = dataset.features.get(wanted.name)
        return {wanted.name: features_of(dataset, wanted) if loaded is None else loaded}

    @property
    def _parts(self) -> list[FeatureSet]:
        return self.feature_set.parts() if self.feature_set else []

    @property
    def _shows_crystal(self) -> bool:
        return any(map(shows_crystal, self._parts))


def _default_features(dataset: Dataset, classifier: Any) -> str:
    if isinstance(classifier, Pipeline) and isinstance(classifier[0], FeatureSet):
        return PASSTHROUGH
    usual = default_feature_set(dataset.table)
    loaded = {feature_set(name).label() for name in dataset.features}
    is_at_hand = dataset.preambles.size or loaded & feature_set(usual).served_by()
    return usual if is_at_hand else next(iter(dataset.features), usual)


def _default_classifier(features: Any) -> str:
    """`gaussian` is made for the sets that say how far their columns can be trusted."""
    is_named = isinstance(features, str) and features != PASSTHROUGH
    has_noise = is_named and all(part.noise_columns for part in feature_set(features).parts())
    return "gaussian" if has_noise else "forest"


def _name_of(part: Any) -> str:
    if isinstance(part, Pipeline):
        return " + ".join(_name_of(step) for _, step in part.steps)
    return part if isinstance(part, str) else getattr(part, "name", type(part).__name__)
