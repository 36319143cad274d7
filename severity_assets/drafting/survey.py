"""One table's columns as text, lined up across its files, before anything is known about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.leak_roles import is_named
from severity_assets.datasets.description import Description
from severity_assets.datasets.sections import Date
from severity_assets.drafting import names
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_header, fold_text

_UNKNOWN_WORDS = re.compile(
    r"[-?.]+|unk|n/?a|nan|null|#.*|missing|blank|un(known|specified|reported|recorded|determined)"
    r"|not(known|recorded|reported|stated|specified|available)|nodata|datamissing.*|unknown\(.*\)"
)


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a table. Row `i` holds `values[codes[i]]`, or is blank if its code is -1."""

    name: str
    codes: np.ndarray
    values: pd.Index
    n_rows: int
    """In the files that have the column."""

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows that hold each of `values`."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def counts(self) -> pd.Series:
        """Rows by value, the commonest first."""
        return pd.Series(self.sizes, self.values).sort_values(ascending=False, kind="stable")

    @property
    def n_filled(self) -> int:
        return int(self.sizes.sum())

    def by_row(self, by_value: np.ndarray | pd.Series, blank: float = np.nan) -> np.ndarray:
        """Spreads something that is known for each of `values` over the rows."""
        spread: np.ndarray = np.append(by_value, blank)[self.codes]
        return spread

    def is_named(self, pattern: str) -> bool:
        return is_named(self.name, pattern)


@dataclass(frozen=True)
class Survey:
    files: tuple[RawFile, ...]
    """Without second copies."""
    description: Description
    """Knows only the severity's columns and the aliases."""
    fields: tuple[Field, ...]

    @cached_property
    def file_of_row(self) -> np.ndarray:
        return np.repeat(range(len(self.files)), [len(file.table) for file in self.files])

    @property
    def n_rows(self) -> int:
        return len(self.file_of_row)

    def find(self, name: str) -> Field | None:
        folded = fold_header(name)
        return next((each for each in self.fields if fold_header(each.name) == folded), None)

    def tabulate(self) -> pd.DataFrame:
        """The table with a number for each distinct value, in any case, and -1 for a blank."""
        return pd.DataFrame(
            {
                field.name: field.by_row(field.values.str.lower().factorize()[0], blank=-1)
                for field in self.fields
            },
            copy=False,
        )


@dataclass(frozen=True)
class _Header:
    text: str
    position: int
    files: set[int]
    """The positions of those that have it."""

    def stands_for(self, other: _Header) -> bool:
        """As `Grid Ref: Easting` does for `Easting`, or a collision's reference for the one that
        other files have in its place."""
        if not self.files.isdisjoint(other.files):
            return False
        bare = re.split(r"[:_.]", self.text, maxsplit=1)[-1]
        return fold_name(other.text) in (fold_name(self.text), fold_name(bare)) or (
            self.position == other.position
            and all(is_collision_reference(each.text) for each in (self, other))
        )


def is_collision_reference(name: str) -> bool:
    return is_named(name, names.COLLISION) and is_named(name, names.REFERENCE)


def survey_files(
    files: Sequence[RawFile], description: Description, severities: Sequence[str]
) -> Survey:
    """`severities` are never blanks in the severity column, not even `NA`."""
    files = list({file.sha256: file for file in files}.values())
    headers, aliases = _line_up_headers(files, kept=description.headers())
    description = description.model_copy(update={"aliases": aliases})
    described = [DescribedFile(file, description) for file in files]
    severity = fold_header(description.severity.column or "")
    fields = (
        _read_field(described, name, severities if fold_header(name) == severity else ())
        for name in headers
    )
    return Survey(tuple(files), description, tuple(fields))


def add_date(survey: Survey, date: Date) -> Survey:
    """With a field for the date that `date.parts` make up."""
    description = survey.description.model_copy(update={"date": date})
    files = [DescribedFile(file, description) for file in survey.files]
    field = _read_field(files, str(date.column), ())
    return replace(survey, description=description, fields=(*survey.fields, field))


def means_unknown(value: str) -> bool:
    return bool(_UNKNOWN_WORDS.fullmatch(fold_text(value)))


def fold_name(header: str) -> str:
    """As `fold_header`, and blind to a publisher's change from `accident` to `collision`."""
    return re.sub("accident|crash", "collision", fold_header(header))


def _line_up_headers(
    files: Sequence[RawFile], kept: Sequence[str]
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The columns' names, and as their aliases the headers that other files have instead.

    The headers that are `kept` never become aliases.
    """
    headers: dict[str, _Header] = {}
    for index, file in enumerate(files):
        for position, text in enumerate(map(str, file.table.columns)):
            first = _Header(text.strip(), position, set())
            headers.setdefault(fold_header(text), first).files.add(index)

    aliases: dict[str, tuple[str, ...]] = {}
    partial = [each for each in headers.values() if len(each.files) < len(files)]
    for header in reversed(partial.copy()):
        if fold_header(header.text) in map(fold_header, kept):
            continue
        if name := next((each for each in partial if header.stands_for(each)), None):
            others = (*aliases.get(name.text, ()), header.text, *aliases.pop(header.text, ()))
            aliases[name.text] = others
            name.files.update(header.files)
            partial.remove(headers.pop(fold_header(header.text)))
    return [each.text for each in headers.values()], aliases


def _read_field(files: Sequence[DescribedFile], name: str, meaningful: Sequence[str]) -> Field:
    codes = np.full(sum(file.n_rows for file in files), -1)
    texts, start = pd.Index([], dtype="str"), 0
    for file in files:
        for column in file.columns(name, meaningful=meaningful):
            codes[start + column.rows] = column.codes + len(texts)
            texts = texts.append(pd.Index(column.values, dtype="str"))
        start += file.n_rows
    merged, values = texts.factorize()
    n_rows = sum(file.n_rows for file in files if file.has(name))
    return Field(name, np.append(merged, -1)[codes], values, n_rows)
