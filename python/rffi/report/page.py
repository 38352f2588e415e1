"""A study as one HTML page, with no script and nothing to fetch."""

import io
import re
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from rffi.dataset.dataset import Dataset
from rffi.evaluation import embedding
from rffi.evaluation.study import Study
from rffi.report import figures, tables

_PAIRS_SHOWN = 15
_OMISSIONS_SHOWN = 500
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
}


def to_html(study: Study, example: Dataset | None, jobs: int) -> str:
    """`example` starts with the frame whose waveform is shown."""
    with matplotlib.rc_context(_STYLE):
        sections = dict(_sections(study, example, jobs))
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title="The SMoRFFI benchmark" if study.is_benchmark else "Telling the devices apart",
        data=escape(tables.describe_data(study)),
        contents="".join(f'<a href="#{_anchor(title)}">{title}</a>' for title in sections),
        sections="\n".join(
            f'<section id="{_anchor(title)}"><h2>{title}</h2>\n{"".join(parts)}</section>'
            for title, parts in sections.items()
        ),
    )


def _sections(study: Study, example: Dataset | None, jobs: int) -> Iterator[tuple[str, list[str]]]:
    yield "Summary", [_table(tables.accuracies(study)), *map(_paragraph, study.notes)]
    if not study.is_benchmark:
        curves = figures.open_set_curves({tables.name_of(r): r for r in study.results})
        yield "Strangers and impostors", [_table(tables.open_set(study)), _svg(curves)]
    yield from _device_sections(study)
    yield from _feature_sections(study, jobs)
    if example:
        frame = example.table.iloc[0]
        about = f"The first frame of {frame['mac_address']} in {frame['file']}."
        yield "One frame", [_paragraph(about), _svg(figures.one_frame(example.preambles[0]))]
    if omissions := study.dataset.omissions:
        items = [f"<li>{escape(str(omission))}</li>" for omission in omissions[:_OMISSIONS_SHOWN]]
        items += ["<li>... --json lists the rest.</li>"] * (len(omissions) > _OMISSIONS_SHOWN)
        yield "Left out", ["<ul>", *items, "</ul>"]


def _device_sections(study: Study) -> Iterator[tuple[str, list[str]]]:
    result = study.results[0]
    accuracies = result.per_device["accuracy"].sort_values(kind="stable")
    about = f"For {tables.name_of(result)}, split `{result.split}`."
    if len(accuracies) > figures.MAX_DEVICES:
        about += f" Of {len(accuracies):,} devices, the {figures.MAX_DEVICES} least accurate."
    accuracies = accuracies.head(figures.MAX_DEVICES)
    others = result.confused_pairs["best_match"]
    devices = sorted(pd.unique(pd.Series([*accuracies.index, *others]))[: figures.MAX_DEVICES])

    pairs = tables.confused_pairs(result, _PAIRS_SHOWN)
    mistakes = _table(pairs) if pairs.rows else _paragraph("No device was taken for another.")
    yield (
        "Confusion",
        [_paragraph(about), _svg(figures.confusion_matrix(result, devices)), mistakes],
    )
    yield "Accuracy per device", [_paragraph(about), _svg(figures.accuracy_per_device(accuracies))]

    cfo_hz = study.features["CFO" if "CFO" in study.features else "cfo_hz"]
    quantiles = cfo_hz.groupby(study.dataset.table["mac_address"]).quantile([0.05, 0.5, 0.95])
    spread = figures.cfo_per_device(quantiles.unstack().loc[devices].sort_values(0.5))
    about = "Carrier frequency offset: the median, and the 5th to 95th percentile."
    yield "CFO per device", [_paragraph(about), _svg(spread)]


def _feature_sections(study: Study, jobs: int) -> Iterator[tuple[str, list[str]]]:
    first = study.results[0]
    assert first.importances is not None
    series, table = {"Without Kalman": first.importances}, []
    if study.is_benchmark:
        series["With Kalman"] = study.results[1].importances
        if published := tables.published_importances(study):
            series["Published"] = pd.Series(published)
        table = [_table(tables.importances(study))]
    yield "Importances", [*table, _svg(figures.importances(series, str(first.importances.name)))]

    leading = first.importances.nlargest(figures.MAX_FEATURES).index
    matrix = study.features.loc[:, study.features.columns.isin(leading)].corr()
    table = [_table(tables.correlations(study))] if study.is_benchmark else []
    about = "Of the unfiltered features, over all frames."
    if len(leading) < study.features.shape[1]:
        about += f" The {len(leading)} most important features are shown."
    yield "Correlations", [_paragraph(about), *table, _svg(figures.correlations(matrix))]

    about = "Figure 6. " * study.is_benchmark + (
        f"Standardised features of up to {embedding.DEVICES} devices drawn at random, "
        f"up to {embedding.FRAMES_PER_DEVICE} frames of each."
    )
    yield "t-SNE", [_paragraph(about), _svg(figures.embeddings(*embedding.embed(study, jobs)))]


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _text(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>\n"


def _table(table: tables.Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = ["label"] * table.label_columns + ["number"] * len(table.header)
        return (
            "<tr>"
            + "".join(
                f'<{tag} class="{kind}">{escape(cell)}</{tag}>'
                for kind, cell in zip(kinds, cells, strict=False)
            )
            + "</tr>\n"
        )

    body = "".join(row("td", cells) for cells in table.rows)
    caption = f'<p class="caption">{_text(table.caption)}</p>' if table.caption else ""
    head = f"<caption>{escape(table.title)}</caption>{row('th', table.header)}"
    return f"<table>{head}{body}</table>{caption}\n"


def _svg(figure: Figure) -> str:
    """Inline, so that the browser can search the addresses."""
    text = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(text, format="svg", dpi=160, metadata=no_metadata)
    svg = text.getvalue()
    return f"<figure>{svg[svg.index('<svg') :]}</figure>\n"
