"""Figures that compare results by what their accuracy depends on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from scipy.stats import beta

from rffi.errors import RffiError
from rffi.evaluation.result import Result
from rffi.report.canvas import blank, styled

_LINE: dict[str, Any] = {"marker": "o", "ms": 4, "clip_on": False}


@styled()
def accuracy_against_snr(*results: Result) -> Figure:
    if not any(len(result.by_snr) for result in results):
        raise RffiError("this takes a result whose frames have `snr_db` or `hardware` features")
    figure = blank(4.2, 7.0)
    axes = figure.subplots()
    for number, result in enumerate(results):
        steps = result.by_snr
        _with_intervals(axes, steps.index, steps, number, result.method.name)
    axes.set_xlabel("SNR of the test frames (dB)")
    return _finished(figure)


@styled()
def accuracy_against_enrolment(*results: Result) -> Figure:
    curves = {n: r.by_enrolment for n, r in enumerate(results) if r.by_enrolment is not None}
    if not curves:
        raise RffiError("this takes a result of evaluate(..., by_enrolment=True)")
    figure = blank(4.2, 7.0)
    axes = figure.subplots()
    for number, curve in curves.items():
        axes.plot(curve, color=f"C{number}", label=results[number].method.name, **_LINE)
    axes.set(xscale="log", xlabel="Frames enrolled of each device, at most")
    counts = max(curves.values(), key=len).index
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.xaxis.set_minor_locator(NullLocator())
    return _finished(figure)


@styled()
def reliability(*results: Result) -> Figure:
    """Accuracy against the score of the best match, and below it how the scores are spread."""
    if not any(len(result.reliability) for result in results):
        raise RffiError("a reliability plot takes a classifier that gives probabilities")
    figure = blank(6.0, 7.0)
    axes, spread = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    axes.plot([0, 1], [0, 1], "--", color="0.6", linewidth=1)
    for number, result in enumerate(results):
        tenths = result.reliability
        _with_intervals(axes, tenths["score"], tenths, number, result.method.name)
        spread.plot(tenths["score"], tenths["decisions"], color=f"C{number}", **_LINE)
    spread.set(xlim=(0, 1), xlabel="Score of the best match", yscale="log", ylabel="Decisions")
    spread.yaxis.set_major_formatter("{x:,.0f}")
    spread.yaxis.set_minor_locator(NullLocator())
    spread.set_ylim(bottom=0.7)
    return _finished(figure)


def _with_intervals(axes: Axes, x: pd.Series, bins: pd.DataFrame, number: int, name: str) -> None:
    """Clopper and Pearson's, so that a point with few decisions looks as weak as it is."""
    if bins.empty:
        return
    right = bins["accuracy"] * bins["decisions"]
    wrong = bins["decisions"] - right
    low = np.nan_to_num(beta.ppf(0.025, right, wrong + 1), nan=0)
    high = np.nan_to_num(beta.ppf(0.975, right + 1, wrong), nan=1)
    axes.vlines(x, low, high, color=f"C{number}", alpha=0.3, linewidth=2)
    axes.plot(x, bins["accuracy"], color=f"C{number}", label=name, **_LINE)


def _finished(figure: Figure) -> Figure:
    axes = figure.axes[0]
    axes.set(ylim=(0, 1), ylabel="Right best match")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
