"""The sections of a dataset description, each of which can be checked by itself."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from severity_assets.schema import Conditions, Texts, TimeZone

DateOrder = Literal["day_first", "month_first"]
Spellings = dict[str, Texts]
Summary = Literal["count", "any", "least", "greatest", "first"]

FLAG_SPELLINGS: Spellings = {
    "yes": ("yes", "y", "true", "t", "1"),
    "no": ("no", "n", "false", "f", "0"),
    "unknown": ("unknown", "u"),
}
"""What every flag understands, in lower case."""

_KINDS_OF_SUMMARY = {
    "count": ("count",),
    "any": ("flag",),
    "least": ("number", "count"),
    "greatest": ("number", "count"),
}
_KIND_OF_DERIVED = {
    "hour_band": "category",
    "month": "category",
    "weekend": "flag",
    "age": "number",
}


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


def _check_box(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    west, south, east, north = box
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south < north <= 90):
        raise ValueError(f"give degrees as [west, south, east, north], found {list(box)}")
    return box


Pattern = Annotated[str, AfterValidator(_check_pattern)]
Box = Annotated[tuple[float, float, float, float], AfterValidator(_check_box)]
"""West, south, east and north, in degrees."""


def matches_name(glob: str, file_name: str) -> bool:
    """Whether a glob matches a file's path or any part of it, in whatever letter case."""
    glob, path = glob.lower(), file_name.lower()
    return any(name == glob or fnmatchcase(name, glob) for name in (path, *path.split("/")))


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Severity(Section):
    column: str | None = None
    text_column: str | None = None
    """Overrides `column` in every row where it is filled."""
    table: str | None = None
    """The linked table that holds these columns. A collision takes the worst of its rows."""
    without_rows: str | None = None
    """The class of a collision that has no row in `table`, as when it lists only the hurt."""
    unknown: Texts = ()
    spellings: Spellings = {}
    """By class, the values that mean it in every file. A class's own name always does."""
    codings: dict[str, Spellings] = {}
    """Sets of codes, of which each file uses one."""
    counts: dict[str, str] = {}
    """By class, the column that counts its casualties. Without `column` the counts give the
    severity, and beside it they can only contradict a coding."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.column or self.counts):
            raise ValueError("give `column`, or the columns that count casualties as `counts`")
        if self.without_rows and not self.table:
            raise ValueError("`without_rows` needs the `table` that may have no rows")
        return self


class Date(Section):
    column: str | None = None
    parts: tuple[str, str, str] | None = None
    """The columns of year, month and day that make up `column` in a file that lacks it."""
    century: Literal[1900, 2000] | None = None
    """Added to a year in `parts` that has only one or two digits."""
    time_column: str | None = None
    """A time of day, alone or after a date. By default the time is read from `column`."""
    updated_column: str | None = None
    """When a record was last amended, which helps to tell the newest export."""
    order: DateOrder | None = None
    """How to read 01/02/2024 in a file whose other dates do not show it."""
    timezone: TimeZone | None = None
    as_written: bool = False
    """Without `timezone`, whether times that are marked as UTC are taken for local times."""


class Group(Section):
    """Rows that agree in all these columns belong to one collision."""

    columns: Texts = Field(min_length=1)
    neighbours: bool = False
    """Only when they also follow one another in a file."""


class Place(Section):
    """Where collisions happened. A file's own geometry is read as well as `x` and `y`."""

    x: str | None = None
    y: str | None = None
    crs: Texts = ()
    """The reference system of `x` and `y`. Of several, each point takes the first that fits."""
    bounds: tuple[Box, ...] = ()
    """A point outside all of these is impossible."""
    site: str | None = None
    """The column that names a junction or a stretch of road. Without it, sites are grid cells."""
    cell_metres: int = Field(default=250, ge=25, le=100_000)
    predictor: bool = False
    """Whether place is among the default predictors."""
    must_fit: bool = True
    """Whether a file whose points do not fit stops the run, or is evaluated without them."""

    @model_validator(mode="after")
    def _has_whole_points(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both `x` and `y`")
        if self.x and not self.crs:
            raise ValueError('give `crs`, such as "EPSG:4326" for longitude and latitude')
        return self


class Table(Section):
    """The main table, a table that is linked to it, or columns of it that stand side by side."""

    files: Texts = ()
    """Globs for the names of its files."""
    link: Texts = ()
    """Its columns that name a row's collision. The main table has none."""
    to: Texts = ()
    """The main table's columns that `link` refers to, if their names differ."""
    key: Texts = ()
    """The columns that tell one collision's rows apart. Rows that agree in them count once."""
    many: bool = False
    """Whether a collision may have several rows, which predictors must then summarise."""
    only_hurt: bool = False
    """Whether it lists only the people who were hurt, so that its rows depend on the outcome."""
    side_by_side: dict[str, Texts] = {}
    """By a name for them, the main table's columns that hold one vehicle or person each."""

    @property
    def is_main(self) -> bool:
        return not (self.link or self.side_by_side)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.files) == bool(self.side_by_side) or (self.side_by_side and self.link):
            raise ValueError("give either `files`, with `link` for a linked table, or side_by_side")
        if self.is_main and (self.many or self.only_hurt):
            raise ValueError("give `link`, the column that names each row's collision")
        if self.to and len(self.to) != len(self.link):
            raise ValueError("`to` needs as many columns as `link`")
        if len({len(columns) for columns in self.side_by_side.values()}) > 1:
            raise ValueError("every list of side_by_side needs the same number of columns")
        return self


