"""A study on standard output."""

import rich.table
from rich import box
from rich.console import Console

from rffi.evaluation.study import Study
from rffi.report import tables

_PAIRS_SHOWN = 5
_WIDTH = 100


def print_study(study: Study) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH
    shown = [tables.accuracies(study)]
    if study.is_benchmark:
        shown += [tables.importances(study), tables.correlations(study)]
    else:
        shown += [tables.open_set(study), tables.confused_pairs(study.results[0], _PAIRS_SHOWN)]

    console.print(tables.describe_data(study))
    for table in shown:
        if table.rows:
            console.print(f"\n{table.title}", style="bold")
            console.print(_grid(table))
            if table.caption:
                console.print(table.caption, style="dim")
    for note in study.notes:
        console.print(f"\n{note}")


def _grid(table: tables.Table) -> rich.table.Table:
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for index, name in enumerate(table.header):
        grid.add_column(
            name, justify="left" if index < table.label_columns else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*row)
    return grid
