"""The statistics of identity: from readings to evidence and verdicts. docs/model.md has them."""

from rffi.identification.gaussian import GaussianClassifier
from rffi.identification.groups import group_frames

__all__ = ["GaussianClassifier", "group_frames"]
