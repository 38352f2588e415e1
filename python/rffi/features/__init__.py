"""Feature sets by name. Importing this package is cheap; each set is loaded when asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rffi.errors import RffiError

if TYPE_CHECKING:
    import pandas as pd

    from rffi.features.base import FeatureSet

_CLASSES = {
    "whole-frame": "rffi.features.whole_frame:WholeFrameFeatures",
    "hardware": "rffi.features.hardware:HardwareFeatures",
    "placement": "rffi.features.hardware:PlacementFeatures",
    "short-field": "rffi.features.short_field:ShortFieldFeatures",
    "paper": "rffi.features.published_sets:PaperFeatures",
    "smorffi-v1": "rffi.features.published_sets:SmorffiV1Features",
    "smorffi-v2": "rffi.features.published_sets:SmorffiV2Features",
    "raw": "rffi.features.sample_sets:RawFeatures",
    "equalised": "rffi.features.sample_sets:EqualisedFeatures",
    "csi": "rffi.features.sample_sets:CsiFeatures",
}
FEATURE_SETS = tuple(_CLASSES)
PUBLISHED_SETS = ("paper", "smorffi-v1", "smorffi-v2")
SAMPLE_SETS = ("raw", "equalised", "csi")
MODEL_SETS = tuple(name for name in FEATURE_SETS if name not in SAMPLE_SETS)
DEFAULT_FEATURE_SET = "hardware"
SHORT_SET = "short-field"


def feature_set(name: str = DEFAULT_FEATURE_SET) -> "FeatureSet":
    """A scikit-learn transformer from preambles to the named set's table.

    `hardware+csi` joins two sets, `hardware:crystal,image` keeps two traits of one, and
    `hardware:-crystal` drops a trait.
    """
    if "+" in name or ":" in name:
        return resolve_name("rffi.features.selection:Selection").parse(name, _whole_set)
    return _whole_set(name)


def _whole_set(name: str) -> "FeatureSet":
    if name not in _CLASSES:
        raise RffiError(f"no feature set is called {name!r}; choose from {', '.join(_CLASSES)}")
    return resolve_name(_CLASSES[name])()


def default_feature_set(rows: "pd.DataFrame") -> str:
    """`whole-frame` where most of a dataset's rows have its measurements, else `hardware`.

    Only `short-field` serves all rows if some have short windows.
    """
    from rffi.dataset.columns import SHORT, WINDOW_KIND

    if WINDOW_KIND in rows and (rows[WINDOW_KIND] == SHORT).any():
        return SHORT_SET
    is_measured = "frame_cfo_hz" in rows and rows["frame_cfo_hz"].notna().mean() >= 0.5
    return "whole-frame" if is_measured else DEFAULT_FEATURE_SET
