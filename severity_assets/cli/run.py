"""`severity run`."""

import argparse
import os

from severity_assets.cli.shared import SOURCE_HELP, AddCommand, add_settings_options


def register(add_command: AddCommand) -> None:
    run = add_command("run", help="evaluate every model and write the report")
    run.add_argument("source", nargs="?", help=f"{SOURCE_HELP}, or sdot to download Seattle's")
    run.set_defaults(command=_run)
    add_settings_options(run)


def _run(options: argparse.Namespace) -> None:
    os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
    from severity_assets.defs.plan import make_plan
    from severity_assets.defs.terminal import run_assets
    from severity_assets.settings import load_settings

    run_assets(make_plan(load_settings(options.config, options.source, options.dataset)))
