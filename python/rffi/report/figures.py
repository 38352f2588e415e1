"""The report's figures, drawn at the size at which the page shows them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from rffi.evaluation.result import Result
from rffi.features.published import equalise
from rffi.preamble import FIRST_LONG_SYMBOL, LONG_SPECTRUM

MAX_DEVICES = 150
"""Figures with a row for each device show at most this many."""
MAX_FEATURES = 24

_WIDTH_IN = 12.0
_ROW_IN = 0.16
_ROWS_PER_PANEL = 20
_ADDRESS_FONT: dict[str, Any] = {"family": "monospace", "size": 8}


def _figure(height_in: float, width_in: float = _WIDTH_IN) -> Figure:
    return Figure((width_in, height_in), layout="constrained")


def confusion_matrix(result: Result, devices: Sequence[str]) -> Figure:
    pairs = result.confusions
    pairs = pairs[pairs["mac_address"].isin(devices) & pairs["best_match"].isin(devices)]
    shares = pairs.pivot(index="mac_address", columns="best_match", values="share")
    shares = shares.reindex(index=devices, columns=devices)
    side_in = max(4.0, 0.12 * len(devices) + 1.5)
    figure = _figure(side_in, side_in + 0.9)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="YlGnBu", norm=LogNorm(1e-3, 1), interpolation="none")
    ticks = range(len(devices))
    axes.set_xticks(ticks, devices, rotation=90, **_ADDRESS_FONT)
    axes.set_yticks(ticks, devices, **_ADDRESS_FONT)
    rules = np.arange(4.5, len(devices) - 1, 5)
    axes.hlines(rules, *axes.get_xlim(), color="0.85", linewidth=0.5)
    axes.vlines(rules, *axes.get_ylim(), color="0.85", linewidth=0.5)
    axes.set(xlabel="Taken for", ylabel="Device")
    axes.grid(False)
    bar = figure.colorbar(
        image, shrink=3 / side_in, anchor=(0, 1), pad=0.02, label="Share of the device's decisions"
    )
    bar.set_ticks([1e-3, 1e-2, 0.1, 1], labels=["0.1%", "1%", "10%", "100%"])
    return figure


def accuracy_per_device(accuracies: pd.Series) -> Figure:
    figure, panels = _device_panels(accuracies.index)
    for axes, rows in panels:
        bars = axes.barh(range(len(rows)), accuracies.iloc[rows], height=0.7)
        axes.bar_label(bars, fmt="{:.1%}", padding=2, size=8)
        axes.set(xlim=(0, 1.2), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="Accuracy")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(False, axis="y")
    return figure


def cfo_per_device(quantiles_hz: pd.DataFrame) -> Figure:
    """From each device's 5th, 50th and 95th percentile."""
    figure, panels = _device_panels(quantiles_hz.index)
    for axes, rows in panels:
        low, middle, high = quantiles_hz.iloc[rows].to_numpy().T / 1e3
        axes.errorbar(middle, range(len(rows)), xerr=[middle - low, high - middle], fmt="o", ms=3.5)
        axes.set_xlabel("CFO (kHz)")
    return figure


