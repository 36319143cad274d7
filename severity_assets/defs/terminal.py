"""`severity run`: the same assets in this process, with a listener in place of the log."""

import logging
import os
from dataclasses import dataclass

import dagster as dg

from severity_assets.defs.assemble import build_definitions
from severity_assets.defs.assets import Listener
from severity_assets.defs.automation import JOB
from severity_assets.defs.handles import FINAL, REPORT
from severity_assets.history.in_use import Adoption
from severity_assets.history.record import StoredEvaluation
from severity_assets.plan import Plan


@dataclass(frozen=True)
class RunResult:
    evaluation: StoredEvaluation | None
    """None if the run ended before the report."""
    adoption: Adoption | None
    problem: str | None
    """Why the run failed, if it did."""


def run_assets(plan: Plan, trial: str | None, listener: Listener) -> RunResult:
    @dg.logger
    def silent(context: dg.InitLoggerContext) -> logging.Logger:
        logger = logging.Logger("severity")
        logger.addHandler(logging.NullHandler())
        return logger

    definitions = dg.Definitions.merge(
        build_definitions(plan, trial, listener), dg.Definitions(loggers={"silent": silent})
    )
    is_shared = os.environ.get("DAGSTER_HOME")
    with dg.DagsterInstance.get() if is_shared else dg.DagsterInstance.ephemeral() as instance:
        job = definitions.resolve_job_def(JOB.name)
        result = job.execute_in_process({"loggers": {"silent": {}}}, instance, raise_on_error=False)
    made = {event.step_key for event in result.get_asset_materialization_events()}
    return RunResult(
        result.output_for_node(REPORT).evaluation if REPORT in made else None,
        result.output_for_node(FINAL) if FINAL in made else None,
        None if result.success else _cause(result),
    )


def _cause(result: dg.ExecuteInProcessResult) -> str:
    """A user's mistake in one sentence; a fault of ours with its traceback."""
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            return str(failure.user_failure_data.description)
        if failure.error and "Interrupt" not in str(failure.error.cls_name):
            return f"{event.step_key} failed unexpectedly:\n{failure.error.to_string()}"
    raise KeyboardInterrupt
