"""A source's columns as text, lined up across its files, before anything is known about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.datasets.description import Date, Description, Severity
from severity_assets.errors import SeverityError
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.raw import Raw, RawFile
from severity_assets.sources.read import read_files
from severity_assets.sources.text import fold_header, fold_text

_UNKNOWN_WORDS = re.compile(
    r"[-?.]+|unk|n/?a|nan|null|#.*|missing|blank|un(known|specified|reported|recorded|determined)"
    r"|not(known|recorded|reported|stated|specified|available)|datamissing.*|unknown\(.*\)"
)


@dataclass(frozen=True)
class Field:
    """One column of the whole source."""

    name: str
    cells: pd.Series
    """Text or missing, for the rows of the files that have the column."""

    @cached_property
    def counts(self) -> pd.Series:
        """Rows by value, the commonest first."""
        return self.cells.value_counts()

    def is_named(self, pattern: str) -> bool:
        """Whether the pattern matches whole words of the name, as in `NumUnits` or `num_units`."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        return bool(re.search(rf"\b({pattern})\b", " ".join(re.findall(r"[^\W_]+", spaced))))


@dataclass(frozen=True)
class Survey:
    raw: Raw
    description: Description
    """Knows only the severity column and the aliases."""
    severity: Field
    fields: tuple[Field, ...]
    """All but the severity."""
    files: pd.Series
    """The name of each row's file."""

    def codes(self, fields: Sequence[Field]) -> pd.DataFrame:
        """A number for each distinct value, and -1 for a blank."""
        return pd.DataFrame(
            {
                field.name: pd.factorize(field.cells.str.lower().reindex(self.files.index))[0]
                for field in fields
            },
            index=self.files.index,
        )


def survey_source(source: str, severity_column: str, spellings: Sequence[str]) -> Survey:
    """`spellings` are the severities, which are never blanks, not even `NA`."""
    description = Description(
        name="draft", classes=("a", "b"), severity=Severity(column=severity_column), predictors={}
    )
    raw = read_files(fingerprint(find_files(source)), description)
    names, aliases = _line_up_headers(raw.files, severity_column)
    description = description.model_copy(update={"aliases": aliases})

    unique = {file.sha256: file for file in reversed(raw.files)}
    files = [DescribedFile(file, description) for file in reversed(unique.values())]
    for file in files:
        if not file.has(severity_column):
            raise _lacks_severity(file, severity_column)
    if not any(file.n_rows for file in files):
        raise SeverityError(f"{source}: has a header but no rows. Export or download it again.")
    return Survey(
        raw,
        description,
        _read_field(files, names[0], spellings),
        tuple(_read_field(files, name, ()) for name in names[1:]),
        pd.Series(np.repeat([file.name for file in files], [file.n_rows for file in files])),
    )


def add_date(survey: Survey, date: Date) -> Survey:
    """With a field for the date that `date.parts` make up."""
    description = survey.description.model_copy(update={"date": date})
    surveyed = {file.name: file for file in survey.raw.files}
    files = [DescribedFile(surveyed[name], description) for name in survey.files.unique()]
    field = _read_field(files, str(date.column), ())
    return replace(survey, description=description, fields=(*survey.fields, field))


def means_unknown(value: str) -> bool:
    return bool(_UNKNOWN_WORDS.fullmatch(fold_text(value)))


def _lacks_severity(file: DescribedFile, column: str) -> SeverityError:
    headers = ", ".join(repr(str(header)) for header in file.table.columns[:100])
    return SeverityError(
        f"{file.name}: has no column {column!r}. Its columns are {headers}. Name one of them as "
        "the severity column, or move the file out of the source."
    )


def _line_up_headers(
    files: Sequence[RawFile], first: str
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The columns' names, and as aliases the headers like `Grid Ref: Easting` for `Easting`."""
    names = {fold_header(first): first}
    holders: dict[str, set[int]] = {}
    for index, file in enumerate(files):
        for header in map(str, file.table.columns):
            names.setdefault(fold_header(header), header.strip())
            holders.setdefault(fold_header(header), set()).add(index)

    aliases: dict[str, tuple[str, ...]] = {}
    for folded, header in list(names.items())[1:]:
        bare = fold_header(re.split(r"[:_.]", header, maxsplit=1)[-1])
        if bare in names and bare in holders and holders[bare].isdisjoint(holders[folded]):
            aliases[names[bare]] = (*aliases.get(names[bare], ()), names.pop(folded))
            holders[bare] |= holders[folded]
    return list(names.values()), aliases


def _read_field(files: Sequence[DescribedFile], name: str, meaningful: Sequence[str]) -> Field:
    parts, start = [], 0
    for file in files:
        if file.has(name):
            parts.append(file.texts(name, meaningful).set_axis(range(start, start + file.n_rows)))
        start += file.n_rows
    return Field(name, pd.concat(parts).astype("str") if parts else pd.Series(dtype="str"))
