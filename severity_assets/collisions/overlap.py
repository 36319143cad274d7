"""Finds second copies of a file, and stops on rows that overlap where no key can merge them."""

import contextlib
import functools
import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from severity_assets.collisions.dates import read_minutes
from severity_assets.collisions.doubles import check_not_doubled
from severity_assets.collisions.export import Export
from severity_assets.collisions.predictors import read_predictor, select_predictors
from severity_assets.collisions.tables import NO, UNKNOWN
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

_FEWEST_MATCHES = 3
_LEAST_SHARE = 0.1
_STANDARD_DEVIATIONS = 5
_CHANCE_OF_ALL = 1e-6
_LEAST_DATED_SHARE = 0.02
_TIMES_A_WEEK_APART = 5
_WEEK = pd.Timedelta(days=7)
_BLANKS = pd.util.hash_array(np.array([fold_text(NO), fold_text(UNKNOWN)], object))


def find_copies(exports: Sequence[Export]) -> set[int]:
    """The positions of the files whose rows are those of an earlier one, in whatever format.

    Any other rows that stand twice without a key, in one file or in two, stop the run.
    """
    hashes = [export.sha256 for export in exports]
    copies = {index for index, sha256 in enumerate(hashes) if sha256 in hashes[:index]}
    traits = functools.cache(lambda index: _traits(exports[index]))
    is_keyed = [export.rows["key"].notna().to_numpy() for export in exports]
    starts = [export.rows["date"].min() for export in exports]
    ends = [export.rows["date"].max() for export in exports]

    def check(one: int, rows: np.ndarray, other: int, other_rows: np.ndarray) -> None:
        if min(rows.sum(), other_rows.sum()) >= _FEWEST_MATCHES:
            _check_apart(exports[one], traits(one)[rows], exports[other], traits(other)[other_rows])

    for one, other in combinations(range(len(exports)), 2):
        are_apart = ends[one] < starts[other] or ends[other] < starts[one]
        if {one, other} & copies or are_apart or (is_keyed[one].all() and is_keyed[other].all()):
            continue
        if _have_equal_rows(traits(one), traits(other)):
            copies.add(other)
            continue
        check(one, ~is_keyed[one], other, ~is_keyed[other])
        check(one, ~is_keyed[one], other, is_keyed[other])
        check(one, is_keyed[one], other, ~is_keyed[other])
    for index, export in enumerate(exports):
        if index not in copies:
            check(index, ~is_keyed[index], index, is_keyed[index])
            check_not_doubled(export)
    return copies


def _check_apart(first: Export, one: pd.DataFrame, second: Export, other: pd.DataFrame) -> None:
    """`one` and `other` are the traits of some rows of `first` and of `second`."""
    shared = [
        name
        for name in one.columns.intersection(other.columns).drop("key", errors="ignore")
        if _is_recorded(one[name]) and _is_recorded(other[name])
    ]
    if "date" in shared:
        start = max(one["date"].min(), other["date"].min())
        end = min(one["date"].max(), other["date"].max())
        one, other = (table[table["date"].between(start, end)] for table in (one, other))
    if shared and (n_matches := _evident_matches(*sorted((one[shared], other[shared]), key=len))):
        raise _overlap_error(first, second, n_matches, dated="date" in shared)


def _is_recorded(values: pd.Series) -> bool:
    """One part of a merged file may have lacked a column, which is then blank throughout it."""
    return bool(values.notna().any() and not values.isin(_BLANKS).all())


def _traits(export: Export) -> pd.DataFrame:
    """What the rows say, in a form that does not depend on an export's vintage or format."""
    file, description = export.file, export.file.description
    traits = {name: export.rows[name] for name in ("severity", "date", "key")}
    if description.group and not description.group.neighbours:
        traits["group"] = export.rows["group"]
    # A fault in a column that was not asked for only leaves it out of the comparison.
    with contextlib.suppress(SeverityError):
        traits["time"] = pd.Series(read_minutes(file, local_only=False))
    for name in sorted({*export.predictors, *select_predictors(description, None)}):
        with contextlib.suppress(SeverityError):
            values = (
                export.predictors[name] if name in export.predictors else read_predictor(file, name)
            )
            if values is not None:
                blank = NO if description.predictors[name].kind == "flag" else UNKNOWN
                traits[f"predictor {name}"] = _folded(values, blank)
    return pd.DataFrame({name: values for name, values in traits.items() if values.notna().any()})


def _folded(values: pd.Series, blank: str) -> pd.Series:
    if values.dtype != "category":
        return values
    levels = np.array([fold_text(level) for level in (*values.cat.categories, blank)], object)
    return pd.Series(pd.util.hash_array(levels)[values.cat.codes])


def _signatures(table: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(table, index=False)


def _have_equal_rows(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    if list(one) != list(other) or len(one) != len(other) or one.empty:
        return False
    return bool(np.array_equal(np.sort(_signatures(one)), np.sort(_signatures(other))))


def _evident_matches(fewer: pd.DataFrame, more: pd.DataFrame) -> int:
    """How many rows have a twin in the other file, or 0 if chance could explain them."""
    if fewer.empty:
        return 0
    known, new = _signatures(more), _signatures(fewer)
    n_rows, n_matches = len(fewer), int(new.isin(known).sum())
    # Twins a week apart are chance alone.
    spans_weeks = "date" in more and more["date"].max() - more["date"].min() >= 4 * _WEEK
    n_by_chance = 0
    if spans_weeks:
        n_by_chance = _signatures(fewer.assign(date=fewer["date"] + _WEEK)).isin(known).sum()
    # Good-Turing: a new collision is as likely to have a twin in a file as the file's own are.
    # The smaller part may be of a plainer kind, such as records without details, so both count.
    own_shares = [each.duplicated(keep=False).mean() for each in (known, new)]
    # One day's collisions are more alike than those a week apart, so that share is raised.
    within_a_day = 1 - (1 - n_by_chance / n_rows) ** 2
    chance = float(max(*own_shares, within_a_day))
    noise = _STANDARD_DEVIATIONS * math.sqrt(n_rows * chance * (1 - chance))
    are_many = n_matches - n_rows * chance >= max(_FEWEST_MATCHES, _LEAST_SHARE * n_rows, noise)
    are_all = n_matches == n_rows >= _FEWEST_MATCHES and chance**n_rows < _CHANCE_OF_ALL
    fewest_dated = max(
        _LEAST_DATED_SHARE * n_rows, _TIMES_A_WEEK_APART * (n_by_chance + _FEWEST_MATCHES)
    )
    return n_matches if are_many or are_all or (spans_weeks and n_matches >= fewest_dated) else 0


def _overlap_error(first: Export, second: Export, n_matches: int, *, dated: bool) -> SeverityError:
    key = " and ".join(first.file.description.key)
    same = f"the same {'date, ' if dated else ''}severity and circumstances"
    if first is second:
        return SeverityError(
            f"{first.file.name} overlaps itself: {n_matches:,} rows have {same} as another, and of "
            f"each pair only one has its {key}. With no key to merge them by, they would count "
            f"twice. Remove the rows that come again without {key}, or export them with it."
        )
    remedy = f"export both with {key}" if key else "give a `key` in the dataset description"
    return SeverityError(
        f"{first.file.name} and {second.file.name} overlap: {n_matches:,} rows of one have {same} "
        "as a row of the other. With no key to merge them by, they would count twice. "
        f"Keep only one of the files, or {remedy}."
    )
