"""From features to verdicts: classifiers, models and their files, and alerts."""

from rffi.identification.classifiers import (
    CLASSIFIER_NAMES,
    default_classifier,
    fit_classifier,
    make_classifier,
    pool_probabilities,
    score_groups,
)
from rffi.identification.gaussian import GaussianClassifier
from rffi.identification.groups import group_frames
from rffi.identification.model import Model, train
from rffi.identification.model_file import load_model, save_model
from rffi.identification.open_set import OpenSetFigures, open_set_figures
from rffi.identification.watch import Watch

__all__ = [
    "CLASSIFIER_NAMES",
    "GaussianClassifier",
    "Model",
    "OpenSetFigures",
    "Watch",
    "default_classifier",
    "fit_classifier",
    "group_frames",
    "load_model",
    "make_classifier",
    "open_set_figures",
    "pool_probabilities",
    "save_model",
    "score_groups",
    "train",
]
