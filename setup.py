"""The part of the package that depends on the machine: is GNU Radio there, and for which NumPy?"""

import os
import subprocess
import sys
from pathlib import Path

import cmake_build_extension
import pybind11
from setuptools import find_namespace_packages, setup


def gnuradio_pins() -> list[str] | None:
    """The constraints of the GNU Radio that the package is for; None if there is none."""
    if os.environ.get("RFFI_GNURADIO", "").upper() == "OFF":
        return None
    pythons = [sys.executable]
    # `python -m build` and uv build in a throwaway venv, which says nothing about the target.
    if Path(cmake_build_extension.__file__).is_relative_to(sys.prefix):
        pythons.append(os.path.realpath(sys.executable))
    for python in pythons:
        # pip hides the target's packages through PYTHONPATH, which -E ignores.
        probe = subprocess.run([python, "-E", "tools/gnuradio_pins.py"], stdout=subprocess.PIPE)
        if probe.returncode == 0:
            return probe.stdout.decode().split()
    return None


def files(pattern: str) -> list[str]:
    return sorted(map(str, Path().glob(pattern)))


pins = gnuradio_pins()
options = {
    "RFFI_WHEEL": "ON",
    "BUILD_TESTING": "OFF",
    "GR_PYTHON_DIR": ".",
    "Python_EXECUTABLE": sys.executable,
}
# Without GNU Radio too, so that its commands can say what they lack.
packages = ["rffi", "rffi.*", "gnuradio.rffi", "gnuradio.rffi.*"]
data_files = []
if pins is None:
    options |= {"RFFI_GNURADIO": "OFF", "pybind11_DIR": pybind11.get_cmake_dir()}
else:
    # CMake finds the system's pybind11, the only one that can extend GNU Radio's classes.
    options |= {"RFFI_GNURADIO": "ON", "RFFI_PINS": " ".join(pins)}
    data_files += [
        ("share/gnuradio/grc/blocks", files("grc/*.yml")),
        ("share/gnuradio/examples/rffi", files("examples/*.grc") + files("examples/*.service")),
        ("share/gnuradio/examples/rffi/prometheus", files("examples/prometheus/*.yml")),
    ]

setup(
    install_requires=Path("requirements.txt").read_text().splitlines() + (pins or []),
    package_dir={"": "python"},
    packages=find_namespace_packages("python", ["*.bindings", "*.__pycache__"], packages),
    data_files=data_files,
    cmdclass={"build_ext": cmake_build_extension.BuildExtension},
    ext_modules=[
        cmake_build_extension.CMakeExtension(
            "rffi.kernels",
            install_prefix="..",
            disable_editable=True,
            cmake_component="python_modules",
            # --fresh: pip's tools are in a new folder each time, which a CMake cache would miss.
            cmake_configure_options=["--fresh", *(f"-D{k}={v}" for k, v in options.items())],
        )
    ],
)
