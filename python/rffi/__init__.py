"""Radio-frequency fingerprinting of Wi-Fi preambles. Needs no GNU Radio."""

from importlib import import_module
from typing import Any

__version__ = "3.0.0"

# Imported on first use, so that `--help` and a capture do not wait for pandas and scikit-learn.
_EXPORTS = {
    "CaptureSplit": "rffi.evaluation.splits",
    "ColumnSplit": "rffi.evaluation.splits",
    "Dataset": "rffi.dataset.dataset",
    "DatasetWarning": "rffi.dataset.omissions",
    "FEATURE_SETS": "rffi.features",
    "Model": "rffi.models",
    "RandomSplit": "rffi.evaluation.splits",
    "RffiError": "rffi.errors",
    "Settings": "rffi.model_settings",
    "TimeSplit": "rffi.evaluation.splits",
    "channel_estimates": "rffi.features.channel",
    "evaluate": "rffi.evaluation.experiment",
    "feature_set": "rffi.features",
    "group_addresses": "rffi.models.addresses",
    "load_dataset": "rffi.dataset.loading",
    "load_model": "rffi.models",
    "save_model": "rffi.models",
    "save_result": "rffi.report.outputs",
    "train": "rffi.models",
    "transfer_matrix": "rffi.evaluation.experiment",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'rffi' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
