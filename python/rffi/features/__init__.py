"""Feature sets by name. Importing this package is cheap; each set is loaded when asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rffi.errors import RffiError

if TYPE_CHECKING:
    from rffi.features.base import FeatureSet

_CLASSES = {
    "hardware": "rffi.features.hardware:HardwareFeatures",
    "placement": "rffi.features.hardware:PlacementFeatures",
    "paper": "rffi.features.published_sets:PaperFeatures",
    "smorffi-v1": "rffi.features.published_sets:SmorffiV1Features",
    "smorffi-v2": "rffi.features.published_sets:SmorffiV2Features",
}
FEATURE_SETS = tuple(_CLASSES)
PUBLISHED_SETS = ("paper", "smorffi-v1", "smorffi-v2")
DEFAULT_FEATURE_SET = "hardware"


def feature_set(name: str = DEFAULT_FEATURE_SET) -> "FeatureSet":
    """A scikit-learn transformer from preambles to the named set's table."""
    if name not in _CLASSES:
        raise RffiError(f"no feature set is called {name!r}; choose from {', '.join(_CLASSES)}")
    return resolve_name(_CLASSES[name])()
