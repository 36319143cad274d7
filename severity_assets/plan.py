"""What the settings ask of a dataset, worked out and checked before any data is read."""

from dataclasses import dataclass
from pathlib import Path

from severity_assets.collisions.predictors import select_predictors
from severity_assets.datasets.description import Description, load_description
from severity_assets.errors import SeverityError
from severity_assets.features.encode import map_classes
from severity_assets.models.catalog import ModelSpec, list_models
from severity_assets.performance.costs import select_costs
from severity_assets.settings import Rows, Settings, Target, Validation, find_settings_file
from severity_assets.storage.versions import library_versions, package_version


@dataclass(frozen=True)
class Plan:
    settings: Settings
    description: Description
    catalog: dict[str, ModelSpec]
    predictors: list[str]
    target_classes: dict[str, str]
    """The target's class for each of the dataset's."""
    settings_file: Path
    """The file that a failed check tells the user to edit."""

    @property
    def rows(self) -> Rows:
        return self.settings.rows

    @property
    def target(self) -> Target:
        return self.settings.target

    @property
    def validation(self) -> Validation:
        return self.settings.validation

    @property
    def versions(self) -> dict[str, str]:
        packages = {spec.package for spec in self.catalog.values()} - {"sklearn"}
        others = {package: package_version(package) for package in sorted(filter(None, packages))}
        return library_versions("severity-assets", "dagster", "pyproj", "skops") | others


def make_plan(settings: Settings, config: str | None = None) -> Plan:
    """Refuses settings that do not fit the dataset. `config` is the flag `--config`."""
    description = load_description(settings.dataset)
    target_classes = map_classes(description, settings.target)
    classes = list(dict.fromkeys(target_classes.values()))
    select_costs(settings.decision.costs, classes, classes)
    for name, custom in settings.models.custom.items():
        if unknown := [each for each in custom.class_weight or () if each not in classes]:
            raise SeverityError(f"models.custom.{name}.class_weight: {unknown} not in {classes}.")
    predictors = select_predictors(description, settings.predictors, settings.add_predictors)
    catalog, file = list_models(settings), find_settings_file(config).absolute()
    return Plan(settings, description, catalog, predictors, target_classes, file)
