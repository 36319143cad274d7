"""What one city's files mean: their tables, severity classes, predictors, dates and places."""

from collections.abc import Collection, Iterable
from importlib import resources
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from severity_assets.datasets.sections import (
    Date,
    FileRule,
    Group,
    Place,
    Predictor,
    Section,
    Severity,
    Table,
    matches_name,
)
from severity_assets.errors import SeverityError, explain_invalid
from severity_assets.schema import Conditions, Texts, read_toml

BUILT_IN = ("france", "leeds", "new_york", "seattle", "stats19")
SYNTHETIC_COLUMN = "SYNTHETIC"
SYNTHETIC_VALUE = "synthetic"
UNKNOWN_CLASS = "unknown"
PLACE = "place"
"""The name by which place is selected as a predictor."""
_KEYS_OF_POINTS = {"x", "y", "crs", "bounds"}


class Description(BaseModel):
    model_config = Section.model_config

    name: str = Field(pattern=r"^\w[\w .-]*$")
    id: str | None = None
    """Tells this dataset from others of the same name. `severity describe` writes one."""
    title: str = ""
    unit: str = "collisions"
    classes: Texts = Field(min_length=2)
    """From the least severe to the worst."""
    ksi_from: str | None = None
    """The least class that counts as killed or seriously injured."""
    severity: Severity
    date: Date = Date()
    key: Texts = ()
    """Rows that agree in all these columns are repeats of one record."""
    group: Group | None = None
    place: Place | None = None
    tables: dict[str, Table] = {}
    predictors: dict[str, Predictor]
    subgroups: dict[str, Conditions] = {}
    details: Texts = ()
    """A record without details is blank in all these predictors: by default, the default ones."""
    aliases: dict[str, Texts] = {}
    """By column, its other headers. In each row the first that is filled counts."""
    missing: Texts = ("NA", "N/A", "NaN", "null", "#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!")
    decimal_mark: Literal[".", ","] | None = None
    encoding: str | None = None
    files: tuple[FileRule, ...] = ()
    accepted_leaks: Texts = ()
    sample_weight: str | None = None
    """The column of a survey's sampling weights. It marks the data as a sample, and is not used."""
    service_url: str | None = None
    service_name: str | None = None
    """The source that stands for a download from `service_url`."""

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        if not filled.get("title"):
            filled["title"] = f"{filled.get('name')} {filled.get('unit', 'collisions')}"
        classes = filled.get("classes")
        if not filled.get("ksi_from") and isinstance(classes, list | tuple) and len(classes) > 2:
            filled["ksi_from"] = str(classes[-2])
        return filled

    @field_validator("predictors")
    @classmethod
    def _fill_labels(cls, predictors: dict[str, Predictor]) -> dict[str, Predictor]:
        return {
            name: predictor.model_copy(update={"label": predictor.label or name.replace("_", " ")})
            for name, predictor in predictors.items()
        }

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError as error:
            raise ValueError(f"{name!r} is not an encoding such as 'cp1252'") from error
        return name

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        names = [name.strip().casefold() for name in self.classes]
        if len(set(names)) < len(names) or {"", UNKNOWN_CLASS} & set(names):
            raise ValueError(f"classes: must differ, and none may be empty or {UNKNOWN_CLASS!r}")
        if self.date.parts and not self.date.column:
            raise ValueError("date.parts: needs date.column, as a name for the date that they make")
        _require("ksi_from", [self.ksi_from], self.classes[1:])
        _require("severity.spellings", self.severity.spellings, self.classes)
        _require("severity.without_rows", [self.severity.without_rows], self.classes)
        _require("severity.counts", self.severity.counts, self.classes)
        for coding, spellings in self.severity.codings.items():
            _require(f"severity.codings.{coding}", spellings, self.classes)
        _require("files.coding", [rule.coding for rule in self.files], self.severity.codings)
        _require("accepted_leaks", self.accepted_leaks, self.predictors)
        _require("details", self.details, self.predictors)
        if self.place and self.place.predictor and PLACE in self.predictors:
            raise ValueError(f"predictors.{PLACE}: rename it, since place.predictor takes the name")
        for name, predictor in self.predictors.items():
            has_time = predictor.derive == "hour_band" and self.date.time_column
            if predictor.derive and not (self.date.column or has_time):
                raise ValueError(f"predictors.{name}: {predictor.derive} needs date.column")
        return self

    @model_validator(mode="after")
    def _tables_fit_together(self) -> Self:
        main = [name for name, table in self.tables.items() if table.is_main]
        if len(main) != 1 and any(table.files for table in self.tables.values()):
            raise ValueError(
                f"tables: exactly one, the collisions', has `files` and no `link`, found {main}"
            )
        linked = [name for name in self.tables if name not in main]
        _require("severity.table", [self.severity.table], linked)
        for name, predictor in self.predictors.items():
            _require(f"predictors.{name}.table", [predictor.table], linked)
            if predictor.table:
                self._check_summary(name, predictor, self.tables[predictor.table])
        return self

    def _check_summary(self, name: str, predictor: Predictor, table: Table) -> None:
        if (table.many or table.side_by_side) and not predictor.summary:
            raise ValueError(
                f"predictors.{name}: a collision may have several rows in {predictor.table!r}, "
                'so give a `summary`: "count", "any", "least", "greatest" or "first"'
            )
        is_of_a_role = (predictor.where or predictor.matching) and predictor.summary != "count"
        if table.only_hurt and not is_of_a_role and name not in self.accepted_leaks:
            raise ValueError(
                f"predictors.{name}: {predictor.table!r} lists only the people who were hurt, so "
                "who is in it, and how many, is part of the outcome. Use it only for a role that "
                'is listed whenever it is involved, as with summary = "any" and a `where` that '
                "chooses pedestrians, or name the predictor in accepted_leaks"
            )

    @property
    def main_table(self) -> str | None:
        """Its name, or None if every file is of the main table."""
        return next((name for name, table in self.tables.items() if table.is_main), None)

    def table_of(self, file_name: str) -> str | None:
        """The table that a file, sheet or DataFrame belongs to by its name, if any.

        Its own name counts before the folder, archive or workbook that it is in.
        """
        for part in (*reversed(file_name.split("/")), file_name):
            found = [
                name
                for name, table in self.tables.items()
                if table.files
                and any(matches_name(glob, part) for glob in (name, f"{name}.*", *table.files))
            ]
            if len(found) > 1:
                raise SeverityError(
                    f"{file_name}: its name fits the tables {' and '.join(found)}. Rename it, or "
                    "narrow their `files` in the dataset description."
                )
            if found:
                return found[0]
        return None

    def headers(self) -> list[str]:
        """Every header that the description knows in any of its tables, aliases included."""
        severity, date, place = self.severity, self.date, self.place or Place()
        columns = [
            *(severity.column, severity.text_column, *severity.counts.values()),
            *(date.column, *(date.parts or ()), date.time_column, date.updated_column),
            *(place.x, place.y, place.site),
            *self.key,
            *(self.group.columns if self.group else ()),
        ]
        for name, predictor in self.predictors.items():
            columns += predictor.columns(name)
        for table in self.tables.values():
            for headers in (table.link, table.to, table.key, *table.side_by_side.values()):
                columns += headers
        for aliases in self.aliases.values():
            columns += aliases
        return [column for column in dict.fromkeys(columns) if column]


