"""What a model is, apart from its fit and its training rows."""

from typing import Any

import numpy as np
from pydantic import BaseModel

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.features.impute import fill_gaps
from severity_assets.models.catalog import Family, ModelSpec
from severity_assets.performance.costs import cost_matrix, select_costs
from severity_assets.performance.profile import profile_predictors
from severity_assets.performance.shifts import Profile
from severity_assets.results.metrics import Metrics
from severity_assets.results.study import target_classes
from severity_assets.settings import Settings, Target


class Card(BaseModel, frozen=True):
    name: str
    family: Family
    options: dict[str, Any]
    """With `family` and the training rows, all that it takes to make the fit again."""
    evaluation: str
    description: Description
    target: Target
    synthetic: bool
    period: list[str]
    """The first and last day of the training rows, or nothing without dates."""
    restriction: str | None = None
    """The `[rows]` settings in plain words."""
    classes: list[str]
    costs: list[list[float]]
    """The decision rule: the class with the least expected cost under this matrix."""
    versions: dict[str, str]
    unknown_profile: Profile
    """Of the rows that training left out for an unknown severity."""

    def describe(self, n_rows: int) -> str:
        data = "synthetic data" if self.synthetic else self.description.title
        period = " from {} to {}".format(*self.period) if self.period else ""
        restriction = f" (restricted: {self.restriction})" if self.restriction else ""
        return (
            f"{self.name}, target {self.target}, "
            f"trained on {n_rows:,} rows of {data}{period}{restriction}"
        )

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(self.name, self.name, "", self.family, self.options)


def write_card(
    spec: ModelSpec,
    metrics: Metrics,
    description: Description,
    settings: Settings,
    cleaned: Cleaned,
) -> Card:
    data = metrics.data
    described = target_classes(description, settings)
    costs = select_costs(settings.decision.costs, described, data.classes)
    class_counts = np.array([data.class_counts[name] for name in data.classes])
    unknown = fill_gaps(cleaned.unknown_predictors, cleaned.kinds)
    return Card(
        name=spec.name,
        family=spec.family,
        options=spec.options,
        evaluation=metrics.evaluation,
        description=description,
        target=settings.target,
        synthetic=data.synthetic,
        period=data.period,
        restriction=data.restriction,
        classes=data.classes,
        costs=cost_matrix(costs, class_counts).tolist(),
        versions=metrics.versions,
        unknown_profile=profile_predictors(unknown, np.ones(len(unknown)), like=data.profile),
    )
