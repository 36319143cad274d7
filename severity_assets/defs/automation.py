"""A sensor for changed data and a weekly schedule. Neither evaluates synthetic data."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import dagster as dg

from severity_assets.defs.source import Source, find_download, list_files, read_source
from severity_assets.errors import SeverityError
from severity_assets.plan import Plan, make_plan
from severity_assets.settings import find_home, load_settings
from severity_assets.sources.find import SourceFile, fingerprint
from severity_assets.storage.versions import hash_values

JOB = dg.define_asset_job(
    "evaluate_severity", description="Every asset, from the source to the saved model."
)
NO_REAL_DATA = "There is no real data to evaluate: the source is unset or synthetic."


@dataclass(frozen=True)
class Cursor:
    listing: str = ""
    """A hash of the files' names, sizes and times at the last tick."""
    examined: bool = False
    """Whether the content behind that listing has been hashed."""
    content: str = ""
    n_changes: int = 0
    """Part of the run key, so that going back to earlier content is a change too."""


def watch(plan: Plan, cursor: Cursor) -> tuple[dg.RunRequest | dg.SkipReason, Cursor]:
    """Files are read only once they have stood still from one tick to the next."""
    if find_download(plan, find_home()):
        return dg.SkipReason("The schedule downloads this source."), cursor
    paths = list_files(plan, find_home())
    listing = _listing(paths)
    if listing != cursor.listing:
        waiting = dg.SkipReason("Waiting for the files to stand still.")
        return waiting, replace(cursor, listing=listing, examined=False)
    if cursor.examined:
        return dg.SkipReason("Nothing has changed."), cursor
    files = fingerprint(paths)
    content = hash_values([(file.name, file.sha256) for file in files])
    if _listing(paths) != listing:
        return dg.SkipReason("The files changed while they were hashed."), cursor
    if content == cursor.content:
        return dg.SkipReason("The content is the same."), replace(cursor, examined=True)
    cursor = Cursor(listing, True, content, cursor.n_changes + 1)
    if not _is_real(plan, files):
        return dg.SkipReason(NO_REAL_DATA), cursor
    return dg.RunRequest(run_key=f"{cursor.n_changes}-{content}"), cursor


def _listing(paths: list[Path]) -> str:
    stats = {str(path): path.stat() for path in paths}
    return hash_values({k: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for k, s in stats.items()})


def _is_real(plan: Plan, files: tuple[SourceFile, ...]) -> bool:
    try:
        return bool(files) and not read_source(Source(files), plan.description).synthetic
    except SeverityError:
        return True  # so that a run fails with the cause, where people will see it


def build_sensor(plan: Plan) -> dg.SensorDefinition:
    @dg.sensor(
        job=JOB,
        minimum_interval_seconds=plan.settings.schedule.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Starts one run when the source's content changes.",
    )
    def source_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            result, cursor = watch(
                make_plan(load_settings()), Cursor(**json.loads(context.cursor or "{}"))
            )
        except FileNotFoundError as error:
            return dg.SkipReason(f"{error.filename} has just gone.")
        context.update_cursor(json.dumps(asdict(cursor)))
        return result

    return source_changed


def build_schedule(plan: Plan) -> dg.ScheduleDefinition:
    def weekly_evaluation(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Evaluates again, downloading first if the source is a service."""
        current = make_plan(load_settings())
        if find_download(current, find_home()):
            return dg.RunRequest()
        is_real = _is_real(current, fingerprint(list_files(current, find_home())))
        return dg.RunRequest() if is_real else dg.SkipReason(NO_REAL_DATA)

    schedule = plan.settings.schedule
    try:
        return dg.schedule(
            schedule.cron,
            job=JOB,
            execution_timezone=schedule.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )(weekly_evaluation)
    except dg.DagsterInvalidDefinitionError:
        raise SeverityError(
            f"schedule.cron: {schedule.cron!r} is not a cron expression like '0 6 * * 1'."
        ) from None
