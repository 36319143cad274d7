"""Draft a dataset description from a city's files, and try it on them before handing it over."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.datasets.sections import Severity
from severity_assets.drafting.classes import Classes, count_classes, list_columns, match_classes
from severity_assets.drafting.dates import find_dates
from severity_assets.drafting.identity import find_identity, find_outer_group
from severity_assets.drafting.kinds import Unusable
from severity_assets.drafting.links import Layout, find_layout
from severity_assets.drafting.numbers import find_decimal_mark
from severity_assets.drafting.place import PlaceDraft, find_place
from severity_assets.drafting.proposals import (
    Proposal,
    name_apart,
    propose_columns,
    propose_from_date,
    sort_fields,
    with_role,
)
from severity_assets.drafting.screening import screen_proposals
from severity_assets.drafting.survey import survey_files
from severity_assets.drafting.tables import draft_tables
from severity_assets.drafting.write import Draft, write_draft
from severity_assets.errors import SeverityError
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.raw import Raw
from severity_assets.sources.read import read_files


def draft_description(source: str, severity_column: str, classes: Sequence[str]) -> str:
    """Commented TOML that runs unedited on `source`.

    `classes` are the column's values from the least severe to the worst. `slight=3` names a class
    and gives a further spelling of it, and `unknown=9` has rows dropped.
    """
    spellings = [part.strip() for text in classes for part in text.split("=")]
    raw, layout = _read(source, Severity(column=severity_column), spellings)
    holder, severity = next(
        (each, found) for each in layout.surveys if (found := each.find(severity_column))
    )
    return _draft(source, raw, layout, match_classes(holder, severity, classes))


def draft_from_counts(source: str, counts: Sequence[str]) -> str:
    """As `draft_description`, for data that only counts its casualties.

    Each of `counts` is like `fatal=KILLED`. The worst comes last, and the least is `no_injury`.
    """
    classes = count_classes(counts)
    return _draft(source, *_read(source, classes.severity, ()), classes)


def _read(source: str, severity: Severity, spellings: Sequence[str]) -> tuple[Raw, Layout]:
    # Reading needs only the severity's headers, by which it finds the row of headers.
    bare = Description.model_construct(
        name="draft", classes=("least", "worst"), severity=severity, predictors={}
    )
    raw = read_files(fingerprint(find_files(source)), bare)
    if not any(len(file.table) for file in raw.files):
        raise SeverityError(f"{source}: has a header but no rows. Export or download it again.")
    return raw, find_layout(
        raw.files, list_columns(severity), lambda files: survey_files(files, bare, spellings)
    )


def _draft(source: str, raw: Raw, layout: Layout, classes: Classes) -> str:
    main, dates = find_dates(layout.main)
    fields = [each for survey in layout.surveys for each in survey.fields]
    decimal_mark = find_decimal_mark(fields)
    verdicts = sort_fields(main, dates, dates.years, decimal_mark, classes.columns)
    linked = draft_tables(layout, raw.files, classes, decimal_mark, dates.years)
    verdicts |= linked.main_verdicts
    if layout.links:
        key, grouping = layout.find_key(dates.date.column), find_outer_group(main, dates, verdicts)
    else:
        key, grouping = find_identity(main, dates, verdicts)
    place = find_place(with_role(main, verdicts, "coordinate"), decimal_mark)
    proposals = name_apart(
        [*propose_columns(main, verdicts), *propose_from_date(main, dates), *linked.proposals]
    )

    has_commas = any(each.values.str.fullmatch(r"-?[\d.]+,[\d,.]+").any() for each in fields)
    settings: dict[str, Any] = {
        "name": re.sub(r"\W+", "_", Path(source).name.split(".")[0]).strip("_") or "city",
        "id": raw.data_hash[:12],
        "unit": "records" if grouping else "collisions",
        "classes": classes.names,
        "ksi_from": classes.ksi_from,
        "severity": classes.severity.model_copy(update=linked.severity),
        "date": dates.date,
        "key": key,
        "group": grouping and {"columns": grouping.columns, "neighbours": grouping.neighbours},
        "tables": linked.tables,
        "missing": (*main.description.missing, *dates.blanks),
        "aliases": {k: v for each in layout.surveys for k, v in each.description.aliases.items()},
        "decimal_mark": decimal_mark if has_commas else None,
    }
    used = {*key, *(grouping.columns if grouping else ()), *(place.columns if place else ())}
    left_out = {
        name: verdict.reason + (", used above" if name in used else "")
        for name, verdict in verdicts.items()
        if isinstance(verdict, Unusable)
    } | linked.left_out

    _require_a_predictor(source, proposals, left_out)
    cleaned, place = _try(raw, settings, proposals, place)
    screened = screen_proposals(proposals, cleaned)
    left_out |= screened.left_out
    _require_a_predictor(source, screened.kept, left_out)
    consequences = [
        name for each in screened.kept if each.is_consequence for name in each.predictors
    ]
    settings |= {"accepted_leaks": consequences, "sample_weight": screened.sample_weight}
    description = _describe(settings, screened.kept)
    return write_draft(
        Draft(description, cleaned, dates.needs_time_zone, grouping, place, screened.kept, left_out)
    )


def _describe(settings: dict[str, Any], proposals: Sequence[Proposal]) -> Description:
    predictors = {
        name: each for proposal in proposals for name, each in proposal.predictors.items()
    }
    return Description.model_validate(settings | {"predictors": predictors})


def _try(
    raw: Raw, settings: dict[str, Any], proposals: Sequence[Proposal], place: PlaceDraft | None
) -> tuple[Cleaned, PlaceDraft | None]:
    """The source as the draft reads it. If only the place fails, it becomes a suggestion."""

    def clean(more: dict[str, Any]) -> Cleaned:
        trial = _describe(settings | more, proposals)
        return clean_collisions(raw, trial, list(trial.predictors))

    if place is None or place.obstacle:
        return clean({}), place
    try:
        return clean({"place": place.settings}), place
    except SeverityError as error:
        return clean({}), replace(place, obstacle=str(error))


def _require_a_predictor(
    source: str, proposals: Sequence[Proposal], left_out: dict[str, str]
) -> None:
    settings = [each for proposal in proposals for each in proposal.predictors.values()]
    if not any(each.get("default", True) for each in settings):
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items())
        raise SeverityError(
            f"{source}: no column can serve as a predictor ({reasons or 'it has none'}). "
            "Export the collisions with their circumstances, such as weather and road type."
        )
