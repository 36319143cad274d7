"""What several commands share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from severity_assets.errors import Tell, printable

AddCommand = Callable[..., argparse.ArgumentParser]
"""Takes a command's name and `help`, and gives its parser."""

SOURCE_HELP = "a file, a folder or a quoted glob"


def add_settings_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--config", metavar="FILE", help="the settings file")
    command.add_argument("--dataset", metavar="NAME_OR_FILE", help="the dataset description")


def say(*lines: str) -> None:
    """Prints a result."""
    _write(sys.stdout, lines)


def tell(message: str) -> None:
    """Prints a note or an error."""
    _write(sys.stderr, [message])


def _write(stream: TextIO, lines: Sequence[str]) -> None:
    with while_read(stream):
        print(*map(printable, lines), sep="\n", file=stream)


@contextmanager
def while_read(stream: TextIO) -> Iterator[None]:
    """A reader that leaves, as `head` does, neither stops the work nor changes the exit code."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def status_line() -> Iterator[Tell]:
    """On a terminal, shows what is being worked on, in one line. Do not `say` meanwhile."""
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda message: status.update(Text(printable(message)))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Cells are text, never markup, and are not cut or wrapped."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *body = ([Text(printable(cell, keep="")) for cell in row] for row in rows)
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, no_wrap=True)
    for row in body:
        table.add_row(*row)
    console = Console(width=10_000, color_system=None)
    with console.capture() as drawn:
        console.print(table)
    say(*(line.rstrip() for line in drawn.get().splitlines()))
