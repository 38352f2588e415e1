"""The commands that receive. They import GNU Radio only after parsing, so `--help` is quick."""

import os
from importlib import import_module
from importlib.util import find_spec

from rffi.errors import RffiError

_NO_GNU_RADIO = """capturing needs GNU Radio 3.10, which this Python cannot import.
On Debian or Ubuntu, install the packages gnuradio, gnuradio-dev and pybind11-dev, and install
gr-rffi again in an environment made by `/usr/bin/python3 -m venv --system-site-packages`.
In a checkout of gr-rffi, `./run rffi_capture` does all that. Conda-forge has GNU Radio too.
rffi_classify and rffi_simulate work without GNU Radio."""
_NO_BLOCKS = """gr-rffi was installed without its GNU Radio blocks, which capturing needs.
Install GNU Radio's headers (on Debian or Ubuntu: gnuradio-dev and pybind11-dev), then install
gr-rffi again. In a checkout of gr-rffi, `./run rffi_capture` does all that."""


def load_blocks() -> None:
    """Call before importing anything that needs GNU Radio or NumPy. Says what is lacking."""
    # Our matrices are small, and an idle BLAS thread spins on a core that the receiver needs.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if not find_spec("gnuradio.gr"):
        raise RffiError(_NO_GNU_RADIO)
    if not find_spec("gnuradio.rffi.rffi_python"):
        raise RffiError(_NO_BLOCKS)
    try:
        import_module("gnuradio.rffi.compatibility").load_bindings()
    except ImportError as error:
        raise RffiError(f"the GNU Radio blocks do not load: {error}") from None
