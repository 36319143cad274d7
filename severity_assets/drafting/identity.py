"""Draft the key of a record and the [group] of a collision's rows."""

import numpy as np

from severity_assets.drafting import names
from severity_assets.drafting.circumstances import group_by_circumstances
from severity_assets.drafting.dates import Dates
from severity_assets.drafting.neighbours import group_neighbours, group_neighbours_in_a_day
from severity_assets.drafting.proposals import Verdicts, with_role
from severity_assets.drafting.references import find_key, group_by_reference
from severity_assets.drafting.survey import Survey
from severity_assets.drafting.twins import Grouping, are_many

_HOURS_A_DAY = 24


def find_identity(
    survey: Survey, dates: Dates, verdicts: Verdicts
) -> tuple[tuple[str, ...], Grouping | None]:
    """The key, and the grouping of the records that are left once it has merged repeats.

    `verdicts` are on every column but those of the severity and the date.
    """
    # A row number is no key: it starts again in the next export, and would merge other records.
    references = sorted(
        with_role(survey, verdicts, "reference"),
        key=lambda each: not each.is_named(names.REFERENCE),
    )
    codes = survey.tabulate()
    key = find_key(codes, survey.file_of_row, [each.name for each in references], dates.when[:1])
    keys = (key,) if key else ()
    is_first = (codes[key] < 0) | ~codes[key].duplicated() if key else codes.index >= 0

    # Cleaning needs a group's columns in every file.
    complete = [each.name for each in survey.fields if each.n_rows == survey.n_rows]
    when = dates.when if set(dates.when) <= set(complete) else []
    others = [name for name in complete if name in verdicts]
    codes = codes.loc[is_first, [*when, *others]]
    # Without a date, a repeated text is more likely a street than a collision.
    texts = with_role(survey, verdicts, "text") if dates.date.column else []
    labels = [each.name for each in (*references, *texts) if each.name in others]
    where = [each.name for each in with_role(survey, verdicts, "coordinate") if each.name in others]
    named = [each.name for each in references if each.is_named(names.COLLISION)]

    referenced = group_by_reference(codes, labels, when, named)
    if referenced and (not referenced.doubt or referenced.columns[0] in named):
        return keys, referenced
    alike = None
    if when:
        # Other collisions of the same day or hour share its weather too, but not its place.
        is_exact = dates.minutes is not None and len(np.unique(dates.minutes)) > _HOURS_A_DAY + 1
        candidates = others if is_exact else [*labels, *where]
        alike = group_by_circumstances(codes, when, dates.moments[is_first], candidates)
    return keys, (
        alike
        or referenced
        or group_neighbours(codes, [*when, *where])
        or group_neighbours_in_a_day(codes, when)
    )


def find_outer_group(main: Survey, dates: Dates, verdicts: Verdicts) -> Grouping | None:
    """The collisions of a main table that lists vehicles, as when only people are linked to it."""
    is_repeated = any(
        each.is_named(names.COLLISION) and are_many(each.n_filled - len(each.values), main.n_rows)
        for each in with_role(main, verdicts, "reference")
    )
    return find_identity(main, dates, verdicts)[1] if is_repeated else None