def _device_panels(devices: pd.Index) -> tuple[Figure, list[tuple[Axes, NDArray[np.intp]]]]:
    """Up to three panels side by side, each with the positions of its devices."""
    count = min(3, -(-len(devices) // _ROWS_PER_PANEL))
    parts = np.array_split(np.arange(len(devices)), count)
    figure = _figure(0.8 + _ROW_IN * len(parts[0]), max(6.0, _WIDTH_IN * count / 3))
    panels = list(zip(figure.subplots(1, count, sharex=True, squeeze=False)[0], parts, strict=True))
    for axes, rows in panels:
        axes.set_yticks(range(len(rows)), devices[rows], **_ADDRESS_FONT)
        axes.set_ylim(len(parts[0]) - 0.4, -0.6)
    return figure, panels


def importances(series: Mapping[str, pd.Series], label: str) -> Figure:
    table = pd.DataFrame(series)
    table = table.sort_values(table.columns[0], ascending=False).head(MAX_FEATURES)
    figure = _figure(0.8 + 0.1 * len(table) * (1 + len(series)), 8.0)
    axes = figure.subplots()
    height = 0.8 / len(series)
    for index, (name, values) in enumerate(table.items()):
        offset = (index - (len(series) - 1) / 2) * height
        axes.barh(np.arange(len(table)) + offset, values, height, label=name)
    axes.set_yticks(range(len(table)), table.index)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=label)
    axes.grid(False, axis="y")
    if len(series) > 1:
        axes.legend(loc="lower right")
    return figure


def correlations(matrix: pd.DataFrame) -> Figure:
    side_in = 1.6 + 0.42 * len(matrix)
    figure = _figure(side_in, side_in + 0.8)
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    for (row, column), r in np.ndenumerate(matrix.to_numpy()):
        color = "white" if abs(r) > 0.6 else "black"
        text = f"{round(r, 2) + 0:.2f}"
        axes.text(column, row, text, ha="center", va="center", size=8, color=color)
    axes.set_xticks(
        range(len(matrix)), matrix.columns, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(len(matrix)), matrix.index)
    axes.grid(False)
    figure.colorbar(image, shrink=0.5, label="Pearson r")
    return figure


def embeddings(points: Mapping[str, NDArray], addresses: NDArray) -> Figure:
    figure = _figure(4.6, min(_WIDTH_IN, 2 + 5 * len(points)))
    panels = figure.subplots(1, len(points), squeeze=False)[0]
    size = 7 if len(addresses) > 300 else 20
    for axes, (title, xy) in zip(panels, points.items(), strict=True):
        for address in np.unique(addresses):
            axes.scatter(
                *xy[addresses == address].T, s=size, linewidths=0, label=address, rasterized=True
            )
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2, prop=_ADDRESS_FONT)
    return figure


def open_set_curves(results: Mapping[str, Result]) -> Figure:
    figure = _figure(4.0)
    identification, verification = figure.subplots(1, 2)
    for name, result in results.items():
        if curves := result.open_set:
            identification.plot(curves.strangers_accepted, curves.recognised, label=name)
            (line,) = verification.plot(curves.false_acceptance, curves.false_rejection)
            rate = curves.equal_error_rate
            verification.plot(rate, rate, "o", color=line.get_color(), clip_on=False)
    identification.set(
        title="Open set", xlabel="Strangers accepted", ylabel="Enrolled devices recognised"
    )
    identification.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    identification.legend()
    verification.set(
        title="Checking a claimed address; dots mark equal error",
        xlabel="Impostors accepted",
        ylabel="Owners rejected",
    )
    for scale in (verification.set_xscale, verification.set_yscale):
        scale("symlog", linthresh=1e-3, linscale=0.3)
    verification.set(xlim=(0, 1), ylim=(0, 1))
    for axis in (
        identification.xaxis,
        identification.yaxis,
        verification.xaxis,
        verification.yaxis,
    ):
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return figure


def one_frame(preamble: NDArray[np.complex64]) -> Figure:
    figure = _figure(3.6)
    waveform, constellation = figure.subplots(1, 2, width_ratios=[2.3, 1])
    waveform.plot(preamble.real, linewidth=1, label="I")
    waveform.plot(preamble.imag, linewidth=1, label="Q")
    starts = {"short symbols": 0, "guard": FIRST_LONG_SYMBOL - 32}
    starts |= {"long 1": FIRST_LONG_SYMBOL, "long 2": FIRST_LONG_SYMBOL + 64}
    for name, start in starts.items():
        waveform.axvline(start, color="0.4", linewidth=0.8)
        waveform.text(start + 2, 1.01, name, transform=waveform.get_xaxis_transform(), va="bottom")
    waveform.set(xlabel="Sample", ylabel="Amplitude", xlim=(0, len(preamble)))
    waveform.legend(loc="lower right", ncols=2)

    for number, symbol in enumerate(equalise(preamble[None]).equalised[0], 1):
        used = symbol[LONG_SPECTRUM != 0]
        constellation.scatter(used.real, used.imag, s=9, linewidths=0, label=f"long {number}")
    constellation.set(title="Equalised subcarriers", xlabel="I", ylabel="Q")
    constellation.set_aspect("equal", adjustable="datalim")
    constellation.legend(loc="upper center", ncols=2)
    return figure
