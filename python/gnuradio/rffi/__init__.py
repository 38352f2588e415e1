"""GNU Radio blocks that receive 802.11 frames and tell their transmitters apart."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Imported on first use, so that a command's `--help` is quick and works without GNU Radio.
_EXPORTS = {
    "FRAME_FLAWS": "rffi_python",
    "FRAME_FORMATS": "rffi_python",
    "FRAME_OUTCOMES": "rffi_python",
    "FRAME_TYPES": "rffi_python",
    "NETWORK_SECURITY": "rffi_python",
    "SENDER_CLUES": "rffi_python",
    "SENDER_ROLES": "rffi_python",
    "STATION_ACTS": "rffi_python",
    "channel_state": "channel_state",
    "feature_sink": "feature_sink",
    "frame_decoder": "rffi_python",
    "frame_dtype": "rffi_python",
    "frame_equalizer": "rffi_python",
    "frame_log": "frame_log",
    "frame_plots": "frame_plots",
    "identifier": "identifier",
    "limit_simd": "rffi_python",
    "pcap_sink": "pcap_sink",
    "preamble_tap": "rffi_python",
    "receiver": "rffi_python",
    "rftap_dtype": "rffi_python",
    "sync_long": "rffi_python",
    "sync_short": "rffi_python",
    "tuner": "tuner",
    "verdict_board": "verdict_board",
}
__all__ = list(_EXPORTS)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import_module(f"{__name__}.compatibility").load_bindings()
        setattr(self, name, getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name))
        return vars(self)[name]

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing a block's module must not hide the block, which has the same name."""
        if not (name in _EXPORTS and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
