"""Models as users hold them: trained on datasets, edited, stored, and run on other datasets."""

from rffi.models.file import load_model, save_model
from rffi.models.model import Model, train

__all__ = ["Model", "load_model", "save_model", "train"]
