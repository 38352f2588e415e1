"""What the figures share: their style, their size, and how a user's label is drawn."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rffi.words import printable

WIDTH_IN = 12.0
LABEL_FONT: dict[str, Any] = {"family": "monospace", "size": 8}

_ROW_IN = 0.16
_ROWS_PER_PANEL = 20
_LONGEST_LABEL = 28
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gr-rffi",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "font.family": "sans-serif",
    "font.size": 9.5,
    "axes.formatter.use_mathtext": False,
    "axes.titlesize": 10.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
}


@contextmanager
def styled() -> Iterator[None]:
    """A decorator too. Text is never taken for a formula."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        yield


@styled()
def rendered(figure: Figure, file_format: str, metadata: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format, dpi=200, metadata=metadata)
    return content.getvalue()


def blank(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    return Figure((width_in, height_in), layout="constrained")


def shown(labels: Iterable[Any]) -> list[str]:
    """A long label loses its middle, since names mostly differ at one end."""
    texts, half = [printable(str(label)) for label in labels], _LONGEST_LABEL // 2
    return [t if len(t) <= _LONGEST_LABEL else f"{t[: half - 1]}…{t[-half:]}" for t in texts]


def room_in(labels: Iterable[Any]) -> float:
    """What the longest of them takes in `LABEL_FONT`."""
    return 0.07 * max(map(len, shown(labels)))


def device_panels(
    devices: pd.Index, row_in: float = _ROW_IN
) -> tuple[Figure, list[tuple[Axes, NDArray[np.intp]]]]:
    """Up to three panels side by side, each with the positions of its devices."""
    count = min(3, -(-len(devices) // _ROWS_PER_PANEL))
    parts = np.array_split(np.arange(len(devices)), count)
    figure = blank(1.1 + row_in * len(parts[0]), max(6.0, WIDTH_IN * count / 3))
    panels = list(zip(figure.subplots(1, count, sharex=True, squeeze=False)[0], parts, strict=True))
    for axes, rows in panels:
        axes.set_yticks(range(len(rows)), shown(devices[rows]), **LABEL_FONT)
        axes.set_ylim(len(parts[0]) - 0.4, -0.6)
    return figure, panels
