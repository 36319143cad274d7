"""The last two steps, whose outputs live under reports/ and are never evicted."""

import numpy as np

from severity_assets.collisions.tables import Cleaned
from severity_assets.defs.plan import Plan
from severity_assets.defs.run import COMMAND, FINAL, REPORT, Run, Step, code_version
from severity_assets.defs.stages import FITTING, model_identity
from severity_assets.errors import SeverityError
from severity_assets.features.impute import fill_gaps
from severity_assets.history.evaluations import StoredEvaluation, find_evaluation
from severity_assets.history.publish import judge, publish
from severity_assets.performance.costs import cost_matrix, select_costs
from severity_assets.performance.profile import Profile, profile_predictors
from severity_assets.results.document import Study, recorded_settings
from severity_assets.scoring.saved import Card, FinalFit, is_saved, model_folder, save_model
from severity_assets.storage.versions import hash_values

FINAL_CODE = (*FITTING, "scoring")


def report_step(plan: Plan) -> Step:
    """Its version leaves out the gate, which judges an evaluation but does not change it."""
    code = (*FITTING, "performance", "results", "report", "history", "scoring")
    return Step(
        name=REPORT,
        group="results",
        description="The verdict and every figure: report.html, metrics.json and the predictions.",
        kinds={"python", "html"},
        inputs=("cleaned_collisions", "encoded_collisions", "fold_splits", *plan.catalog),
        code_version=code_version(
            code, plan.description, recorded_settings(plan.settings), plan.versions
        ),
    )


def final_step(plan: Plan) -> Step:
    return Step(
        name=FINAL,
        group="results",
        description="The recommended model, fitted on all rows and saved for scoring.",
        kinds={"scikitlearn"},
        inputs=(REPORT, "encoded_collisions"),
        code_version=code_version(FINAL_CODE, plan.settings.models.final),
    )


def make_report(run: Run) -> tuple[StoredEvaluation, str | None, bool]:
    """The evaluation, now `latest`; the gate's complaint; and whether it was already there."""
    plan, key = run.plan, run.key(report_step(run.plan))
    evaluation = find_evaluation(plan.reports, key)
    cache_hit = bool(evaluation and evaluation.is_whole())
    if not (evaluation and cache_hit):
        run.progress("Comparing the models and writing the report")
        study = Study(
            plan.settings,
            plan.description,
            plan.catalog,
            plan.versions,
            run.value("cleaned_collisions"),
            run.value("encoded_collisions"),
            *run.bundles_and_rows,
            {name: run.value(name) for name in plan.catalog},
        )
        evaluation = publish(plan.reports, key, study)
    return *judge(evaluation, plan.settings.gate, as_latest=True), cache_hit


def find_report(run: Run) -> StoredEvaluation:
    """The evaluation of this run's data and settings, if it passes the gate as set now."""
    plan = run.plan
    evaluation = find_evaluation(plan.reports, run.key(report_step(plan), on_behalf_of=FINAL))
    if evaluation is None or not evaluation.is_whole():
        command = COMMAND.format(asset=FINAL)
        raise SeverityError(
            f"{FINAL} cannot run: {REPORT} is missing or out of date. Run: {command}"
        )
    evaluation, complaint = judge(evaluation, plan.settings.gate, as_latest=False)
    if complaint:
        raise SeverityError(complaint)
    return evaluation


def save_final_model(run: Run, evaluation: StoredEvaluation, name: str) -> bool:
    """Whether it did without fitting. A new evaluation of the same data reuses the cached fit."""
    plan, spec, folder = run.plan, run.plan.catalog[name], model_folder(evaluation, name)
    if is_saved(folder):
        return True
    version = code_version(FINAL_CODE, model_identity(spec), plan.versions["skops"])
    key = hash_values(version, run.content_hash("encoded_collisions"))
    entry = cached = run.store.get(FINAL, key)
    if entry is None:
        from severity_assets.scoring.estimator import fit_final

        run.progress(f"Fitting {name} on all rows")
        entry = run.store.put(FINAL, key, fit_final(spec, run.bundles), {})
    fit: FinalFit = entry.load(FinalFit)
    series, classes = evaluation.record.series, run.bundles.classes
    costs = select_costs(plan.settings.decision.costs, list(series.classes), classes)
    card = Card(
        name=name,
        evaluation=evaluation.folder.name,
        description=plan.description,
        target=series.target,
        synthetic=series.synthetic,
        classes=classes,
        costs=cost_matrix(costs, np.sum(fit.counts, axis=0)).tolist(),
        versions=plan.versions,
        vocabulary=fit.vocabulary,
        unknown_profile=_profile_unknown(run.value("cleaned_collisions"), fit),
    )
    save_model(folder, card, fit)
    return cached is not None


def _profile_unknown(cleaned: Cleaned, fit: FinalFit) -> Profile:
    unknown = fill_gaps(cleaned.unknown_predictors, cleaned.kinds)
    trained = profile_predictors(fit.patterns, fit.counts.sum(axis=1))
    return profile_predictors(unknown, np.ones(len(unknown)), like=trained)
