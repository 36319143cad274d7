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


def survey_files(
    files: Sequence[RawFile], description: Description, severities: Sequence[str]
) -> Survey:
    """`severities` are never blanks in the severity column, not even `NA`."""
    files = list({file.sha256: file for file in files}.values())
    names, aliases = _line_up_headers(files, kept=description.headers())
    description = description.model_copy(update={"aliases": aliases})
    described = [DescribedFile(file, description) for file in files]
    severity = fold_header(description.severity.column or "")
    fields = (
        _read_field(described, name, severities if fold_header(name) == severity else ())
        for name in names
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


def _line_up_headers(
    files: Sequence[RawFile], kept: Sequence[str]
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The columns' names, and as aliases the headers like `Grid Ref: Easting` for `Easting`.

    The headers that are `kept` never become aliases.
    """
    names: dict[str, str] = {}
    holders: dict[str, set[int]] = {}
    for index, file in enumerate(files):
        for header in map(str, file.table.columns):
            names.setdefault(fold_header(header), header.strip())
            holders.setdefault(fold_header(header), set()).add(index)

    aliases: dict[str, tuple[str, ...]] = {}
    for folded, header in list(names.items()):
        bare = fold_header(re.split(r"[:_.]", header, maxsplit=1)[-1])
        is_alias = bare in names and holders[bare].isdisjoint(holders[folded])
        if is_alias and folded not in map(fold_header, kept):
            aliases[names[bare]] = (*aliases.get(names[bare], ()), names.pop(folded))
            holders[bare] |= holders[folded]
    return list(names.values()), aliases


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
