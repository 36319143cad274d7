"""The settings that shape an evaluation's figures. The others do not make it distinct."""

import json

from pydantic import Field

from severity_assets.performance.result import Result
from severity_assets.schema import Range
from severity_assets.settings import (
    CustomModel,
    Decision,
    Drift,
    Forest,
    Rows,
    Settings,
    Target,
    Validation,
)


class RecordedModels(Result):
    only: list[str] | None = None
    extra: list[str]
    custom: dict[str, CustomModel]


class RecordedSettings(Result):
    target: Target
    predictors: list[str] | None
    add_predictors: list[str] = Field(default=[])
    rows: Rows = Rows()
    validation: Validation
    forest: Forest
    models: RecordedModels
    decision: Decision
    drift: Drift


def record_settings(settings: Settings) -> RecordedSettings:
    return RecordedSettings.model_validate(settings, from_attributes=True)


def spell_restriction(rows: Rows) -> str | None:
    """One text for one restriction, in whichever order its columns and values were written."""
    where = {
        name: condition.model_dump() if isinstance(condition, Range) else sorted(set(condition))
        for name, condition in rows.where.items()
    }
    parts = {"since": rows.since, "until": rows.until, "where": where}
    return json.dumps(parts, sort_keys=True, default=str) if any(parts.values()) else None
