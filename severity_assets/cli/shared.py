"""What several commands share."""

import argparse
import sys
from collections.abc import Callable, Sequence

AddCommand = Callable[..., argparse.ArgumentParser]
"""Takes a command's name and `help`, and gives its parser."""

SOURCE_HELP = "a file, a folder or a quoted glob"


def add_settings_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--config", metavar="FILE", help="the settings file")
    command.add_argument("--dataset", metavar="NAME_OR_FILE", help="the dataset description")


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Cells are text, never markup, and are not cut or wrapped."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *body = ([Text(cell) for cell in row] for row in rows)
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, no_wrap=True)
    for row in body:
        table.add_row(*row)
    Console(width=10_000).print(table)
