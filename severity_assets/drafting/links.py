"""Sort a source's files into tables, and find the columns that link them."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import reduce
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.join import years_in
from severity_assets.drafting import names
from severity_assets.drafting.dates import has_dates
from severity_assets.drafting.survey import Field, Survey, fold_name, is_collision_reference
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_header

MIN_SHARED_HEADERS = 0.5
MIN_UNIQUE_SHARE = 0.95
"""Of a main table's references. The others are repeats of a record."""
MIN_MATCHED_SHARE = 0.5
"""Of a linked table's references."""
_MAX_SCOPES = 60
"""The years or districts in each of which references may start again."""
_YEAR_OF_FILE = "the year in the file's name"


@dataclass(frozen=True)
class Reference:
    """What names a collision in one table."""

    columns: tuple[str, ...]
    field: Field
    """Their values together, and with the year in the file's name if they start again in each."""


@dataclass(frozen=True)
class Link:
    survey: Survey
    own: Reference
    to: Reference
    """The main table's."""
    collisions: np.ndarray
    """For each row, the position of its reference among the values of `to`, or -1."""

    @property
    def sizes(self) -> np.ndarray:
        """Rows by collision."""
        return np.bincount(self.collisions + 1, minlength=len(self.to.field.values) + 1)[1:]

    @property
    def is_many(self) -> bool:
        return bool(self.own.field.sizes.max() > 1)

    @property
    def is_often_many(self) -> bool:
        """Otherwise the few further rows are taken for repeats."""
        return bool(np.mean(self.own.field.sizes > 1) > 1 - MIN_UNIQUE_SHARE)

    def spread(self, by_main_row: np.ndarray) -> np.ndarray:
        """For each row, its collision's number among these, or NaN."""
        by_collision = np.full(len(self.to.field.values) + 1, np.nan)
        by_collision[self.to.field.codes] = by_main_row
        return np.asarray(np.where(self.collisions < 0, np.nan, by_collision[self.collisions]))


@dataclass(frozen=True)
class Layout:
    main: Survey
    links: tuple[Link, ...] = ()
    unlinked: tuple[RawFile, ...] = ()

    @property
    def surveys(self) -> list[Survey]:
        return [self.main, *(link.survey for link in self.links)]

    def find_key(self, date: str | None) -> tuple[str, ...]:
        """The linking columns, with the date if they name other collisions in other files."""
        to = self.links[0].to
        bare = _combine([each for each in self.main.fields if each.name in to.columns])
        if len(bare.values) == len(to.field.values):
            return to.columns
        return (*to.columns, date) if date else ()


def find_layout(
    files: Sequence[RawFile], wanted: Sequence[str], survey: Callable[[list[RawFile]], Survey]
) -> Layout:
    """`wanted` are the severity's columns. Without links, every file must have them."""
    tables = _sort_into_tables(files, wanted)
    surveys = [survey(table) for table in tables] if len(tables) > 1 else []
    layouts = [_link_to(main, surveys) for main in surveys]
    linked = [
        layout
        for layout in layouts
        if layout.links and not any(_has(file, wanted) for file in layout.unlinked)
        if any(_has(file, wanted) for file in files)
    ]
    if linked:
        return max(linked, key=lambda layout: (len(layout.links), has_dates(layout.main)))
    whole = survey(list(files))
    for file, name in product(files, wanted):
        if not DescribedFile(file, whole.description).has(name):
            raise _lacks_severity(file, name)
    return Layout(whole)


def name_tables(surveys: Sequence[Survey]) -> list[str]:
    """After their files, without years and without a beginning that all share."""
    words = [re.findall(r"[^\W\d_]+", _stem(each.files[0].name).lower()) for each in surveys]
    n_shared = min(len(os.path.commonprefix(words)), min(map(len, words)) - 1)  # noqa: RUF071
    found = ["_".join(each[max(n_shared, 0) :]) or "table" for each in words]
    return [
        name if found.count(name) == 1 else f"{name}_{index}" for index, name in enumerate(found, 1)
    ]


def find_patterns(survey: Survey, files: Sequence[RawFile]) -> list[str]:
    """Globs for the table's files and for other years of them, that match no other of `files`."""
    hashes = {file.sha256 for file in survey.files}
    own = [file.name for file in files if file.sha256 in hashes]
    others = [
        part.lower() for file in files if file.name not in own for part in file.name.split("/")
    ]
    for ending in ("*", ".*"):
        stems = (re.sub(r"\d+", "*", glob.escape(_stem(name))) for name in own)
        patterns = sorted({re.sub(r"\*+", "*", stem + ending) for stem in stems})
        if not any(fnmatchcase(other, each.lower()) for other in others for each in patterns):
            return patterns
    return [glob.escape(name) for name in own]


def _stem(name: str) -> str:
    return PurePosixPath(name).name.split(".")[0]


def _headers(file: RawFile) -> set[str]:
    return {fold_name(str(header)) for header in file.table.columns}


