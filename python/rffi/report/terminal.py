"""A study on standard output."""

from rffi.evaluation.study import Study
from rffi.report import tables
from rffi.text_tables import grid, plain_console
from rffi.words import printable

_PAIRS_SHOWN = 5
_WIDTH = 100
_MOST_MATRIX_VALUES = 8


def print_study(study: Study) -> None:
    console = plain_console()
    console.width = min(console.width, _WIDTH)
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
            console.print(grid([*map(printable, table.header)], table.rows, table.label_columns))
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
