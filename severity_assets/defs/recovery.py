"""Frees the turn of a run whose process has died.

Runs take turns, and Dagster's default launcher cannot tell a dead run from a long one. This is a
sensor and not a setting of the instance, so that it needs no change to an existing `dagster.yaml`.
"""

import time

import dagster as dg
import psutil

from severity_assets.defs.automation import JOB

SECONDS_TO_START = 40
"""A launched run's process announces itself within a few seconds, before it loads any code."""
CLOCK_SLACK_SECONDS = 5
RETRY_TAG = "severity/in_place_of"
AUTOMATION_TAGS = {"dagster/sensor_name", "dagster/schedule_name"}
HOLDING_A_TURN = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


@dg.sensor(
    job=JOB,
    minimum_interval_seconds=10,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Fails runs whose process has died, and starts an automatic one again, once.",
)
def dead_runs(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    instance, requests = context.instance, []
    if not isinstance(instance.run_launcher, dg.DefaultRunLauncher):
        return dg.SensorResult(skip_reason="Runs are not processes of this machine.")
    for record in instance.get_run_records(dg.RunsFilter(statuses=HOLDING_A_TURN)):
        run = record.dagster_run
        if not _is_dead(instance, record):
            continue
        # It may have ended by itself since it was listed.
        current = instance.get_run_by_id(run.run_id)
        if current is None or current.is_finished:
            continue
        instance.report_run_failed(run, "The run's process died. Its finished assets are kept.")
        was_automatic = run.job_name == JOB.name and AUTOMATION_TAGS & run.tags.keys()
        if was_automatic and RETRY_TAG not in run.tags:
            requests.append(dg.RunRequest(run.run_id, tags={RETRY_TAG: run.run_id}))
    return dg.SensorResult(requests[:1])


def _is_dead(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    kinds = {dg.DagsterEventType.ENGINE_EVENT, dg.DagsterEventType.RUN_START}
    for entry in reversed(instance.all_logs(record.dagster_run.run_id, of_type=kinds)):
        if entry.dagster_event and entry.dagster_event.pid:
            return not is_running(entry.dagster_event.pid, since=entry.timestamp)
    return time.time() - record.update_timestamp.timestamp() > SECONDS_TO_START


def is_running(pid: int, since: float) -> bool:
    """A process that started later has only been given the same number."""
    try:
        process = psutil.Process(pid)
        is_same = process.create_time() <= since + CLOCK_SLACK_SECONDS
        return bool(is_same and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
