"""Draft the predictors that come from a linked table: its columns, or summaries of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from severity_assets.collisions.leak_roles import is_named, says_pedestrian
from severity_assets.datasets.sections import FLAG_SPELLINGS
from severity_assets.drafting import names
from severity_assets.drafting.kinds import Unusable, Usable
from severity_assets.drafting.links import Link
from severity_assets.drafting.numbers import read_numbers
from severity_assets.drafting.proposals import Proposal, Verdicts, propose
from severity_assets.drafting.survey import Field, means_unknown
from severity_assets.sources.text import fold_text

MAX_LEVELS_COUNTED = 8
MIN_SHARE_COUNTED = 0.01
"""Of the table's rows, for a level to get a predictor."""
MAX_SEVERITIES = 10
MIN_SHARE_WITH_EVERY_DRIVER = 0.7
"""Of the collisions of several vehicles. The others have one that was parked, or drove off."""
ONLY_HURT = "its table lists only the people who were hurt, so who is in it is part of the outcome"

_CASUALTIES = r"casualt\w*|v[ií]ctim\w*|injur\w*|\w*verletzt\w*|verungl\w*|bless[eé]\w*"
_UNHURT = (
    r"(not?|without)( (?!fatal|serious|severe)\w+){0,2} (injur|hurt)\w*|(non|un) ?(injur|hurt)\w*"
    r"|none|damage only|iles[oa]|indemne|unverletzt"
)
_NUMBERING = r"ref|reference|index|num|number|no|nr"


def lists_only_the_hurt(
    table: str, link: Link, severity: Field | None, vehicles: Link | None
) -> bool:
    """A table of people's injuries is taken to, unless some of its people are plainly unhurt.

    `severity` is the severity column, if this table has it. `vehicles` is their table, if any.
    """
    if is_named(table, names.VEHICLE):
        return False
    grades = [severity] if severity else []
    grades += [
        each
        for each in link.survey.fields
        if each.is_named(names.OUTCOME) and len(each.values) <= MAX_SEVERITIES
    ]
    if any(_shows_the_unhurt(each, link) for each in grades[:1]):
        return False
    lists_drivers = vehicles and _has_a_row_per_vehicle(link, vehicles)
    return is_named(table, _CASUALTIES) or (bool(grades) and link.is_many and not lists_drivers)


def _has_a_row_per_vehicle(people: Link, vehicles: Link) -> bool:
    """Where several vehicles collide, it is the exception that somebody is hurt in each."""
    are_several = vehicles.sizes > 1
    n_full = np.count_nonzero(are_several & (people.sizes >= vehicles.sizes))
    return bool(n_full > MIN_SHARE_WITH_EVERY_DRIVER * are_several.sum())


def _shows_the_unhurt(grade: Field, link: Link) -> bool:
    """By its words, or by a common grade that no collision has alone, as each has a casualty."""
    if any(is_named(value, _UNHURT) for value in grade.values):
        return True
    rows = pd.DataFrame({"collision": link.collisions, "grade": grade.codes}).drop_duplicates()
    is_alone = ~rows["collision"].duplicated(keep=False)
    by_grade = is_alone.groupby(rows["grade"]).agg(["mean", "size"]).drop(-1, errors="ignore")
    return bool(((by_grade["mean"] < 0.01) & (by_grade["size"] > len(rows) / 10)).any())


def counts_the_rows(field: Field, link: Link, decimal_mark: str) -> bool:
    """Whether a column of the main table is the number of each collision's rows in the link."""
    numbers = read_numbers(field, decimal_mark)
    sizes = link.to.field.by_row(link.sizes)
    return numbers is not None and bool(np.mean(numbers.rows == sizes) > 0.95)


def review_verdicts(link: Link, verdicts: Verdicts, only_hurt: bool) -> Verdicts:
    """With the reasons that only a linked table has."""
    reviewed = dict(verdicts)
    for field in link.survey.fields:
        verdict = verdicts.get(field.name)
        if not isinstance(verdict, Usable):
            continue
        if link.is_often_many and verdict.kind == "category" and field.is_named(_NUMBERING):
            reviewed[field.name] = Unusable("numbers the vehicles or people of a collision")
        elif only_hurt and not _find_pedestrians(field):
            reviewed[field.name] = Unusable(ONLY_HURT)
    return reviewed


def propose_linked(
    table: str, link: Link, verdicts: Verdicts, only_hurt: bool, has_date: bool
) -> Iterator[Proposal]:
    if link.is_often_many and not only_hurt:
        count = {f"n_{table}": {"table": table, "summary": "count"}}
        remark = f"The collision's rows in {table}."
        yield Proposal(f"the number of {table}", count, remark, counts_rows_of=table)
    for field in link.survey.fields:
        verdict = verdicts.get(field.name)
        if not isinstance(verdict, Usable):
            continue
        if only_hurt:
            where = {field.name: _find_pedestrians(field)}
            summaries = {"pedestrian": {"summary": "any", "where": where}}
        elif link.is_often_many:
            summaries = _summarise(field, verdict, has_date)
        else:
            first = {"summary": "first"} if link.is_many else {}
            settings = {"kind": verdict.kind, "column": field.name, **verdict.settings}
            summaries = {"": first | settings}
        predictors = {
            "_".join(filter(None, [table, field.name, suffix])): {"table": table, **settings}
            for suffix, settings in summaries.items()
        }
        source = f"{table}.{field.name}"
        proposal = propose(source, field, predictors, f"{source}: {verdict.remark}")
        yield proposal if predictors else replace(proposal, objection="it has no common level")


def _summarise(field: Field, verdict: Usable, has_date: bool) -> dict[str, dict[str, Any]]:
    """By a suffix for its name, each summary's settings."""
    if verdict.kind == "flag":
        yes = [value for value in field.values if fold_text(value) in FLAG_SPELLINGS["yes"]]
        return {"any": {"summary": "any", "where": {field.name: yes}}}
    if verdict.kind == "category":
        return {
            suffix: {"summary": "count", "where": {field.name: [level]}}
            for suffix, level in _choose_levels(field, verdict.settings["missing"]).items()
        }
    settings = {"column": field.name, **verdict.settings}
    is_year = field.counts.index[0].isdigit() and len(field.counts.index[0]) == 4
    if has_date and is_year and field.is_named(names.BIRTH):
        ages = {"youngest": "least", "oldest": "greatest"}
        return {name: {"summary": end, "derive": "age", **settings} for name, end in ages.items()}
    return {end: {"summary": end, **settings} for end in ("least", "greatest")}


def _choose_levels(field: Field, missing: Sequence[str]) -> dict[str, str]:
    """The common levels, by a word for each. One that nearly all rows have only counts the rows."""
    shares = field.counts.drop(missing) / len(field.codes)
    common = shares[(shares >= MIN_SHARE_COUNTED) & (shares <= 1 - 10 * MIN_SHARE_COUNTED)]
    levels: dict[str, str] = {}
    for level in common.index[:MAX_LEVELS_COUNTED]:
        if not means_unknown(level):
            levels.setdefault(re.sub(r"\W+", "_", level.lower()).strip("_") or "other", level)
    return levels


def _find_pedestrians(field: Field) -> list[str]:
    """A pedestrian who is hit is all but always hurt, and so is listed whatever the outcome."""
    return [value for value in field.values if says_pedestrian(value)]
