"""The report's figures. Each is a Matplotlib figure, for `savefig("name.pdf")` or a notebook."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.evaluation.embedding import embed
from rffi.evaluation.result import Result
from rffi.features.published import equalise
from rffi.preamble import FIRST_LONG_SYMBOL, LONG_SPECTRUM
from rffi.report.canvas import LABEL_FONT, WIDTH_IN, blank, device_panels, room_in, shown, styled
from rffi.words import plain_number

MAX_DEVICES = 150
"""Figures with a row for each device show at most this many: the least accurate."""
MAX_FEATURES = 24
_MOST_PRINTED_VALUES = 20


@styled()
def transfer_matrix(matrix: pd.DataFrame) -> Figure:
    """Of what `rffi.transfer_matrix` gives."""
    names, is_small = shown(map(plain_number, matrix.index)), len(matrix) <= _MOST_PRINTED_VALUES
    side_in = 1.4 + room_in(names) + len(matrix) * (0.55 if is_small else 0.14)
    figure = blank(side_in, side_in + 1.1)
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="YlGnBu", vmin=0, vmax=1, interpolation="none")
    for (row, column), share in np.ndenumerate(matrix.to_numpy()) if is_small else ():
        text, color = (
            "-" if np.isnan(share) else f"{share:.1%}",
            "white" if share > 0.6 else "black",
        )
        axes.text(column, row, text, ha="center", va="center", size=8, color=color)
    axes.set_xticks(range(len(names)), names, rotation=90, **LABEL_FONT)
    axes.set_yticks(range(len(names)), names, **LABEL_FONT)
    ylabel, xlabel = shown([matrix.index.name, matrix.columns.name])
    axes.set(xlabel=xlabel, ylabel=ylabel)
    figure.suptitle(matrix.attrs.get("method", ""), size=9, wrap=True)
    axes.grid(False)
    figure.colorbar(image, shrink=0.7, label="Accuracy", format=PercentFormatter(1))
    return figure


@styled()
def confusion_matrix(result: Result) -> Figure:
    pairs, devices = result.confusions, _devices(result)
    pairs = pairs[pairs["label"].isin(devices) & pairs["best_match"].isin(devices)]
    shares = pairs.pivot(index="label", columns="best_match", values="share")
    shares = shares.reindex(index=devices, columns=devices)
    side_in = max(4.0, 0.12 * len(devices) + room_in(devices) + 0.4)
    figure = blank(side_in, side_in + 0.9)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="YlGnBu", norm=LogNorm(1e-3, 1), interpolation="none")
    ticks = range(len(devices))
    axes.set_xticks(ticks, shown(devices), rotation=90, **LABEL_FONT)
    axes.set_yticks(ticks, shown(devices), **LABEL_FONT)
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


@styled()
def accuracy_per_device(result: Result) -> Figure:
    """Where there are verdicts, marks show the share of `match`: its own, and its impostors'."""
    accuracies, decisions = _least_accurate(result), result.decisions
    figure, panels = device_panels(accuracies.index)
    marks = {}
    if (impostors := result.impostors) is not None:
        marks["match: its own frames", "C1d"] = decisions.set_index("label")["verdict"]
        marks["match: strangers in its name", "C3X"] = impostors.set_index("claimed")["verdict"]
    for axes, rows in panels:
        own = accuracies.iloc[rows]
        axes.barh(range(len(rows)), own, height=0.7, label="Right best match")
        for row, accuracy in enumerate(own):
            axes.text(1.2, row, f"{accuracy:.1%}", ha="right", va="center", size=8)
        for (name, style), verdicts in marks.items():
            matches = (verdicts == "match").groupby(level=0).mean().reindex(own.index)
            axes.plot(
                matches, range(len(rows)), style, ms=6, mec="w", mew=0.5, label=name, clip_on=False
            )
        axes.set(xlim=(0, 1.2), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="Share of decisions")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(False, axis="y")
    _legend_above(figure)
    return figure


