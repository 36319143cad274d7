"""Draft [tables], and what the linked ones contribute to the predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from severity_assets.collisions.leak_roles import is_named
from severity_assets.drafting import names, summaries
from severity_assets.drafting.classes import Classes
from severity_assets.drafting.dates import find_dates
from severity_assets.drafting.kinds import Unusable
from severity_assets.drafting.links import Layout, find_patterns, name_tables
from severity_assets.drafting.proposals import Proposal, Verdicts, sort_fields
from severity_assets.sources.raw import RawFile


@dataclass
class TablesDraft:
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    severity: dict[str, str] = field(default_factory=dict)
    """Further keys for [severity], if its column is in a linked table."""
    proposals: list[Proposal] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """By column or file, the reason."""
    main_verdicts: Verdicts = field(default_factory=dict)
    """On the main table's columns that a linked table shows to be no predictors."""


def draft_tables(
    layout: Layout,
    files: Sequence[RawFile],
    classes: Classes,
    decimal_mark: str,
    years: np.ndarray | None,
) -> TablesDraft:
    """`years` are those of the main table's dates, if it has any."""
    has_date = years is not None
    draft, severity = TablesDraft(), classes.columns
    if not layout.links:
        return draft
    main, *others = name_tables(layout.surveys)
    draft.tables[main] = {"files": find_patterns(layout.main, files)}
    links = dict(zip(others, layout.links, strict=True))
    vehicles = next((links[table] for table in links if is_named(table, names.VEHICLE)), None)
    for table, link in links.items():
        grade = link.survey.find(severity[0])
        if grade and not (layout.main.find(severity[0]) or draft.severity):
            draft.severity["table"] = table
            # Where only the hurt are listed, a collision in which nobody was has no row.
            if classes.names[0] in classes.absent and not link.sizes.all():
                draft.severity["without_rows"] = classes.names[0]
        only_hurt = summaries.lists_only_the_hurt(table, link, grade, vehicles)
        draft.tables[table] = {
            "files": find_patterns(link.survey, files),
            "link": link.own.columns,
            "to": () if link.to.columns == link.own.columns else link.to.columns,
            "many": link.is_many or only_hurt,
            "only_hurt": only_hurt,
        }
        survey, dates = find_dates(link.survey)
        own_years = dates.years if years is None else link.spread(years)
        taken = [*severity, *link.own.columns]
        verdicts = sort_fields(survey, dates, own_years, decimal_mark, taken)
        verdicts = summaries.review_verdicts(link, verdicts, only_hurt)
        verdicts |= dict.fromkeys(dates.when, Unusable("another date or time"))
        draft.proposals += summaries.propose_linked(table, link, verdicts, only_hurt, has_date)
        for name, verdict in verdicts.items():
            if isinstance(verdict, Unusable):
                draft.left_out[f"{table}.{name}"] = verdict.reason
        for column in layout.main.fields if only_hurt else ():
            if summaries.counts_the_rows(column, link, decimal_mark):
                reason = f"counts the rows of {table}, which are the people who were hurt"
                draft.main_verdicts[column.name] = Unusable(reason)
    for file in layout.unlinked:
        draft.left_out[file.name] = f"a file that shares no reference with {main}"
    return draft
