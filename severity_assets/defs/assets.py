"""The steps as Dagster assets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import dagster as dg

from severity_assets.defs import results
from severity_assets.defs.metadata import markdown, to_dagster
from severity_assets.defs.plan import Plan
from severity_assets.defs.run import RAW, REPORT, Run, Shown, Stage, Step, describe_failures
from severity_assets.errors import SeverityError
from severity_assets.history.evaluations import PAGE
from severity_assets.report.markdown import bullets, comparison_table, drift_lines, escape
from severity_assets.report.verdict import SYNTHETIC_NOTICE
from severity_assets.scoring.saved import make_current, model_folder
from severity_assets.storage.files import explain_disk_errors
from severity_assets.storage.versions import hash_values

RUN_RESOURCE = "severity_run"
PROBLEM = "problem"
"""The metadata key under which a failure or a failed check explains itself."""


@dataclass(frozen=True)
class Outcome:
    data_version: str
    cache_hit: bool
    shown: Shown
    failures: dict[str, str] = field(default_factory=dict)
    """By failed check, what is wrong and what to do."""


def build_assets(plan: Plan, stages: dict[str, Stage]) -> list[dg.AssetsDefinition]:
    report, gate = results.report_step(plan), plan.settings.gate
    report = replace(report, code_version=hash_values(report.code_version, gate)[:16])
    report_checks = [
        _check_spec(report, "gate", "The recommended model meets the [gate] settings, if any."),
        _check_spec(report, "no_drift", "Recent rows are recorded as earlier ones were.", False),
    ]
    return [
        *(_stage_asset(stage) for stage in stages.values()),
        _asset(report, _report, report_checks),
        _asset(results.final_step(plan), _final_model),
    ]


def _check_spec(
    step: Step, name: str, description: str, blocking: bool = True
) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(name, asset=step.name, description=description, blocking=blocking)


def _asset(
    step: Step, work: Callable[[Run], Outcome], checks: Sequence[dg.AssetCheckSpec] = ()
) -> dg.AssetsDefinition:
    @dg.asset(
        name=step.name,
        group_name=step.group,
        description=step.description,
        kinds=step.kinds,
        deps=step.inputs,
        code_version=step.code_version,
        check_specs=checks,
        required_resource_keys={RUN_RESOURCE},
    )
    def materialize(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
        run: Run = getattr(context.resources, RUN_RESOURCE)
        run.progress = context.log.info
        try:
            with explain_disk_errors(run.plan.home):
                outcome = work(run)
        except SeverityError as error:
            raise dg.Failure(str(error), {PROBLEM: str(error)}, allow_retries=False) from None
        synthetic = run.shown(RAW)["synthetic"]
        if synthetic and step.name in (RAW, REPORT):
            context.log.warning(SYNTHETIC_NOTICE)
        shown = {"data": SYNTHETIC_NOTICE if synthetic else None, "cache_hit": outcome.cache_hit}
        return dg.MaterializeResult(
            metadata=to_dagster(shown | outcome.shown),
            data_version=dg.DataVersion(outcome.data_version),
            check_results=[_check_result(context, spec, outcome) for spec in checks],
        )

    return materialize


def _check_result(
    context: dg.AssetExecutionContext, spec: dg.AssetCheckSpec, outcome: Outcome
) -> dg.AssetCheckResult:
    problem = outcome.failures.get(spec.name)
    if problem:
        (context.log.error if spec.blocking else context.log.warning)(problem)
    return dg.AssetCheckResult(
        check_name=spec.name,
        passed=not problem,
        severity=dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN,
        description=escape(problem) if problem else None,
        metadata={PROBLEM: problem} if problem else {},
    )


def _stage_asset(stage: Stage) -> dg.AssetsDefinition:
    def work(run: Run) -> Outcome:
        entry, cache_hit = run.materialize(stage)
        shown = run.shown(stage.name) | {"path": dg.MetadataValue.path(entry.folder)}
        return Outcome(entry.content_hash, cache_hit, shown, describe_failures(stage, entry))

    checks = [_check_spec(stage, check.name, check.description) for check in stage.checks]
    try:
        return _asset(stage, work, checks)
    except dg.DagsterInvalidDefinitionError:
        raise SeverityError(f"models.custom.{stage.name}: Dagster reserves this name.") from None


def _report(run: Run) -> Outcome:
    evaluation, complaint, cache_hit = results.make_report(run)
    metrics, record = evaluation.read_metrics(), evaluation.record
    run.progress(f"{' '.join(metrics['verdict'])} Report: {evaluation.folder / PAGE}")
    shown = {
        "verdict": markdown(bullets(metrics["verdict"])),
        "comparison": markdown(comparison_table(metrics)),
        "report": dg.MetadataValue.path(evaluation.folder / PAGE),
        "recommended": metrics["recommended"] or "none",
    } | record.headline.model_dump(
        include={"rows_used", "log_loss", "worst_class_auc", "review_recall"}
    )
    failures = {"gate": complaint} if complaint else {}
    if drift := drift_lines(metrics):
        advice = "If the recording has changed, map the new spellings or leave the predictor out."
        failures["no_drift"] = " ".join(
            [f"Drift since {metrics['drift']['start']}:", *drift, advice]
        )
    return Outcome(record.key, cache_hit, shown, failures)


def _final_model(run: Run) -> Outcome:
    evaluation = results.find_report(run)
    name = run.plan.settings.models.final or evaluation.read_metrics()["recommended"]
    version = hash_values(evaluation.record.key, name)
    if name is None:
        message = "No model is recommended, so none was saved. Any earlier model stays in use."
        run.progress(message)
        return Outcome(version, True, {"outcome": message})
    cache_hit = results.save_final_model(run, evaluation, name)
    make_current(evaluation, name)
    folder = dg.MetadataValue.path(model_folder(evaluation, name))
    shown = {"outcome": f"Saved {name} for `severity score`.", "model": name, "path": folder}
    return Outcome(version, cache_hit, shown)
