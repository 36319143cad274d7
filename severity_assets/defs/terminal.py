"""`severity run`: the same assets in this process, with progress and a short summary."""

import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from severity_assets.defs.assemble import build_definitions
from severity_assets.defs.assets import PROBLEM
from severity_assets.defs.automation import JOB
from severity_assets.defs.plan import Plan
from severity_assets.defs.run import FINAL, REPORT
from severity_assets.errors import SeverityError
from severity_assets.history.evaluations import read_evaluation
from severity_assets.report.markdown import comparison_rows, describe_data


class Progress(logging.Handler):
    """Prints a line for each asset and, on a terminal, what the running one is doing."""

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "dagster_event", None)
        clear = "\r\033[K" if sys.stderr.isatty() else ""
        if event and event.is_step_materialization:
            made = event.materialization
            state = "cached" if made.metadata["cache_hit"].value else "done"
            print(f"{clear}{made.asset_key.to_user_string():<28}{state}", file=sys.stderr)
        elif not event and clear and record.levelno == logging.INFO:
            message = record.getMessage().split(" - ", 3)[-1]
            print(f"{clear}{message[:78]}", end="", file=sys.stderr, flush=True)


def run_assets(plan: Plan) -> None:
    @dg.logger
    def progress(context: dg.InitLoggerContext) -> logging.Logger:
        logger = logging.Logger("severity", logging.DEBUG)
        logger.addHandler(Progress())
        return logger

    definitions = dg.Definitions.merge(
        build_definitions(plan), dg.Definitions(loggers={"progress": progress})
    )
    shared = os.environ.get("DAGSTER_HOME")
    with dg.DagsterInstance.get() if shared else dg.DagsterInstance.ephemeral() as instance:
        job = definitions.resolve_job_def(JOB.name)
        result = job.execute_in_process(
            {"loggers": {"progress": {}}}, instance, raise_on_error=False
        )
    made = {
        event.asset_key.to_user_string(): event.materialization.metadata
        for event in result.get_asset_materialization_events()
        if event.asset_key
    }
    if REPORT in made:
        print(*_summary(Path(str(made[REPORT]["report"].value))), sep="\n")
    if FINAL in made:
        print(made[FINAL]["outcome"].value)
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    for check in failed:
        if check.severity == dg.AssetCheckSeverity.WARN:
            print(f"warning: {check.metadata[PROBLEM].value}", file=sys.stderr)
    if not result.success:
        blocking = [check for check in failed if check.severity == dg.AssetCheckSeverity.ERROR]
        problems = [str(check.metadata[PROBLEM].value) for check in blocking]
        raise SeverityError(" ".join(problems) or _cause(result))


def _cause(result: Any) -> str:
    """A user's mistake in one sentence; a fault of ours with its traceback."""
    for event in result.all_events:
        if event.is_step_failure:
            failure = event.step_failure_data
            if failure.user_failure_data:
                return str(failure.user_failure_data.description)
            if "Interrupt" in failure.error.cls_name:
                raise KeyboardInterrupt
            return f"{event.step_key} failed unexpectedly:\n{failure.error.to_string()}"
    raise KeyboardInterrupt


def _summary(page: Path) -> Iterator[str]:
    metrics = read_evaluation(page.parent).read_metrics()
    rows = comparison_rows(metrics)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("", describe_data(metrics), "")
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    yield from ("", *metrics["verdict"], "")
    if metrics["notice"]:
        yield metrics["notice"]
    yield f"Report: {page}"
