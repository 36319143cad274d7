"""Cleans predictors, the same way for evaluation and for scoring."""

import calendar
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import Column, DescribedFile, Link
from severity_assets.collisions.conditions import rows_that_meet
from severity_assets.collisions.dates import needs_time_zone, read_days, read_minutes
from severity_assets.collisions.numbers import may_mark_thousands, parse_numbers
from severity_assets.collisions.tables import NO, UNKNOWN, YES
from severity_assets.datasets.description import PLACE, Description
from severity_assets.datasets.sections import FLAG_SPELLINGS, Predictor
from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.text import fold_text, index_spellings, tidy_text

_FLAG_LEVELS = {"yes": YES, "no": NO, "unknown": UNKNOWN}
_OLDEST_AGE = 115
_HOUR_BANDS = {0: "00-05", 6: "06-09", 10: "10-14", 15: "15-18", 19: "19-23"}


def select_predictors(
    description: Description, names: Sequence[str] | None, added: Sequence[str] = ()
) -> list[str]:
    """`names`, or else the default predictors, and then `added`. Place may be among them."""
    is_default = {name: predictor.default for name, predictor in description.predictors.items()}
    if description.place:
        is_default.setdefault(PLACE, description.place.predictor)
    if names is None:
        names = [name for name in is_default if is_default[name]]
    for name in (*names, *added):
        if name not in is_default:
            raise SeverityError(
                f"{name!r} is not a predictor of the dataset {description.name!r}. Choose from "
                f"{', '.join(is_default)}, or add it to the dataset description."
            )
    return list(dict.fromkeys([*names, *added]))


def read_predictor(file: DescribedFile, name: str) -> pd.Series | None:
    """A value per row of the file, or None if it lacks the column. Levels are not yet merged."""
    predictor = file.description.predictors.get(name)
    if predictor is None:  # Place, which is read as points.
        return None
    if predictor.is_from_date:
        return _derive(file, predictor)
    if predictor.derive == "age" and not file.has(file.description.date.column):
        return None
    if predictor.table:
        return _read_linked(file, name, predictor)
    if not file.has(predictor.column or name):
        return None
    values = _read_column(file, name, predictor)
    return pd.Series(_ages(_years(file), values.to_numpy())) if predictor.derive else values


def level_of(value: str, name: str, predictor: Predictor) -> str:
    """The level that a category or flag gives to a value."""
    level = _level(value, _meanings(name, predictor), predictor)
    return _FLAG_LEVELS.get(level, level) if predictor.kind == "flag" else level


def absent_predictor(predictor: Predictor, n_rows: int) -> pd.Series:
    """Stands in for a column that one file lacks. A blank flag would mean no."""
    if predictor.kind == "flag":
        return _categorical(np.zeros(n_rows, int), [UNKNOWN])
    if predictor.kind == "category":
        return _categorical(np.full(n_rows, -1), [])
    return pd.Series(np.full(n_rows, np.nan))


def join_predictor(name: str, parts: Sequence[pd.Series]) -> pd.Series:
    """One predictor's values from several files, one after another."""
    if len(parts) == 1 or parts[0].dtype != "category":
        return pd.concat(parts, ignore_index=True)
    joined = pd.api.types.union_categoricals(parts)
    limits.check_limit(f"Predictor {name}", len(joined.categories), limits.MAX_LEVELS, "levels")
    return pd.Series(joined)


def merge_levels(values: pd.Series) -> pd.Series:
    """Only the levels that occur, sorted, each under the commonest of its spellings."""
    if values.dtype != "category":
        return values
    codes, spellings = values.array.codes, values.array.categories.tolist()
    counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
    shown: dict[str, str] = {}
    for minus_count, spelling in sorted(zip(-counts, spellings, strict=True)):
        if minus_count:
            shown.setdefault(fold_text(spelling), spelling)
    levels = [shown.get(fold_text(spelling)) for spelling in spellings]
    return values if levels == sorted(spellings) == spellings else _categorical(codes, levels)


def _read_linked(file: DescribedFile, name: str, predictor: Predictor) -> pd.Series | None:
    """A collision is unknown if it has no reference, or if its rows' file lacks a column."""
    table = predictor.table or ""
    if table not in file.links:
        return None
    link = file.links[table]
    has_columns = [all(map(part.has, predictor.columns(name))) for part, _ in link.parts]
    if link.parts and not any(has_columns):
        return None
    values = _summarise(file, name, predictor, link)
    is_unknown = link.is_unknown
    if not (all(has_columns) or file.description.tables[table].side_by_side):
        lacking = [
            np.full(part.n_rows, not has)
            for (part, _), has in zip(link.parts, has_columns, strict=True)
        ]
        is_unknown = is_unknown | (link.count(lacking) > 0)
    if not is_unknown.any():
        return values
    values = join_predictor(name, [values, absent_predictor(predictor, 1)])
    return values.take(np.where(is_unknown, -1, np.arange(file.n_rows))).reset_index(drop=True)


