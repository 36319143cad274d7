"""The cached stages, in the order that the data flows."""

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.tables import Cleaned
from severity_assets.defs import checks, metadata
from severity_assets.defs.plan import Plan
from severity_assets.defs.run import FINAL, RAW, REPORT, Run, Stage, code_version
from severity_assets.defs.source import Source, read_source
from severity_assets.errors import ClusterError, SeverityError
from severity_assets.features.encode import Encoded, encode_collisions, map_classes
from severity_assets.features.impute import Imputed, impute_collisions
from severity_assets.features.split import Folds, assign_folds
from severity_assets.models.catalog import STUDY_FORESTS, ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.sources.raw import Raw
from severity_assets.storage.versions import library_versions, package_version

READING = ("datasets", "sources", "collisions")
READERS = ("charset-normalizer", "clevercsv", "isal", "python-calamine")
FEATURES = ("features", "collisions/tables.py")
FITTING = (*FEATURES, "models")


def build_stages(plan: Plan) -> dict[str, Stage]:
    tables = {stage.name: stage for stage in _table_stages(plan)}
    if taken := plan.catalog.keys() & {*tables, REPORT, FINAL}:
        raise SeverityError(f"models.custom.{taken.pop()}: another asset has this name.")
    return tables | {name: _model_stage(spec) for name, spec in plan.catalog.items()}


def _table_stages(plan: Plan) -> list[Stage]:
    description, settings = plan.description, plan.settings
    target_of = map_classes(description, settings.target)
    return [
        Stage(
            name=RAW,
            group="collisions",
            description="The source's rows as read, with a hash of their content.",
            kinds={"python", "parquet"},
            inputs=(),
            code_version=code_version(READING, description, library_versions(*READERS)),
            output=Raw,
            compute=lambda run: read_source(plan, run.source or Source()),
            show=metadata.show_raw,
        ),
        Stage(
            name="cleaned_collisions",
            group="collisions",
            description="Each record once, with a known severity and no column that gives it away.",
            kinds={"pandas", "parquet"},
            inputs=(RAW,),
            code_version=code_version(READING, description, settings.predictors),
            output=Cleaned,
            compute=lambda run: clean_collisions(run.load(RAW), description, settings.predictors),
            show=metadata.show_cleaned,
            checks=checks.CLEANED_CHECKS,
        ),
        Stage(
            name="imputed_collisions",
            group="features",
            description="Gaps filled by fixed rules that never look at the label.",
            kinds={"pandas", "parquet"},
            inputs=("cleaned_collisions",),
            code_version=code_version(FEATURES),
            output=Imputed,
            compute=lambda run: impute_collisions(run.value("cleaned_collisions")),
            show=metadata.show_imputed,
            checks=checks.IMPUTED_CHECKS,
        ),
        Stage(
            name="encoded_collisions",
            group="features",
            description="One-hot columns, their vocabulary, and the classes to predict.",
            kinds={"pandas", "parquet"},
            inputs=("imputed_collisions",),
            code_version=code_version(FEATURES, target_of),
            output=Encoded,
            compute=lambda run: encode_collisions(run.value("imputed_collisions"), target_of),
            show=metadata.show_encoded,
            checks=checks.ENCODED_CHECKS,
        ),
        Stage(
            name="fold_splits",
            group="features",
            description="Seeded folds that keep each collision whole, shared by every model.",
            kinds={"numpy", "parquet"},
            inputs=("encoded_collisions",),
            code_version=code_version(FEATURES, settings.validation),
            output=Folds,
            compute=lambda run: assign_folds(
                run.value("encoded_collisions").outcomes, settings.validation
            ),
            show=metadata.show_folds,
            checks=checks.FOLD_CHECKS,
        ),
    ]


def model_identity(spec: ModelSpec) -> tuple[object, ...]:
    """All that a model's fit depends on, beside the data and our code."""
    return spec.family, spec.options, spec.package and package_version(spec.package)


def _model_stage(spec: ModelSpec) -> Stage:
    def compute(run: Run) -> Predictions:
        # Imported here, because a cached run has no need of scikit-learn.
        from severity_assets.models.cross_validation import cross_validate

        if run.cluster_error:
            raise run.cluster_error
        try:
            scheduler = run.plan.settings.compute.dask_scheduler
            return cross_validate(spec, run.bundles, scheduler, run.progress)
        except ClusterError as error:
            run.cluster_error = error
            raise

    code = (*FITTING, "performance", "report/charts.py", "report/markdown.py")
    return Stage(
        name=spec.name,
        group="class_weight_study" if spec.name in STUDY_FORESTS else "other_models",
        description=spec.summary,
        kinds={"scikitlearn"},
        inputs=("encoded_collisions", "fold_splits"),
        code_version=code_version(code, model_identity(spec)),
        output=Predictions,
        compute=compute,
        show=metadata.show_model,
    )
