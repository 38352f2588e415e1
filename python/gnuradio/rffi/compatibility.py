"""Loads the compiled blocks, and names the mismatch if they do not fit this machine."""

import shlex
import sys
from importlib import import_module

import numpy as np

from gnuradio.rffi import build_info

_REBUILD = "Build and install gr-rffi again (with pip: --force-reinstall --no-cache-dir)."


def load_bindings() -> None:
    """Raises ImportError with advice, where the loader's own error would be obscure."""
    _check_numpy()
    _check_gnuradio()
    try:
        import_module("gnuradio.rffi.rffi_python")
    except ImportError as error:
        if "unknown base type" not in str(error):
            raise
        raise ImportError(
            f"gr-rffi was built with pybind11 {build_info.PYBIND11_VERSION}, and GNU Radio with "
            "another pybind11 or compiler. Use those that came with GNU Radio (on Debian and "
            f"Ubuntu: pybind11-dev and g++), not pybind11 from PyPI. {_REBUILD}"
        ) from error


def _check_numpy() -> None:
    pins = build_info.PINS.split()
    if "numpy<2" in pins and not np.__version__.startswith("1."):
        mend = shlex.join([sys.executable, "-m", "pip", "install", *pins])
        raise ImportError(
            f"GNU Radio {build_info.GNURADIO_VERSION} was built for NumPy 1, and this is NumPy "
            f"{np.__version__}. Run: {mend}"
        )


def _check_gnuradio() -> None:
    from gnuradio import gr

    # GNU Radio's binary interface changes with the third number.
    release = [gr.major_version(), gr.api_version(), gr.minor_version()]
    if release != build_info.GNURADIO_VERSION.split(".")[:3]:
        raise ImportError(
            f"gr-rffi was built for GNU Radio {build_info.GNURADIO_VERSION}, and this is GNU Radio "
            f"{gr.version()}. {_REBUILD}"
        )
