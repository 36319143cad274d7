"""`severity run`."""

import argparse
import os

from severity_assets.cli.shared import (
    SOURCE_HELP,
    AddCommand,
    add_settings_options,
    print_table,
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
    run.set_defaults(command=_run)


def _run(options: argparse.Namespace) -> None:
    os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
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
    plan = make_plan(load_settings(options.config, options.source, options.dataset))
    result = run_assets(plan, options.trial)
    if result.evaluation:
        metrics, record = result.evaluation.read_metrics(), result.evaluation.record
        print("", describe_data(metrics), "", sep="\n")
        print_table(comparison_rows(metrics))
        gate = record.gate_sentences
        sentences = [*gate, *metrics.verdict] if result.problem else [*metrics.verdict, *gate]
        print("", *sentences, "", sep="\n")
        if metrics.notice:
            print(metrics.notice)
        print(f"Report: {result.evaluation.folder / PAGE}", flush=True)
        if warning := drift_warning(metrics):
            tell(f"warning: {warning}")
    if result.adoption:
        print(*result.adoption.sentences)
    if result.problem:
        raise SeverityError(result.problem)
