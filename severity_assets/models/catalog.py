"""Every model that a run evaluates. Plain data, so that a cached run never imports scikit-learn."""

from dataclasses import dataclass, field
from typing import Any, Literal

from severity_assets.errors import SeverityError
from severity_assets.settings import CustomModel, Settings

BASELINE = "majority_baseline"
UNWEIGHTED, BALANCED, BALANCED_SUBSAMPLE = STUDY_FORESTS = (
    "forest_unweighted",
    "forest_balanced",
    "forest_balanced_subsample",
)

Family = Literal["baseline", "logistic", "boosting", "forest", "resampled", "outside"]


@dataclass(frozen=True)
class ModelSpec:
    name: str
    label: str
    summary: str
    family: Family
    options: dict[str, Any] = field(default_factory=dict)
    """Everything that can change the fit, so part of the cache key."""

    @property
    def package(self) -> str | None:
        """The package beyond scikit-learn on which the fit depends."""
        if self.family == "outside":
            return str(self.options["classifier"]).partition(".")[0]
        return "imblearn" if self.family == "resampled" else None


def list_models(settings: Settings) -> dict[str, ModelSpec]:
    """A new built-in model is one entry in `_defaults` or `_extras`."""
    seed = {"seed": settings.validation.seed}
    forest = seed | {"n_trees": settings.forest.trees}
    defaults, extras = _defaults(seed, forest), _extras(seed, forest)
    offered = [spec.name for spec in extras]
    if unknown := [name for name in settings.models.extra if name not in offered]:
        raise SeverityError(f"models.extra: {unknown[0]!r} is not in {offered}.")
    specs = defaults + [spec for spec in extras if spec.name in settings.models.extra]
    for name, custom in settings.models.custom.items():
        if name in {spec.name for spec in defaults + extras}:
            raise SeverityError(f"models.custom.{name}: a built-in model has this name.")
        specs.append(_custom(name, custom, seed, forest))
    catalog = {spec.name: spec for spec in specs}
    if only := settings.models.only:
        # Naming an extra model here is enough to run it.
        known = {spec.name: spec for spec in defaults + extras} | catalog
        if unknown := [name for name in only if name not in known]:
            raise SeverityError(f"models.only: {unknown[0]!r} is not in {list(known)}.")
        catalog = {name: spec for name, spec in known.items() if name in (*only, BASELINE)}
    if settings.models.final not in (None, *catalog):
        raise SeverityError(f"models.final: {settings.models.final!r} is not in {list(catalog)}.")
    return catalog


def in_order_of_work(catalog: dict[str, ModelSpec]) -> list[ModelSpec]:
    """The forests go last, because their small, even tasks keep every core busy to the end."""
    return sorted(catalog.values(), key=lambda spec: spec.family == "forest")


def _defaults(seed: dict[str, int], forest: dict[str, int]) -> list[ModelSpec]:
    return [
        ModelSpec(
            UNWEIGHTED,
            "Forest, no weights",
            "A random forest that counts every collision once.",
            "forest",
            forest,
        ),
        ModelSpec(
            BALANCED,
            "Forest, balanced weights",
            "A random forest whose trees draw every class equally often.",
            "forest",
            forest | {"class_weight": "balanced"},
        ),
        ModelSpec(
            BALANCED_SUBSAMPLE,
            "Forest, balanced per tree",
            "A random forest that weights the classes equally within each tree's sample.",
            "forest",
            forest | {"class_weight": "balanced_subsample"},
        ),
        ModelSpec(
            BASELINE,
            "Majority baseline",
            "Ignores the predictors and always names the commonest class: the bar to clear.",
            "baseline",
        ),
        ModelSpec(
            "ordinal_logistic",
            "Ordinal logistic",
            "Logistic regressions that climb the classes one step at a time.",
            "logistic",
        ),
        ModelSpec(
            "ordinal_boosting",
            "Ordinal boosting",
            "Boosted trees that climb the classes one step at a time.",
            "boosting",
            seed,
        ),
    ]


def _extras(seed: dict[str, int], forest: dict[str, int]) -> list[ModelSpec]:
    undersampled = {
        "classifier": "imblearn.ensemble.BalancedRandomForestClassifier",
        "parameters": {"n_estimators": forest["n_trees"]},
    }
    return [
        ModelSpec(
            "forest_oversampled",
            "Forest, oversampled",
            "A random forest on training rows with the rare classes copied at random.",
            "resampled",
            forest | {"method": "copies"},
        ),
        ModelSpec(
            "forest_smote",
            "Forest, SMOTE",
            "A random forest on training rows with synthetic rows added to the rare classes.",
            "resampled",
            forest | {"method": "smote"},
        ),
        ModelSpec(
            "forest_undersampled",
            "Forest, undersampled",
            "imbalanced-learn's balanced forest, whose trees see few rows of the common classes.",
            "outside",
            seed | undersampled,
        ),
    ]


def _custom(
    name: str, custom: CustomModel, seed: dict[str, int], forest: dict[str, int]
) -> ModelSpec:
    label = name.replace("_", " ").capitalize()
    if custom.classifier is None:
        options = forest | {"class_weight": custom.class_weight}
        return ModelSpec(name, label, "A random forest with your class weights.", "forest", options)
    summary = "A classifier named in your settings."
    return ModelSpec(name, label, summary, "outside", seed | custom.model_dump())
