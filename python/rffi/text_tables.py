"""Tables for a terminal or a log. Their cells are text, never markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rffi.words import printable

_WIDTH_IN_A_FILE = 250


def plain_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    return console


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], label_columns: int) -> Table:
    """The columns after the first `label_columns` hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(
            name, justify="left" if index < label_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