class Predictor(Section):
    kind: Literal["category", "flag", "count", "number"]
    label: str = ""
    default: bool = True
    column: str | None = None
    """By default the predictor's own name."""
    derive: Literal["hour_band", "weekend", "month", "age"] | None = None
    """A part of the collision's date, or the age then of someone whose `column` is a birth year."""
    spellings: Spellings = {}
    patterns: dict[str, Pattern] = {}
    """By level, a regular expression for the values that `spellings` does not list."""
    missing: Texts = ()
    reference: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The level that odds ratios compare the others with."""
    risk_factor: bool = True
    """False for one that tells how a record was made. It is held equal, and gets no odds ratio."""
    table: str | None = None
    """The table that holds its columns, if that is not the main one."""
    summary: Summary | None = None
    """What to make of a collision's several rows in `table`."""
    where: Conditions = {}
    matching: dict[str, Pattern] = {}
    """The summary covers only the rows that meet `where`, and whose text in each column of
    `matching` contains its regular expression."""

    @property
    def is_from_date(self) -> bool:
        return self.derive not in (None, "age")

    @property
    def counts_rows(self) -> bool:
        return self.summary in ("count", "any")

    def columns(self, name: str) -> list[str]:
        """The columns that it reads, given its own name, apart from the collision's date."""
        own = [] if self.is_from_date or self.counts_rows else [self.column or name]
        return [*own, *self.where, *self.matching]

    @model_validator(mode="before")
    @classmethod
    def _take_kind_from_summary(cls, given: Any) -> Any:
        if isinstance(given, dict) and (kinds := _KINDS_OF_SUMMARY.get(str(given.get("summary")))):
            return {"kind": kinds[0], **given}
        return given

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.derive and self.kind != _KIND_OF_DERIVED[self.derive]:
            raise ValueError(f"{self.derive} needs kind = {_KIND_OF_DERIVED[self.derive]!r}")
        if self.is_from_date and (self.column or self.spellings or self.table):
            raise ValueError(f"{self.derive} comes from the date, so it takes no column or table")
        levels = {*self.spellings, *self.patterns}
        if levels and self.kind in ("count", "number"):
            raise ValueError(f"a {self.kind} has no spellings or patterns")
        if self.kind == "flag" and not levels <= set(FLAG_SPELLINGS):
            raise ValueError(f"a flag's levels are yes, no and unknown, found {sorted(levels)}")
        return self

    @model_validator(mode="after")
    def _fits_its_summary(self) -> Self:
        if self.summary and not self.table:
            raise ValueError("a `summary` needs the `table` whose rows it summarises")
        if (self.where or self.matching) and not self.summary:
            raise ValueError("`where` and `matching` choose the rows of a `summary`")
        kinds = _KINDS_OF_SUMMARY.get(self.summary or "", (self.kind,))
        if self.kind not in kinds:
            raise ValueError(f"summary = {self.summary!r} needs kind = {kinds[0]!r}")
        if self.counts_rows and (self.column or self.spellings or self.patterns or self.derive):
            raise ValueError(
                f"summary = {self.summary!r} takes no column. Choose its rows with "
                "where = { COLUMN = [values] }"
            )
        return self


class FileRule(Section):
    """What the files whose names match cannot tell by themselves."""

    name: str
    coding: str | None = None
    date_order: DateOrder | None = None
