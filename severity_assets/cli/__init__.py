"""The `severity` command. Each subcommand imports only what it needs, to start quickly."""

import argparse
import sys
from collections.abc import Sequence

from severity_assets.cli import describe, export, history, run, sample, score, ui
from severity_assets.cli.shared import tell, while_read
from severity_assets.errors import SeverityError
from severity_assets.startup import relax_garbage_collection


def main(arguments: Sequence[str] | None = None) -> int:
    relax_garbage_collection()
    options = _parser().parse_args(arguments)
    try:
        with while_read(sys.stdout):
            options.command(options)
    except SeverityError as error:
        tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        tell(options.when_stopped)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="severity",
        description="How well can road-collision severity be predicted?",
        suggest_on_error=True,
    )
    parser.set_defaults(when_stopped="Stopped.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (run, ui, sample, describe, score, history, export):
        module.register(commands.add_parser)
    return parser
