"""The whole study as plain calls: the same functions and guards that the assets run."""

from collections.abc import Mapping

from severity_assets import checks
from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.tables import Cleaned
from severity_assets.errors import Tell
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import Encoded, encode_collisions
from severity_assets.features.impute import impute_collisions
from severity_assets.features.split import Folds, assign_folds
from severity_assets.findings.odds_table import RiskFactors
from severity_assets.findings.site_results import SiteRanking
from severity_assets.models.catalog import in_order_of_work
from severity_assets.models.predictions import Predictions
from severity_assets.plan import Plan
from severity_assets.results.study import Study
from severity_assets.sources.raw import Raw


def run_study(raw: Raw, plan: Plan, tell: Tell) -> Study:
    """Raises SeverityError wherever an asset or one of its blocking checks would fail."""
    # Imported here, because a cached run, which loads this module, has no need of scikit-learn.
    from severity_assets.findings.odds_ratios import start_risk_factors
    from severity_assets.findings.sites import rank_sites
    from severity_assets.models.cluster import open_workers
    from severity_assets.models.cross_validation import CrossValidation
    from severity_assets.models.parallel import start_task

    description, dataset = plan.description, plan.settings.dataset
    tell("Cleaning the rows")
    cleaned = clean_collisions(raw, description, plan.predictors, plan.rows)
    checks.check_cleaned(cleaned, raw, description).require(dataset)
    del raw  # the largest value of all

    tell("Encoding the predictors")
    imputed = checks.check_imputed(impute_collisions(cleaned), cleaned).require(dataset)
    encoded = encode_collisions(imputed, plan.target_classes)
    checks.check_encoded(encoded, imputed, plan.target_classes).require(dataset)
    folds = assign_folds(encoded.outcomes, plan.validation)
    checks.check_folds(folds, encoded).require(dataset)

    bundles, _ = gather_bundles(encoded, folds)
    with open_workers(plan.settings.compute.dask_scheduler) as workers:
        factors = start_risk_factors(workers, cleaned, encoded, description, plan.target)
        sites = start_task(workers, rank_sites, cleaned, description)
        validation = CrossValidation(workers, bundles)
        models = {spec.name: validation.start(spec) for spec in in_order_of_work(plan.catalog)}
        findings = factors.wait(tell), sites.wait(tell)
        done = {name: model.wait(tell) for name, model in models.items()}
    predictions = {name: done[name] for name in plan.catalog}
    return gather_study(plan, cleaned, encoded, folds, predictions, *findings)


def gather_study(
    plan: Plan,
    cleaned: Cleaned,
    encoded: Encoded,
    folds: Folds,
    predictions: Mapping[str, Predictions],
    risk_factors: RiskFactors,
    sites: SiteRanking,
) -> Study:
    return Study(
        plan.settings,
        plan.description,
        plan.catalog,
        plan.versions,
        cleaned,
        encoded,
        *gather_bundles(encoded, folds),
        dict(predictions),
        risk_factors,
        sites,
    )