def _summarise(file: DescribedFile, name: str, predictor: Predictor, link: Link) -> pd.Series:
    """One value for each collision from its rows in a linked table."""
    chosen = [rows_that_meet(part, predictor.where, predictor.matching) for part, _ in link.parts]
    if predictor.summary == "count":
        return pd.Series(link.count(chosen))
    if predictor.summary == "any":
        return _categorical((link.count(chosen) > 0).astype(int), [NO, YES])

    # The last value stands for a collision that has no row.
    parts = [_read_column(part, name, predictor) for part, _ in link.parts]
    values = join_predictor(name, [*parts, absent_predictor(predictor, 1)])
    rows = np.flatnonzero(np.concatenate([*chosen, [False]]))
    owners = np.concatenate([*(owners for _, owners in link.parts), [0]])[rows]
    if predictor.derive == "age":
        years = np.full(file.n_rows, np.nan)
        years[link.collisions] = _years(file)
        values.iloc[rows] = _ages(years[owners], values.to_numpy()[rows])
    if predictor.summary in ("least", "greatest"):
        extremes = np.full(file.n_rows, np.nan)
        choose = np.fmin if predictor.summary == "least" else np.fmax
        choose.at(extremes, owners, values.to_numpy()[rows])
        return pd.Series(extremes[link.collisions])
    first = np.full(file.n_rows, len(values) - 1)
    np.minimum.at(first, owners, rows)
    return values.take(first[link.collisions]).reset_index(drop=True)


def _years(file: DescribedFile) -> np.ndarray:
    days = pd.DatetimeIndex(read_days(file, file.description.date.column))
    return np.asarray(days.year, float)


def _ages(years: np.ndarray, birth_years: np.ndarray) -> np.ndarray:
    ages = years - birth_years
    return np.asarray(np.where((ages >= 0) & (ages <= _OLDEST_AGE), ages, np.nan))


def _read_column(file: DescribedFile, name: str, predictor: Predictor) -> pd.Series:
    header = predictor.column or name
    if predictor.kind in ("category", "flag"):
        return _read_levels(file, name, header, predictor)
    numbers = np.full(file.n_rows, np.nan)
    for column in file.columns(header, missing=[UNKNOWN, "None", *predictor.missing]):
        mark = file.description.decimal_mark
        values = parse_numbers(column, mark, counts=predictor.kind == "count")
        numbers[column.rows] = values[column.codes]
        if mark is None and may_mark_thousands(column):
            file.notes.append(
                f"The points in {column.header} of {file.name} were read as decimal points. If "
                'they mark thousands, set decimal_mark = "," in the dataset description.'
            )
    return pd.Series(numbers)


def _meanings(name: str, predictor: Predictor) -> dict[str, str]:
    """The level of each folded spelling."""
    own_names = {level: [level] for level in (*predictor.spellings, *predictor.patterns)}
    meanings = index_spellings([own_names, predictor.spellings], f"predictors.{name}.spellings")
    if predictor.kind == "flag":
        return index_spellings([FLAG_SPELLINGS], "flags") | meanings
    return {fold_text(UNKNOWN): UNKNOWN} | meanings


def _read_levels(file: DescribedFile, name: str, header: str, predictor: Predictor) -> pd.Series:
    meanings = _meanings(name, predictor)
    meaningful = [
        value for level, values in predictor.spellings.items() for value in (level, *values)
    ]
    codes = np.full(file.n_rows, -1, "int32")
    levels: list[str | None] = []
    for column in file.columns(header, predictor.missing, meaningful):
        if len(column.values) > limits.MAX_LEVELS:
            raise SeverityError(
                f"{file.name}: column {column.header} has {len(column.values):,} different values, "
                f"more than the limit of {limits.MAX_LEVELS:,} levels. If it is a number, say so "
                "in the dataset description. If it is an identifier or free text, leave it out."
            )
        codes[column.rows] = column.codes + len(levels)
        found = [_level(value, meanings, predictor) for value in column.values.to_pylist()]
        levels += _flag_levels(column, name, found) if predictor.kind == "flag" else found
    return _categorical(codes, levels)


def _level(value: str, meanings: dict[str, str], predictor: Predictor) -> str:
    if meaning := meanings.get(fold_text(value)):
        return meaning
    text = tidy_text(value)
    for level, pattern in predictor.patterns.items():
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return level
    return text


def _flag_levels(column: Column, name: str, found: list[str]) -> list[str]:
    for index, level in enumerate(found):
        if level not in _FLAG_LEVELS:
            raise column.error(
                index,
                f"is neither yes nor no. Mend it, or list it as yes, no or unknown under "
                f"[predictors.{name}.spellings] in the dataset description.",
            )
    return [_FLAG_LEVELS[level] for level in found]


def _derive(file: DescribedFile, predictor: Predictor) -> pd.Series | None:
    date, part = file.description.date, predictor.derive
    if part == "hour_band":
        if not file.has(date.time_column or date.column):
            return None
        minutes = read_minutes(file)
        if needs_time_zone(file):  # Reading them has left a note that says so.
            return None
        bands = np.searchsorted(list(_HOUR_BANDS), minutes / 60, side="right") - 1
        return _categorical(np.where(np.isnan(minutes), -1, bands), list(_HOUR_BANDS.values()))
    if not file.has(date.column):
        return None
    days = pd.DatetimeIndex(read_days(file, date.column))
    if part == "weekend":
        return _categorical(np.where(days.isna(), 2, days.day_of_week >= 5), [NO, YES, UNKNOWN])
    months = np.nan_to_num(days.month.to_numpy()).astype(int) - 1
    return _categorical(months, list(calendar.month_name)[1:])


def _categorical(codes: np.ndarray, levels: Sequence[str | None]) -> pd.Series:
    """`levels[code]` in each row. Levels may repeat, and -1 or an empty level is a blank."""
    categories = sorted({level for level in levels if level})
    position = {level: index for index, level in enumerate(categories)}
    new_codes = [position[level] if level else -1 for level in (*levels, None)]
    small_codes = np.array(new_codes, np.min_scalar_type(-len(categories) - 1)).take(codes)
    return pd.Series(pd.Categorical.from_codes(small_codes, pd.Index(categories, dtype="str")))
