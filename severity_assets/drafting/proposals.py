"""The predictors that a draft proposes, before the leak guard has seen them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from severity_assets.collisions.leak_roles import CONSEQUENCE, is_named_as_consequence
from severity_assets.drafting import names
from severity_assets.drafting.dates import Dates
from severity_assets.drafting.kinds import (
    MAX_LEVELS,
    Unusable,
    Usable,
    sort_field,
    speaks_of_outcome,
)
from severity_assets.drafting.survey import Field, Survey
from severity_assets.sources.text import fold_header

SPEAKS_OF_OUTCOME = "speaks of injury or death, so it may give the label away"

Verdicts = dict[str, Usable | Unusable]


@dataclass(frozen=True)
class Proposal:
    """The predictors that come from one column, and are kept or left out together."""

    source: str
    """The column's name, after that of its table if that is a linked one."""
    predictors: Mapping[str, dict[str, Any]]
    """By name, their settings."""
    remark: str
    is_consequence: bool = False
    counts_rows_of: str | None = None
    """The linked table, if this is the number of a collision's rows in it."""
    objection: str = ""
    """Why it is left out even if the leak guard passes it."""


def sort_fields(
    survey: Survey, dates: Dates, years: np.ndarray | None, decimal_mark: str, taken: list[str]
) -> Verdicts:
    """A verdict on every column but those that are `taken` or under [date]."""
    skipped = [*taken, *dates.when, dates.date.updated_column or ""]
    verdicts: Verdicts = {}
    for field in survey.fields:
        if fold_header(field.name) in map(fold_header, skipped):
            continue
        if field.name in dates.left_out:
            verdicts[field.name] = Unusable(dates.left_out[field.name])
        elif field.n_rows < survey.n_rows / 2:
            verdicts[field.name] = Unusable("absent from the files that hold most of the rows")
        else:
            verdicts[field.name] = sort_field(field, decimal_mark, years)
    usable = [field for field in survey.fields if isinstance(verdicts.get(field.name), Usable)]
    return verdicts | _find_worded_codes(usable)


def _find_worded_codes(fields: list[Field]) -> Verdicts:
    """The columns of codes that another column puts into words, row for row."""
    few = [each for each in fields if 1 < len(each.values) <= MAX_LEVELS]
    coded = [each for each in few if each.values.str.fullmatch(r"-?\d+").all()]
    worded = [each for each in few if each.values.str.contains(r"[A-Za-z]{3}").mean() > 0.5]
    # Values are numbered as they first appear, so columns that say the same have the same numbers.
    return {
        codes.name: Unusable(f"the codes that {words.name} puts into words")
        for codes, words in product(coded, worded)
        if len(codes.values) == len(words.values) and np.array_equal(codes.codes, words.codes)
    }


def with_role(survey: Survey, verdicts: Verdicts, role: str) -> list[Field]:
    found = [
        name for name, each in verdicts.items() if isinstance(each, Unusable) and each.role == role
    ]
    return [field for field in survey.fields if field.name in found]


def propose(
    source: str, field: Field, predictors: Mapping[str, dict[str, Any]], remark: str
) -> Proposal:
    """A consequence is described, so that one line puts it to use, but it is not selected."""
    objection = SPEAKS_OF_OUTCOME if speaks_of_outcome(field) else ""
    if not is_named_as_consequence(field.name):
        return Proposal(source, predictors, remark, objection=objection)
    remark = f"Left out as {CONSEQUENCE}. To use it anyway, set default = true. {remark}"
    unselected = {name: settings | {"default": False} for name, settings in predictors.items()}
    return Proposal(source, unselected, remark, is_consequence=True, objection=objection)


def propose_columns(survey: Survey, verdicts: Verdicts) -> Iterator[Proposal]:
    for field in survey.fields:
        if isinstance(verdict := verdicts.get(field.name), Usable):
            remark = verdict.remark
            if verdict.kind == "category" and (coded := _find_coded_files(survey, field)):
                remark += (
                    f". Numeric codes in {', '.join(coded)} are levels of their own until "
                    "`spellings` says which words they stand for."
                )
            settings = {"kind": verdict.kind, **verdict.settings}
            yield propose(field.name, field, {field.name: settings}, remark)


def propose_from_date(survey: Survey, dates: Dates) -> Iterator[Proposal]:
    derived: dict[str, dict[str, Any]] = {}
    if dates.minutes is not None:
        derived["hour_band"] = {"kind": "category"}
    if dates.date.column:
        is_new = not any(field.is_named(names.WEEKDAY) for field in survey.fields)
        derived["weekend"] = {"kind": "flag", "default": is_new}
        derived["month"] = {"kind": "category", "default": False}
    for name, settings in derived.items():
        waits = name == "hour_band" and dates.needs_time_zone
        remark = "Unused until [date] has a timezone." if waits else "Derived from [date]."
        if not survey.find(name):
            yield Proposal(name, {name: settings | {"derive": name}}, remark)


def name_apart(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Numbers a summary whose name is already taken, as by a column `n_vehicles`."""
    seen: Counter[str] = Counter()
    named = []
    for proposal in proposals:
        seen.update(proposal.predictors.keys())
        predictors = {
            name if seen[name] == 1 else f"{name}_{seen[name]}": settings
            for name, settings in proposal.predictors.items()
        }
        named.append(replace(proposal, predictors=predictors))
    return named


def _find_coded_files(survey: Survey, field: Field) -> list[str]:
    """The files that give numbers in a column where others give words."""
    is_word = field.by_row(~field.values.str.fullmatch(r"-?\d+"), blank=False)
    n_words, n_filled = (
        np.bincount(survey.file_of_row, rows) for rows in (is_word, field.codes >= 0)
    )
    is_coded = (n_words == 0) & (n_filled > 0)
    return [survey.files[index].name for index in np.flatnonzero(is_coded)] if n_words.any() else []
