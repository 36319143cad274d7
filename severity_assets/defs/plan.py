"""What the settings ask for, read once when the definitions load."""

from dataclasses import dataclass
from pathlib import Path

from severity_assets.collisions.predictors import select_predictors
from severity_assets.datasets.description import Description, load_description
from severity_assets.errors import SeverityError
from severity_assets.models.catalog import ModelSpec, list_models
from severity_assets.performance.costs import select_costs
from severity_assets.results.document import target_classes
from severity_assets.settings import Settings, find_home
from severity_assets.storage.versions import library_versions, package_version


@dataclass(frozen=True)
class Plan:
    home: Path
    settings: Settings
    description: Description
    catalog: dict[str, ModelSpec]

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def versions(self) -> dict[str, str]:
        packages = {spec.package for spec in self.catalog.values()} - {"sklearn"}
        others = {package: package_version(package) for package in sorted(filter(None, packages))}
        return library_versions("severity-assets", "dagster", "matplotlib", "skops") | others


def make_plan(settings: Settings) -> Plan:
    """Settings that do not fit the dataset are refused here, before any work is done."""
    description = load_description(settings.dataset)
    classes = target_classes(description, settings)
    select_costs(settings.decision.costs, classes, classes)
    select_predictors(description, settings.predictors)
    for name, custom in settings.models.custom.items():
        if unknown := [each for each in custom.class_weight or () if each not in classes]:
            raise SeverityError(f"models.custom.{name}.class_weight: {unknown} not in {classes}.")
    return Plan(find_home(), settings, description, list_models(settings))
