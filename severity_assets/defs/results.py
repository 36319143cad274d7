"""The last two assets, whose outputs live under reports/ and are never evicted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import dagster as dg
import pandas as pd

from severity_assets.checks import name_settings_file
from severity_assets.defs.ahead import is_selected
from severity_assets.defs.assets import Events, Listener, Step, is_synthetic
from severity_assets.defs.display import show_report
from severity_assets.defs.handles import (
    FINAL,
    IO_MANAGER,
    REPORT,
    Graph,
    Handle,
    ReportHandle,
    require,
    require_report,
)
from severity_assets.defs.report_server import report_link
from severity_assets.defs.resources import COMPUTE, HOME
from severity_assets.defs.stages import model_identity
from severity_assets.errors import SeverityError
from severity_assets.features.bundles import gather_bundles
from severity_assets.history.evaluations import find_evaluation
from severity_assets.history.in_use import offer_model
from severity_assets.history.judge import Judgement, judge
from severity_assets.history.origin import Origin, find_origin
from severity_assets.history.publish import publish
from severity_assets.history.record import StoredEvaluation
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.pending import Pending
from severity_assets.plan import Plan
from severity_assets.report.folder import PAGE, write_files
from severity_assets.report.sentences.changes import drift_warning
from severity_assets.report.verdict import with_verdict
from severity_assets.results.metrics import Earlier, Metrics
from severity_assets.results.recorded import record_settings
from severity_assets.scoring.card import write_card
from severity_assets.scoring.saved import FinalFit, is_saved, save_model
from severity_assets.storage.cache import Entry
from severity_assets.storage.versions import hash_code, hash_values, library_versions
from severity_assets.study import gather_study

GATE, NO_DRIFT = "gate", "no_drift"
REPORT_CODE = ("study", "results.document", "report.folder", "report.verdict", "history.publish")
FINAL_CODE = ("scoring.estimator", "storage.cache")


def report_version(plan: Plan) -> str:
    """It leaves out the gate, which judges an evaluation but does not change it."""
    settings = record_settings(plan.settings)
    return hash_values(hash_code(*REPORT_CODE), plan.description, settings, plan.versions)


def report_asset(graph: Graph, code_version: str, listener: Listener | None) -> dg.AssetsDefinition:
    plan = graph.plan

    @dg.asset(
        group_name="results",
        kinds={"python", "html"},
        ins={name: dg.AssetIn(dagster_type=Handle) for name in graph.report_inputs},
        code_version=code_version,
        check_specs=[
            dg.AssetCheckSpec(
                GATE,
                asset=REPORT,
                description="The model to be saved meets the [gate] settings, if there are any.",
                blocking=True,
            ),
            dg.AssetCheckSpec(
                NO_DRIFT, asset=REPORT, description="Recent rows are recorded as earlier ones were."
            ),
        ],
        io_manager_key=IO_MANAGER,
        required_resource_keys={HOME, COMPUTE},
    )
    def metrics_report(context: dg.AssetExecutionContext, **given: Handle) -> Events:
        """The verdict and every answer: report.html, metrics.json and the tables."""
        step, inputs = Step(context, listener), {name: given[name] for name in graph.report_inputs}
        with step.explaining_errors():
            require(REPORT, inputs, plan, step.home)
            key, account = graph.key(REPORT, inputs), inputs["cleaned_collisions"].stored
            data_hash = account.read_field("account")["data_hash"]
            origin = find_origin(plan.description, plan.settings.dataset, data_hash)
            stored = find_evaluation(step.home.reports, key, step.home.trial)
            cache_hit = stored is not None and stored.is_whole()
            if stored is None or not cache_hit:
                stored = _publish(key, origin, inputs, plan, step)
            judgement = judge(stored, plan.settings, as_latest=True, origin=origin)
            metrics = judgement.evaluation.read_metrics()
        page, gate_outcome = stored.folder / PAGE, " ".join(judgement.sentences)
        opening = [] if judgement.passed else judgement.sentences
        step.log(f"{' '.join([*opening, *metrics.verdict])} Report: {page}")
        failures = {
            GATE: "" if judgement.passed else _explain_miss(judgement, plan),
            NO_DRIFT: drift_warning(metrics),
        }
        yield from step.finish(
            ReportHandle(inputs, judgement.evaluation),
            key,
            report_link(page) | show_report(metrics, opening).to_metadata(),
            cache_hit=cache_hit,
            is_synthetic=is_synthetic(inputs),
            failures={name: problem for name, problem in failures.items() if problem},
            remarks={GATE: gate_outcome},
        )

    return metrics_report


def _explain_miss(judgement: Judgement, plan: Plan) -> str:
    """The settings file is named here and not in the report, which may be passed on."""
    return " ".join([*judgement.sentences, name_settings_file(plan.settings_file)])


def _publish(
    key: str, origin: Origin, inputs: Mapping[str, Handle], plan: Plan, step: Step
) -> StoredEvaluation:
    # Imported here, because a run that finds its report has no need of SciPy.
    from severity_assets.results.document import build_metrics

    step.tell("Comparing the models")
    study = gather_study(
        plan,
        inputs["cleaned_collisions"].value,
        inputs["encoded_collisions"].value,
        inputs["fold_splits"].value,
        {name: inputs[name].value for name in plan.catalog},
        inputs["risk_factors"].value,
        inputs["site_ranking"].value,
    )
    name = plan.settings.models.final or study.assessment.recommended
    if name and is_selected(step.context, FINAL):
        # Writing the report keeps only one core busy. Any error is for the final step to report.
        with suppress(SeverityError):
            _start_fit(plan.catalog[name], inputs, step)
    # Its reasons need the folds' fits, which a change to the page alone must not make again.
    contents = [each.stored.content_hash for each in inputs.values()]
    settings = plan.description, plan.target, plan.settings.decision.review_share
    review_key = hash_values(hash_code("results.study"), settings, contents)

    def list_for_review() -> pd.DataFrame:
        with step.compute.working():
            return study.list_for_review(step.compute.workers(), step.tell)

    review_list = step.home.cache.fetch("review_list", review_key, pd.DataFrame, list_for_review)
    step.tell("Writing the report")

    def write(folder: Path, name: str, earlier: Sequence[Earlier]) -> Metrics:
        metrics = with_verdict(build_metrics(study, review_list, name, earlier))
        write_files(study, review_list, metrics, folder)
        return metrics

    return publish(step.home.reports, key, study.lineage, origin, write, step.home.trial)


def final_asset(graph: Graph, code_version: str, listener: Listener | None) -> dg.AssetsDefinition:
    plan = graph.plan

    @dg.asset(
        group_name="results",
        kinds={"scikitlearn"},
        code_version=code_version,
        io_manager_key=IO_MANAGER,
        required_resource_keys={HOME, COMPUTE},
    )
    def final_model(context: dg.AssetExecutionContext, metrics_report: ReportHandle) -> Events:
        """The recommended model, fitted on all rows and saved for scoring."""
        step, cache_hit = Step(context, listener), True
        with step.explaining_errors():
            stored = require_report(FINAL, metrics_report, plan, step.home)
            judgement = judge(stored, plan.settings, as_latest=False)
            if not judgement.passed:
                raise SeverityError(_explain_miss(judgement, plan))
            name = judgement.model
            if name and not is_saved(stored.model_folder(name)):
                cache_hit = _save(name, stored, metrics_report.inputs, plan, step)
            adoption = offer_model(stored, name)
        outcome = " ".join(adoption.sentences)
        step.log(outcome)
        shown: dict[str, object] = {"outcome": outcome, "in_use": adoption.in_use}
        if name:
            shown |= {"model": name, "path": dg.MetadataValue.path(stored.model_folder(name))}
        yield from step.finish(
            adoption,
            hash_values(stored.record.key, name),
            shown,
            cache_hit=cache_hit,
            is_synthetic=is_synthetic(metrics_report.inputs),
        )

    return final_model


def _save(
    name: str, stored: StoredEvaluation, inputs: Mapping[str, Handle], plan: Plan, step: Step
) -> bool:
    """Saves the model, and returns True if the fit came from the cache."""
    spec, cleaned = plan.catalog[name], inputs["cleaned_collisions"].value
    key, entry = _start_fit(spec, inputs, step)
    card = write_card(spec, stored.read_metrics(), plan.description, plan.settings, cleaned)
    if entry:
        fit = entry.load(FinalFit)
    else:
        fit = step.compute.finish((FINAL, key), step.tell)
        step.home.cache.put(FINAL, key, fit)
    save_model(stored.model_folder(name), card, fit)
    return entry is not None


def _start_fit(
    spec: ModelSpec, inputs: Mapping[str, Handle], step: Step
) -> tuple[str, Entry | None]:
    """The key of the fit on all rows, and its entry in the cache. Without one, it is under way."""
    encoded = inputs["encoded_collisions"]

    def submit() -> Pending[FinalFit]:
        from severity_assets.scoring.estimator import start_final

        bundles, _ = gather_bundles(encoded.value, inputs["fold_splits"].value)
        seconds = inputs[spec.name].value.memory.seconds_per_fit
        return start_final(step.compute.workers(), spec, bundles, seconds)

    version = hash_code(*FINAL_CODE), model_identity(spec), library_versions("skops")
    key = hash_values(version, encoded.stored.content_hash)
    entry = step.home.cache.get(FINAL, key)
    if entry is None:
        step.compute.start((FINAL, key), submit)
    return key, entry