def _has(file: RawFile, columns: Sequence[str]) -> bool:
    return _headers(file).issuperset(map(fold_name, columns))


def _sort_into_tables(files: Sequence[RawFile], wanted: Sequence[str]) -> list[list[RawFile]]:
    """Files with mostly the same headers are one table. A narrow one may only be a linked table."""

    def are_alike(one: RawFile, other: RawFile) -> bool:
        first, second = _headers(one), _headers(other)
        have_severity = {_has(one, wanted), _has(other, wanted)}
        whole = min(len(first), len(second)) if have_severity == {True} else len(first | second)
        return len(have_severity) == 1 and len(first & second) > MIN_SHARED_HEADERS * whole

    tables: list[list[RawFile]] = []
    for file in files:
        table = next((each for each in tables if any(are_alike(file, kin) for kin in each)), None)
        if table is None:
            tables.append([file])
        else:
            table.append(file)
    return tables


def _link_to(main: Survey, surveys: Sequence[Survey]) -> Layout:
    """By the first of `main`'s references that links the most tables."""
    others = [each for each in surveys if each is not main]
    links: list[Link] = []
    for column, scope in _list_references(main):
        to = _read_reference(main, column, scope)
        if to and len(to.field.values) >= MIN_UNIQUE_SHARE * main.n_rows:
            found = [link for other in others if (link := _find_link(other, to, scope))]
            links = max(links, found, key=len)
        if len(links) == len(others):
            break
    unlinked = [each for each in others if not any(link.survey is each for link in links)]
    return Layout(main, tuple(links), tuple(file for each in unlinked for file in each.files))


def _list_references(main: Survey) -> Iterator[tuple[Field, str | None]]:
    """The columns that may name a collision, each with the scope in which it may be unique.

    A scope is none, another column such as the year or the district, or `_YEAR_OF_FILE`.
    """
    columns = [
        each
        for each in main.fields
        if each.n_rows == main.n_rows
        if len(each.values) > main.n_rows / _MAX_SCOPES and not each.is_named(names.ROW_NUMBER)
        # Weights, coordinates and times are all but unique too, and are copied into other tables.
        if not each.values[:100].str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*|.*\d:\d\d.*").any()
    ]
    columns.sort(key=lambda each: (-len(each.values), not each.is_named(names.COLLISION)))
    yield from product(columns, [None])
    scopes = [each for each in main.fields if 1 < len(each.values) <= _MAX_SCOPES]
    scopes.sort(key=lambda each: not each.is_named(names.YEAR))
    restarting = [
        each
        for each in columns
        if each.is_named(rf"{names.REFERENCE}|{names.COLLISION}")
        and len(each.values) < MIN_UNIQUE_SHARE * main.n_rows
    ]
    yield from product(restarting, [_YEAR_OF_FILE, *(each.name for each in scopes)])


def _read_reference(survey: Survey, column: Field, scope: str | None) -> Reference | None:
    """None if the table lacks the scope's column."""
    if scope is None:
        return Reference((column.name,), column)
    if scope == _YEAR_OF_FILE:
        codes, years = pd.Index([str(sorted(years_in(x.name))) for x in survey.files]).factorize()
        year = Field(scope, codes[survey.file_of_row], years, survey.n_rows)
        return Reference((column.name,), _combine([column, year]))
    other = survey.find(scope)
    return Reference((column.name, other.name), _combine([column, other])) if other else None


def _combine(fields: Sequence[Field]) -> Field:
    """A field that is equal where all of these are, and blank where any is."""
    first, *others = (
        pd.Series(each.values.array.take(each.codes, allow_fill=True)) for each in fields
    )
    codes, values = reduce(lambda text, part: text + " | " + part, others, first).factorize()
    return replace(fields[0], codes=codes, values=values)


def _find_link(survey: Survey, to: Reference, scope: str | None) -> Link | None:
    """A column named for the collision, or as that of `to` is, that holds the values of `to`."""
    namesake = survey.find(to.columns[0])
    references = [each for each in survey.fields if is_collision_reference(each.name)]
    # A bare `id` is a table's own, even though small numbers match those of any other table.
    is_bare = fold_header(to.columns[0]) == "id"
    candidates = [*references, namesake] if is_bare else [namesake, *references]
    for column in filter(None, candidates):
        if own := _read_reference(survey, column, scope):
            positions = to.field.values.get_indexer(own.field.values)
            if len(positions) > 1 and np.mean(positions >= 0) >= MIN_MATCHED_SHARE:
                return Link(survey, own, to, own.field.by_row(positions, blank=-1))
    return None


def _lacks_severity(file: RawFile, column: str) -> SeverityError:
    headers = ", ".join(repr(str(header)) for header in file.table.columns[:100])
    return SeverityError(
        f"{file.name}: has no column {column!r}. Its columns are {headers}. Name one of them as "
        "the severity column, or move the file out of the source. To be linked with another "
        "table, it needs a column of references that are unique in one of the two."
    )
