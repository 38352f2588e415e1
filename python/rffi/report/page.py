"""A study as one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

from matplotlib.figure import Figure

from rffi.evaluation.study import Study
from rffi.report import tables
from rffi.report.canvas import rendered
from rffi.report.sections import Part, Sections
from rffi.words import printable


def to_html(study: Study, sections: Sections) -> str:
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title="The SMoRFFI benchmark" if study.is_benchmark else "Telling the devices apart",
        data=_text(tables.describe_data(study)),
        contents="".join(f'<a href="#{anchor(title)}">{title}</a>' for title in sections),
        sections="\n".join(
            f'<section id="{anchor(title)}"><h2>{title}</h2>\n'
            f"{''.join(map(_html, parts))}</section>"
            for title, parts in sections.items()
        ),
    )


def anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _html(part: Part) -> str:
    if isinstance(part, Figure):
        # Inline, so that the browser can search the labels.
        svg = rendered(part, "svg", dict.fromkeys(["Creator", "Date", "Format", "Type"])).decode()
        return f"<figure>{svg[svg.index('<svg') :]}</figure>\n"
    if isinstance(part, tables.Table):
        return _table(part)
    if isinstance(part, str):
        return f"<p>{_text(part)}</p>\n"
    return "<ul>" + "".join(f"<li>{_text(item)}</li>" for item in part) + "</ul>\n"


def _text(text: str) -> str:
    return escape(printable(text))


def _table(table: tables.Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = ["label"] * table.label_columns + ["number"] * len(table.header)
        return (
            "<tr>"
            + "".join(
                f'<{tag} class="{kind}">{_text(cell)}</{tag}>'
                for kind, cell in zip(kinds, cells, strict=False)
            )
            + "</tr>\n"
        )

    body = "".join(row("td", cells) for cells in table.rows)
    caption = f'<p class="caption">{_text(table.caption)}</p>' if table.caption else ""
    head = f"<caption>{_text(table.title)}</caption>{row('th', table.header)}"
    return f"<table>{head}{body}</table>{caption}\n"
