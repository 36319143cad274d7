"""Chooses rows: those that a run is restricted to, subgroups, and records without details."""

import contextlib
import difflib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.conditions import column_meets, is_within
from severity_assets.collisions.pool import Pool
from severity_assets.collisions.predictors import level_of
from severity_assets.collisions.tables import NO, UNKNOWN, YES
from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.schema import Condition, Range
from severity_assets.settings import Rows
from severity_assets.sources.text import fold_text, tidy_text

_N_VALUES_SHOWN = 12


def restrict(pool: Pool, rows: Rows) -> np.ndarray:
    """Whether each row meets the restriction. A row that cannot tell does not."""
    is_kept = np.ones(len(pool.rows), bool)
    dates = pool.rows["date"]
    if rows.since or rows.until:
        if dates.isna().all():
            raise SeverityError(
                "[rows] restricts the run by date, but no row has one. Remove `since` and `until` "
                "from the settings, or give date.column in the dataset description."
            )
        first, last = (
            pd.Timestamp(rows.since or dates.min()),
            pd.Timestamp(rows.until or dates.max()),
        )
        is_kept &= dates.between(first, last).to_numpy()
        if not is_kept.any():
            raise SeverityError(
                f"[rows] leaves no row: the data runs from {dates.min():%Y-%m-%d} to "
                f"{dates.max():%Y-%m-%d}. Mend `since` and `until` in the settings."
            )
    for name, condition in rows.where.items():
        meets = _meets(pool, name, condition)
        if meets is None:
            raise SeverityError(
                f"rows.where: the data has no predictor or column {name!r}. Mend the settings. "
                f"The dataset's predictors are {', '.join(pool.description.predictors)}."
            )
        if not isinstance(condition, Range):
            _check_values(pool, name, condition, is_met=bool(meets.any()))
        is_kept &= meets
    return is_kept


def word_restriction(rows: Rows, description: Description) -> str | None:
    """As in "from 2012-01-01, where Pedestrians is at least 1"."""
    ends = {"from": rows.since, "to" if rows.since else "until": rows.until}
    period = " ".join(f"{word} {day}" for word, day in ends.items() if day)
    conditions = []
    for name, condition in rows.where.items():
        predictor = description.predictors.get(name)
        if predictor and predictor.kind in ("category", "flag") and isinstance(condition, tuple):
            levels = (level_of(value, name, predictor) for value in condition)
            conditions.append(f"{predictor.label} is {_word(tuple(dict.fromkeys(levels)))}")
        else:
            conditions.append(f"{predictor.label if predictor else name} is {_word(condition)}")
    where = f"where {' and '.join(conditions)}" if conditions else ""
    return ", ".join(filter(None, [period, where])) or None


def find_subgroups(pool: Pool) -> pd.DataFrame:
    """A column for each subgroup whose conditions the data can tell."""
    subgroups = {}
    for subgroup, conditions in pool.description.subgroups.items():
        try:
            meets = {name: _meets(pool, name, each) for name, each in conditions.items()}
        except SeverityError as error:
            pool.notes.append(f"The subgroup {subgroup} was left out. {error}")
            continue
        if absent := [name for name in meets if meets[name] is None]:
            lacking = " and ".join(absent)
            pool.notes.append(f"The subgroup {subgroup} was left out: no file has {lacking}.")
        else:
            subgroups[subgroup] = pd.DataFrame(meets, index=pool.rows.index).all(axis=1)
    return pd.DataFrame(subgroups, index=pool.rows.index)


def find_without_details(pool: Pool) -> np.ndarray:
    """Whether each row is blank, unknown, no or a count of 0 in all that would give its details."""
    described = pool.description.predictors
    names = pool.description.details or [
        name for name, each in described.items() if each.default and not each.is_from_date
    ]
    has_details = np.zeros(len(pool.rows), bool)
    can_tell = False
    for name in names:
        # A fault in a column that was not asked for does not stop a run.
        with contextlib.suppress(SeverityError):
            if (values := pool.predictor(name)) is None:
                continue
            kind = described[name].kind
            if kind in ("flag", "count"):
                has_details |= (values == YES if kind == "flag" else values > 0).to_numpy()
            else:
                has_details |= (values.notna() & (values != UNKNOWN)).to_numpy()
                can_tell = True
    # Flags and counts alone cannot tell a blank record from one where nothing applied.
    return ~has_details & can_tell