@styled()
def cfo_per_device(result: Result, fold: int | None = None) -> Figure:
    """Median and 5th to 95th percentile on each side of a fold, by default the least accurate."""
    dataset, cfo_hz = result.trial.dataset, cfo_hz_of(result)
    if cfo_hz is None:
        raise RffiError("this takes a result on a dataset whose features include the CFO")
    fold = int(result.accuracy_by_fold.idxmin()) if fold is None else fold
    frequency_hz = dataset.table["frequency_hz"]
    in_ppm = frequency_hz.nunique() > 1 and frequency_hz.notna().all()
    cfo = cfo_hz / frequency_hz * 1e6 if in_ppm else cfo_hz / 1e3
    train, test = (
        cfo.take(rows)
        .groupby(dataset.table["label"].take(rows))
        .quantile([0.05, 0.5, 0.95])
        .unstack()
        for rows in result.trial.folds[fold]
    )
    devices = train[0.5].reindex(_devices(result)).sort_values().index
    figure, panels = device_panels(devices, row_in=0.22)
    for axes, rows in panels:
        for name, side, shift, mark in (("Training", train, -0.17, "o"), ("Test", test, 0.17, "s")):
            low, middle, high = side.reindex(devices[rows]).to_numpy().T
            at, spread = np.arange(len(rows)) + shift, [middle - low, high - middle]
            axes.errorbar(middle, at, xerr=spread, fmt=mark, ms=3.5, label=name)
        axes.set_xlabel("CFO (ppm)" if in_ppm else "CFO (kHz)")
    _legend_above(figure)
    return figure


@styled()
def importances(result: Result, beside: Mapping[str, pd.Series] | None = None) -> Figure:
    """The result's, and others by name."""
    if result.importances is None:
        raise RffiError("this takes a result of the forest, or of evaluate(..., importances=True)")
    series = {result.method.name: result.importances, **(beside or {})}
    table = pd.DataFrame(series).loc[_ranked(result.importances)[:MAX_FEATURES]]
    figure = blank(0.8 + 0.1 * len(table) * (1 + len(series)), 8.0)
    axes = figure.subplots()
    height = 0.8 / len(series)
    for index, (name, values) in enumerate(table.items()):
        offset = (index - (len(series) - 1) / 2) * height
        axes.barh(np.arange(len(table)) + offset, values, height, label=name)
    axes.set_yticks(range(len(table)), shown(table.index))
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=result.importances.name)
    axes.grid(False, axis="y")
    if len(series) > 1:
        axes.legend(loc="lower right")
    return figure


@styled()
def correlations(result: Result) -> Figure:
    """Of the unfiltered features; of very many, the most important or else the first."""
    features = result.fingerprints
    ranked = features.columns if result.importances is None else _ranked(result.importances)
    matrix = features.loc[:, features.columns.isin(ranked[:MAX_FEATURES])].corr()
    side_in = 1.6 + 0.42 * len(matrix)
    figure = blank(side_in, side_in + 0.8)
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


@styled()
def embedding(result: Result, filtered_too: bool = False, jobs: int = -1) -> Figure:
    """t-SNE of up to ten devices; with `filtered_too`, also after the published Kalman filter."""
    points, labels = embed(result, filtered_too, jobs)
    figure = blank(4.6, min(WIDTH_IN, 2 + 5 * len(points)))
    panels, devices = figure.subplots(1, len(points), squeeze=False)[0], np.unique(labels)
    size = 7 if len(labels) > 300 else 20
    for axes, (title, xy) in zip(panels, points.items(), strict=True):
        dots = [axes.scatter(*xy[labels == d].T, s=size, lw=0, rasterized=True) for d in devices]
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    names = [f" {name}" for name in shown(devices)]  # a leading underscore would hide one
    axes.legend(
        dots, names, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2, prop=LABEL_FONT
    )
    return figure


@styled()
def open_set_curves(*results: Result) -> Figure:
    if not any(result.open_set for result in results):
        raise RffiError("open-set curves take a classifier that gives scores or probabilities")
    figure = blank(4.0)
    identification, verification = figure.subplots(1, 2)
    for result in results:
        if curves := result.open_set:
            identification.plot(
                curves.strangers_accepted, curves.recognised, label=result.method.name
            )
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


@styled()
def one_frame(preamble: NDArray[np.complex64]) -> Figure:
    figure = blank(3.6)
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


def cfo_hz_of(result: Result) -> pd.Series | None:
    """For each of the trial's rows, the best CFO that its features hold."""
    tables = result.trial.dataset.features.values()
    found = [t[name] for name in ("frame_cfo_hz", "cfo_hz", "CFO") for t in tables if name in t]
    return reduce(pd.Series.fillna, found) if found else None


def _least_accurate(result: Result) -> pd.Series:
    return result.per_device["accuracy"].sort_values(kind="stable").head(MAX_DEVICES)


def _devices(result: Result) -> list[str]:
    """The least accurate, and as far as there is room those that they were taken for."""
    others = result.confused_pairs["best_match"].unique()
    labels = dict.fromkeys([*_least_accurate(result).index, *filter(None, others)])
    return sorted(list(labels)[:MAX_DEVICES])


def _ranked(importances: pd.Series) -> pd.Index:
    return importances.sort_values(ascending=False, kind="stable").index


def _legend_above(figure: Figure) -> None:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=3, frameon=False, columnspacing=1)
