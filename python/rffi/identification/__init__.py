"""From features to verdicts: models and their files, and alerts."""

from rffi.identification.gaussian import GaussianClassifier
from rffi.identification.groups import group_frames
from rffi.identification.model import Model, train
from rffi.identification.model_file import load_model, save_model
from rffi.identification.watch import Watch

__all__ = [
    "GaussianClassifier",
    "Model",
    "Watch",
    "group_frames",
    "load_model",
    "save_model",
    "train",
]