def _meets(pool: Pool, name: str, condition: Condition) -> np.ndarray | None:
    """By the cleaned values of the predictor of that name, or else by a column of any table."""
    if name in pool.description.predictors:
        values = pool.predictor(name)
        return None if values is None else _predictor_meets(pool, name, values, condition)
    parts = [_file_meets(file, name, condition) for file in pool.files]
    if all(part is None for part in parts):
        return None
    meets = []
    for file, part in zip(pool.files, parts, strict=True):
        if part is None and file.n_rows:
            pool.notes.append(f"{file.name} lacks {name}, so no row of it meets a condition on it.")
        meets.append(np.zeros(file.n_rows, bool) if part is None else part)
    return np.concatenate(meets)


def _file_meets(file: DescribedFile, name: str, condition: Condition) -> np.ndarray | None:
    """A collision meets a condition on a linked table if any of its rows does."""
    if file.has(name):
        return column_meets(file, name, condition)
    for link in file.links.values():
        if any(part.has(name) for part, _ in link.parts):
            return link.count([column_meets(part, name, condition) for part, _ in link.parts]) > 0
    return None


def _predictor_meets(pool: Pool, name: str, values: pd.Series, condition: Condition) -> np.ndarray:
    predictor = pool.description.predictors[name]
    if values.dtype != "category":
        if isinstance(condition, Range):
            return is_within(values.to_numpy(), condition)
        wanted = pd.to_numeric(list(condition), errors="coerce")
        takes_blanks = not {"", UNKNOWN.lower()}.isdisjoint(map(fold_text, condition))
        return np.where(values.isna(), takes_blanks, np.isin(values, wanted))
    levels = [*values.cat.categories, NO if predictor.kind == "flag" else UNKNOWN]
    if isinstance(condition, Range):
        as_numbers = {YES: "1", NO: "0"} if predictor.kind == "flag" else {}
        numbers = pd.to_numeric([as_numbers.get(each, each) for each in levels], errors="coerce")
        if np.isnan(numbers).all():
            raise SeverityError(
                f"{name} has levels and no numbers, so `min` and `max` do not apply to it. "
                f"List the values that you want, as in {name} = [{levels[0]!r}]."
            )
        is_chosen = is_within(numbers, condition)
    else:
        chosen = {fold_text(level_of(value or UNKNOWN, name, predictor)) for value in condition}
        is_chosen = np.array([fold_text(level) in chosen for level in levels])
    # A blank's code is -1, which takes the last level.
    return np.asarray(is_chosen[values.cat.codes])


def _check_values(pool: Pool, name: str, values: tuple[str, ...], *, is_met: bool) -> None:
    """A mistyped value would narrow the run unseen."""
    absent = [value for value in values if not np.any(_meets(pool, name, (value,)))]
    if not absent:
        return
    counts = pd.concat(_values_of(pool, name)).value_counts()
    found = [tidy_text(str(value)) for value in counts.index]
    others = {fold_text(value) for value in found} - {fold_text(value) for value in values}
    words = [fold_text(value) for value in absent if not value.isdigit()]
    problem = f"{name} is never {' or '.join(map(repr, absent))}"
    if not is_met or any(difflib.get_close_matches(word, others, cutoff=0.75) for word in words):
        raise SeverityError(
            f"rows.where: {problem}. Mend the settings. Its commonest values are "
            f"{', '.join(map(repr, found[:_N_VALUES_SHOWN]))}."
        )
    pool.notes.append(f"{problem}, which the restriction asks for.")


def _values_of(pool: Pool, name: str) -> Iterator[pd.Series]:
    if name in pool.description.predictors:
        yield pool.table([name])[name]
        return
    for file in pool.files:
        yield file.texts(name)
        for link in file.links.values():
            yield from (part.texts(name) for part, _ in link.parts)


def _word(condition: Condition) -> str:
    if not isinstance(condition, Range):
        return " or ".join(value or "blank" for value in condition)
    if condition.min is None:
        return f"at most {condition.max:.15g}"
    if condition.max is None:
        return f"at least {condition.min:.15g}"
    if condition.min == condition.max:
        return f"{condition.min:.15g}"
    return f"from {condition.min:.15g} to {condition.max:.15g}"
