"""What several commands share."""

import argparse
import sys
from collections.abc import Callable

AddCommand = Callable[..., argparse.ArgumentParser]
"""Takes a command's name and `help`, and gives its parser."""

SOURCE_HELP = "a file, a folder or a quoted glob"


def add_settings_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--config", metavar="FILE", help="the settings file")
    command.add_argument("--dataset", metavar="NAME_OR_FILE", help="the dataset description")


def tell(message: str) -> None:
    print(message, file=sys.stderr)
