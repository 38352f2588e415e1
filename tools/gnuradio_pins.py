"""Print the pip constraints of the GNU Radio that this Python sees; exit with 3 if it sees none.

GNU Radio is not imported, since that is what fails under the wrong NumPy.
"""

import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

NO_GNURADIO = 3


def main() -> None:
    package = find_spec("gnuradio")
    if package is None or package.origin is None:
        sys.exit(NO_GNURADIO)
    # Its bindings were built for the NumPy that came with it, not for one in a venv further up.
    folders = [str(Path(package.origin).parents[1]), *reversed(sys.path)]
    numpy = next(iter(distributions(name="numpy", path=folders)), None)
    if numpy and numpy.version.startswith("1."):
        print("numpy<2")
        print("pyarrow<26")  # needs NumPy 2 without saying so


if __name__ == "__main__":
    main()
