"""The cached assets, in the order that the data flows.

A function's positional parameters are the assets that it reads. Its keyword parameters are the
settings that it depends on, so a change of any other leaves its cached value in use. One that
takes `compute` hands its work to the workers, and returns at once.
"""

from severity_assets import checks
from severity_assets.checks import Checked
from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.defs import display, tables
from severity_assets.defs.resources import Compute
from severity_assets.defs.source import Source, read_source
from severity_assets.defs.stage import Stage, stage
from severity_assets.errors import Tell
from severity_assets.features.encode import Encoded, encode_collisions
from severity_assets.features.impute import Imputed, impute_collisions
from severity_assets.features.split import Folds, assign_folds
from severity_assets.findings.odds_table import RiskFactors
from severity_assets.findings.site_results import SiteRanking
from severity_assets.models.catalog import STUDY_FORESTS, ModelSpec
from severity_assets.models.pending import Pending
from severity_assets.models.predictions import Predictions
from severity_assets.settings import Rows, Target, Validation
from severity_assets.sources.raw import Raw
from severity_assets.storage.versions import library_versions, package_version

READERS = ("charset-normalizer", "clevercsv", "isal", "pyproj", "python-calamine")


@stage(
    group="collisions",
    kinds={"python", "parquet"},
    code=["sources.read", "datasets.sample"],
    identity=library_versions(*READERS),
    show=display.show_raw,
    table=tables.raw_table,
)
def raw_collisions(*, source: Source, description: Description, tell: Tell) -> Raw:
    """The source's rows as read, with a hash of their content."""
    return read_source(source, description, tell)


@stage(
    group="collisions",
    kinds={"pandas", "parquet"},
    code=["collisions.clean", "checks"],
    identity=library_versions("pyproj"),
    checks=[checks.ROWS_RECONCILE, checks.NO_LEAKS],
    show=display.show_cleaned,
    table=tables.cleaned_table,
)
def cleaned_collisions(
    raw_collisions: Raw, *, description: Description, predictors: list[str], rows: Rows
) -> Checked[Cleaned]:
    """Each record once, with a known severity and no column that gives it away."""
    cleaned = clean_collisions(raw_collisions, description, predictors, rows)
    return checks.check_cleaned(cleaned, raw_collisions, description)


@stage(
    group="features",
    kinds={"pandas", "parquet"},
    code=["features.impute", "checks"],
    checks=[checks.ROWS_RECONCILE, checks.NO_GAPS],
    show=display.show_imputed,
    table=tables.imputed_table,
)
def imputed_collisions(cleaned_collisions: Cleaned) -> Checked[Imputed]:
    """Gaps filled by fixed rules that never look at the label."""
    return checks.check_imputed(impute_collisions(cleaned_collisions), cleaned_collisions)


@stage(
    group="features",
    kinds={"pandas", "parquet"},
    code=["features.encode", "checks"],
    checks=[checks.ROWS_RECONCILE],
    show=display.show_encoded,
    table=tables.encoded_table,
)
def encoded_collisions(
    imputed_collisions: Imputed, *, target_classes: dict[str, str]
) -> Checked[Encoded]:
    """One-hot columns, their vocabulary, and the classes to predict."""
    encoded = encode_collisions(imputed_collisions, target_classes)
    return checks.check_encoded(encoded, imputed_collisions, target_classes)


@stage(
    group="features",
    kinds={"numpy", "parquet"},
    code=["features.split", "checks"],
    checks=[checks.FOLDS_APART, checks.TESTED_ONCE],
    show=display.show_folds,
    table=tables.folds_table,
)
def fold_splits(encoded_collisions: Encoded, *, validation: Validation) -> Checked[Folds]:
    """Seeded folds that keep each collision whole, shared by every model."""
    folds = assign_folds(encoded_collisions.outcomes, validation)
    return checks.check_folds(folds, encoded_collisions)


def model_stage(spec: ModelSpec) -> Stage:
    """The asset of one entry of the catalog."""

    @stage(
        name=spec.name,
        description=spec.summary,
        group="class_weight_study" if spec.name in STUDY_FORESTS else "other_models",
        kinds={"scikitlearn"},
        code=["models.cross_validation", "models.cluster"],
        identity=model_identity(spec),
        show=display.show_model,
        table=tables.predictions_of(spec.name),
    )
    def model(
        encoded_collisions: Encoded, fold_splits: Folds, *, compute: Compute
    ) -> Pending[Predictions]:
        return compute.validation(encoded_collisions, fold_splits).start(spec)

    return model


def model_identity(spec: ModelSpec) -> tuple[object, ...]:
    """All that a model's fit depends on, beside the data and our code."""
    return spec.family, spec.options, spec.package and package_version(spec.package)


@stage(
    group="findings",
    kinds={"scipy"},
    code=["findings.odds_ratios", "models.cluster"],
    show=display.show_risk_factors,
    table=RiskFactors.table,
)
def risk_factors(
    cleaned_collisions: Cleaned,
    encoded_collisions: Encoded,
    *,
    description: Description,
    target: Target,
    compute: Compute,
) -> Pending[RiskFactors]:
    """Which factors go with severity: odds ratios with the other factors held equal."""
    from severity_assets.findings.odds_ratios import start_risk_factors

    tables = cleaned_collisions, encoded_collisions
    return start_risk_factors(compute.workers(), *tables, description, target)


@stage(
    group="findings",
    kinds={"scikitlearn"},
    code=["findings.sites", "models.cluster"],
    show=display.show_sites,
    table=tables.sites_table,
)
def site_ranking(
    cleaned_collisions: Cleaned, *, description: Description, compute: Compute
) -> Pending[SiteRanking]:
    """Where: sites by the serious collisions to expect, with a test on the later years."""
    from severity_assets.findings.sites import rank_sites
    from severity_assets.models.parallel import start_task

    return start_task(compute.workers(), rank_sites, cleaned_collisions, description)


TABLES = (raw_collisions, cleaned_collisions, imputed_collisions, encoded_collisions, fold_splits)
FINDINGS = (risk_factors, site_ranking)