def _require(key: str, found: Iterable[str | None], allowed: Collection[str]) -> None:
    for name in found:
        if name is not None and name not in allowed:
            raise ValueError(f"{key}: {name!r} is not one of {list(allowed)}")


def load_description(name_or_path: str) -> Description:
    """A built-in description by its name, or the one in a TOML file."""
    given = _read_toml(name_or_path)
    base = given.pop("extends", None)
    if base is not None:
        if base not in BUILT_IN:
            raise SeverityError(f"{name_or_path}: extends: {base!r} is not one of {list(BUILT_IN)}")
        # Built-in descriptions also serve other areas, but a place that the user gives must fit.
        if isinstance(place := given.get("place"), dict) and place.keys() & _KEYS_OF_POINTS:
            place.setdefault("must_fit", True)
        given = _overlay(_read_toml(base), given)
    try:
        return Description.model_validate(given)
    except ValidationError as error:
        raise explain_invalid(name_or_path, error) from error


def _read_toml(name_or_path: str) -> dict[str, Any]:
    built_in = resources.files(__package__) / f"{name_or_path}.toml"
    file = built_in if name_or_path in BUILT_IN else Path(name_or_path).expanduser()
    advice = f"Give the path of a TOML file, or one of: {', '.join(BUILT_IN)}."
    return read_toml(file, "this dataset description", advice)


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
    return merged
