"""A study on standard output."""

import rich.table
from rich import box
from rich.console import Console

from rffi.evaluation.study import Study
from rffi.report import tables
from rffi.words import printable

_PAIRS_SHOWN = 5
_WIDTH = 100
_MOST_MATRIX_VALUES = 8


def print_study(study: Study) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH
    shown = [tables.accuracies(study)]
    if study.is_benchmark:
        shown += [tables.importances(study), tables.correlations(study)]
    else:
        matrices = [tables.transfer(r) for r in study.results if r.matrix is not None]
        shown += [tables.verdicts(study), *map(_narrow, matrices), tables.open_set(study)]
        shown.append(tables.confused_pairs(study.results[0], _PAIRS_SHOWN))

    console.print(tables.describe_data(study))
    for table in shown:
        if table.rows:
            console.print(f"\n{printable(table.title)}", style="bold")
            console.print(_grid(table))
            if table.caption:
                console.print(printable(table.caption), style="dim")
    for note in study.notes:
        console.print(f"\n{printable(note)}")


def _narrow(matrix: tables.Table) -> tables.Table:
    """Of a matrix too wide for a terminal, its last row turned upright."""
    if len(matrix.header) - 1 <= _MOST_MATRIX_VALUES:
        return matrix
    rows = list(zip(matrix.header, matrix.rows[-1], strict=True))[1:]
    caption = "--report and --json hold the whole matrix."
    return tables.Table(matrix.title, ["Tested on", "Trained on all others"], rows, 1, caption)


def _grid(table: tables.Table) -> rich.table.Table:
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for index, name in enumerate(table.header):
        grid.add_column(
            printable(name),
            justify="left" if index < table.label_columns else "right",
            overflow="fold",
        )
    for row in table.rows:
        grid.add_row(*map(printable, row))
    return grid
