"""Draft the predictors that come from a linked table: its columns, or summaries of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from severity_assets.collisions.leak_roles import is_named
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
ONLY_HURT = "its table lists only the people who were hurt, so who is in it is part of the outcome"

_CASUALTIES = r"casualt\w*|v[ií]ctim\w*|injur\w*|\w*verletzt\w*|verungl\w*|bless[eé]\w*"
_UNHURT = r"(no|not|non|un) ?(apparent )?(injur|hurt)\w*|none|ileso|indemne|unverletzt"
_NUMBERING = r"ref|reference|index|num|number|no|nr"


def lists_only_the_hurt(table: str, link: Link, severity: Field | None) -> bool:
    """A table of people's injuries is taken to, unless some of its people are plainly unhurt.

    `severity` is the severity column, if this table has it.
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
    return is_named(table, _CASUALTIES) or (bool(grades) and link.is_many)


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
    return numbers is not None and bool(np.mean(numbers.rows == link.to.by_row(link.sizes)) > 0.95)


def review_verdicts(link: Link, verdicts: Verdicts, only_hurt: bool) -> Verdicts:
    """With the reasons that only a linked table has."""
    reviewed = dict(verdicts)
    for field in link.survey.fields:
        verdict = verdicts.get(field.name)
        if not isinstance(verdict, Usable):
            continue
        if link.is_many and verdict.kind == "category" and field.is_named(_NUMBERING):
            reviewed[field.name] = Unusable("numbers the vehicles or people of a collision")
        elif only_hurt and not _find_pedestrians(field):
            reviewed[field.name] = Unusable(ONLY_HURT)
    return reviewed


def propose_linked(
    table: str, link: Link, verdicts: Verdicts, only_hurt: bool, has_date: bool
) -> Iterator[Proposal]:
    if link.is_many and not only_hurt:
        count = {f"n_{table}": {"table": table, "summary": "count"}}
        yield Proposal(f"the number of {table}", count, f"The collision's rows in {table}.")
    for field in link.survey.fields:
        verdict = verdicts.get(field.name)
        if not isinstance(verdict, Usable):
            continue
        if only_hurt:
            where = {field.name: _find_pedestrians(field)}
            summaries = {"pedestrian": {"summary": "any", "where": where}}
        elif link.is_many:
            summaries = _summarise(field, verdict, has_date)
        else:
            summaries = {"": {"kind": verdict.kind, "column": field.name, **verdict.settings}}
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
    return [value for value in field.values if fold_text(value) == "pedestrian"]
