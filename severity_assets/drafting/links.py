"""Sort a source's files into tables, and find the columns that link them."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.drafting import names
from severity_assets.drafting.dates import has_dates
from severity_assets.drafting.survey import Field, Survey
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_header

MIN_SHARED_HEADERS = 0.5
MIN_UNIQUE_SHARE = 0.95
"""Of a main table's references. The others are repeats of a record."""
MIN_MATCHED_SHARE = 0.5
"""Of a linked table's references."""


@dataclass(frozen=True)
class Link:
    survey: Survey
    column: Field
    to: Field
    """The main table's column that `column` refers to."""
    collisions: np.ndarray
    """For each row, the position of its reference among the values of `to`, or -1."""

    @property
    def sizes(self) -> np.ndarray:
        """Rows by collision."""
        return np.bincount(self.collisions + 1, minlength=len(self.to.values) + 1)[1:]

    @property
    def is_many(self) -> bool:
        return bool(self.column.counts.max() > 1)


@dataclass(frozen=True)
class Layout:
    main: Survey
    links: tuple[Link, ...] = ()
    unlinked: tuple[RawFile, ...] = ()

    @property
    def surveys(self) -> list[Survey]:
        return [self.main, *(link.survey for link in self.links)]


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
    return {fold_header(str(header)) for header in file.table.columns}


def _has(file: RawFile, columns: Sequence[str]) -> bool:
    return _headers(file).issuperset(map(fold_header, columns))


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
    """By the one of `main`'s references that links the most tables."""
    others = [each for each in surveys if each is not main]
    references = [
        each for each in main.fields if len(each.values) >= MIN_UNIQUE_SHARE * main.n_rows
    ]
    references.sort(key=lambda each: (-len(each.values), not each.is_named(names.COLLISION)))
    choices = (
        [link for other in others if (link := _find_link(other, to))]
        for to in references
        if not to.is_named(names.ROW_NUMBER)
    )
    links = max(choices, key=len, default=[])
    unlinked = [each for each in others if not any(link.survey is each for link in links)]
    return Layout(main, tuple(links), tuple(file for each in unlinked for file in each.files))


def _find_link(survey: Survey, to: Field) -> Link | None:
    """A column named for the collision, or as `to` is, that holds the values of `to`."""
    namesake = survey.find(to.name)
    named = [each for each in survey.fields if each.is_named(names.COLLISION)]
    references = [each for each in named if each.is_named(names.REFERENCE)]
    # A bare `id` is a table's own, even though small numbers match those of any other table.
    is_bare = fold_header(to.name) == "id"
    candidates = [*references, namesake] if is_bare else [namesake, *references]
    for column in filter(None, candidates):
        positions = pd.Index(to.values).get_indexer(column.values)
        if len(positions) > 1 and np.mean(positions >= 0) >= MIN_MATCHED_SHARE:
            return Link(survey, column, to, column.by_row(positions, blank=-1))
    return None


def _lacks_severity(file: RawFile, column: str) -> SeverityError:
    headers = ", ".join(repr(str(header)) for header in file.table.columns[:100])
    return SeverityError(
        f"{file.name}: has no column {column!r}. Its columns are {headers}. Name one of them as "
        "the severity column, or move the file out of the source. To be linked with another "
        "table, it needs a column of references that are unique in one of the two."
    )
