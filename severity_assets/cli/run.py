"""`severity run`."""

import argparse
import os

from severity_assets.cli.shared import (
    SOURCE_HELP,
    AddCommand,
    add_settings_options,
    print_table,
    say,
    status_line,
    tell,
)
from severity_assets.errors import SeverityError


def register(add_command: AddCommand) -> None:
    run = add_command("run", help="evaluate every model and write the report")
    run.add_argument(
        "source",
        nargs="?",
        help=f"{SOURCE_HELP}; or an ArcGIS layer to download, by its address or its name",
    )
    run.add_argument(
        "--trial",
        metavar="NAME",
        help="an experiment, which never changes the model in use or the gate's baseline",
    )
    add_settings_options(run)
    run.set_defaults(
        command=_run, when_stopped="Stopped. The next run resumes from the finished assets."
    )


def _run(options: argparse.Namespace) -> None:
    os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
    from severity_assets.defs.assets import Listener
    from severity_assets.defs.terminal import run_assets
    from severity_assets.history.evaluations import check_trial_name
    from severity_assets.plan import make_plan
    from severity_assets.report.folder import PAGE
    from severity_assets.report.rows import comparison_rows
    from severity_assets.report.sentences.changes import drift_warning
    from severity_assets.report.sentences.data import describe_data
    from severity_assets.settings import load_settings

    if options.trial is not None:
        check_trial_name(options.trial)
    plan = make_plan(load_settings(options.config, options.source, options.dataset), options.config)
    with status_line() as working:
        result = run_assets(plan, options.trial, Listener(working, _tell_finished))
    if result.evaluation:
        metrics, record = result.evaluation.read_metrics(), result.evaluation.record
        say("", describe_data(metrics), "")
        print_table(comparison_rows(metrics))
        gate = record.gate_sentences
        sentences = [*gate, *metrics.verdict] if result.problem else [*metrics.verdict, *gate]
        say("", *sentences, "")
        if metrics.notice:
            say(metrics.notice)
        say(f"Report: {result.evaluation.folder / PAGE}")
        if warning := drift_warning(metrics):
            tell(f"warning: {warning}")
    if result.adoption:
        say(" ".join(result.adoption.sentences))
    if result.problem:
        raise SeverityError(result.problem)


def _tell_finished(asset: str, cache_hit: bool) -> None:
    tell(f"{asset:<28}{'cached' if cache_hit else 'done'}")
