"""Draft a dataset description from a city's files, and try it on them before handing it over."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.leaks import find_leaks
from severity_assets.datasets.description import Description
from severity_assets.drafting.classes import match_classes
from severity_assets.drafting.dates import Dates, find_date_parts, find_dates
from severity_assets.drafting.grouping import Grouping, find_grouping, find_key
from severity_assets.drafting.kinds import (
    REFERENCE_NAME,
    Unusable,
    Usable,
    find_decimal_mark,
    sort_field,
    speaks_of_outcome,
)
from severity_assets.drafting.survey import Field, Survey, add_date, survey_source
from severity_assets.drafting.write import Draft, write_draft
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_header

_ROW_NUMBER_NAME = r"object ?id|fid|oid|^index$|unnamed|row|rowid"
_COLLISION_NAME = r"acc|(crash|accident|collision|incident|case|report|unfall)\w*|^ref\w*"
_ANY_INJURY = r"(non\W?fatal\W?)?(injur(y|ed|ies)|hurt)"
_WEEKDAY_NAME = r"weekday|weekend|day ?of ?(the )?week|dow|day name"

Verdicts = dict[str, Usable | Unusable]


def draft_description(source: str, severity_column: str, classes: Sequence[str]) -> str:
    """Commented TOML that runs unedited on `source`.

    `classes` are the column's values from the least severe to the worst. `slight=3` names a class
    and gives a further spelling of it, and `unknown=9` has rows dropped.
    """
    spellings = [part.strip() for text in classes for part in text.split("=")]
    survey = survey_source(source, severity_column, spellings)
    matched = match_classes(survey, classes)
    dates = find_dates(survey)
    if not dates.date.column and (joined := find_date_parts(survey)):
        survey = add_date(survey, joined)
        dates = find_dates(survey)
    decimal_mark = find_decimal_mark(survey.fields)
    verdicts = _sort_fields(survey, dates, decimal_mark)
    key, grouping = _find_identity(survey, dates, verdicts)
    has_commas = any(
        field.counts.index.str.contains(",").any()
        for field in survey.fields
        if getattr(verdicts.get(field.name), "kind", None) in ("count", "number")
    )
    settings = {
        "name": re.sub(r"\W+", "_", Path(source).name.split(".")[0]).strip("_") or "city",
        "unit": "records" if grouping else "collisions",
        "classes": list(matched.spellings),
        "ksi_from": _guess_ksi(list(matched.spellings)),
        "severity": {
            "column": survey.severity.name,
            "unknown": matched.unknown,
            "spellings": {name: values for name, values in matched.spellings.items() if values},
        },
        "date": dates.date,
        "key": key or (),
        "group": grouping and {"columns": grouping.columns, "neighbours": grouping.neighbours},
        "missing": (*survey.description.missing, *dates.blanks),
        "aliases": survey.description.aliases,
        "decimal_mark": decimal_mark if has_commas else None,
    }

    derived = _derive_predictors(survey, dates)
    trial = _describe(source, settings, verdicts, derived)
    cleaned = clean_collisions(survey.raw, trial, list(trial.predictors))
    for field in survey.fields:
        if isinstance(verdicts.get(field.name), Usable) and speaks_of_outcome(field):
            verdicts[field.name] = Unusable(
                "speaks of injury or death, so it may give the label away"
            )
    for leak in find_leaks(cleaned.predictors, cleaned.kinds, cleaned.outcomes["severity"]):
        derived.pop(leak.column, None)
        verdicts[leak.column] = Unusable(f"gives the label away: {leak.evidence}")

    named = {key, *(grouping.columns if grouping and not grouping.neighbours else ())}
    draft = Draft(
        _describe(source, settings, verdicts, derived),
        cleaned,
        grouping.evidence if grouping else "",
        remarks=dict.fromkeys(derived, "Derived from [date].") | _remarks(survey, verdicts),
        left_out={
            name: verdict.reason + (", used above" if name in named else "")
            for name, verdict in verdicts.items()
            if isinstance(verdict, Unusable)
        },
    )
    return write_draft(draft)


def _guess_ksi(classes: list[str]) -> str | None:
    """A class of any injury at all is not one of serious injury. None leaves the default."""
    is_any_injury = re.fullmatch(_ANY_INJURY, fold_header(classes[-2]))
    return classes[-1] if is_any_injury else None


def _sort_fields(survey: Survey, dates: Dates, decimal_mark: str) -> Verdicts:
    """A verdict on every column but the severity and those under [date]."""
    verdicts: Verdicts = {}
    for field in survey.fields:
        if field.name in (*dates.when, dates.date.updated_column):
            continue
        if field.name in dates.left_out:
            verdicts[field.name] = Unusable(dates.left_out[field.name])
        elif len(field.cells) < len(survey.files) / 2:
            verdicts[field.name] = Unusable("absent from the files that hold most of the rows")
        else:
            verdicts[field.name] = sort_field(field, decimal_mark)
    return verdicts


def _find_identity(
    survey: Survey, dates: Dates, verdicts: Verdicts
) -> tuple[str | None, Grouping | None]:
    """The row key, and the grouping of the records that are left once it has merged repeats."""

    def with_role(role: str) -> list[Field]:
        fields = survey.fields
        return [each for each in fields if getattr(verdicts.get(each.name), "role", None) == role]

    # A row number starts again in the next export, where it would merge unrelated records.
    references = [each for each in with_role("reference") if not each.is_named(_ROW_NUMBER_NAME)]
    references.sort(key=lambda each: not each.is_named(REFERENCE_NAME))
    names = [each.name for each in references]
    codes = survey.codes([survey.severity, *survey.fields])
    key = find_key(codes, survey.files, names, dates.when[:1])
    if key:
        codes = codes[(codes[key] < 0) | ~codes[key].duplicated()]
    if dates.date.column:
        # Without a date, a repeated text is more likely a street than a collision.
        names += [each.name for each in with_role("text")]
    where = [each.name for each in with_role("coordinate")]
    # Cleaning needs a group's columns in every file.
    usable = [each.name for each in survey.fields if len(each.cells) == len(survey.files)]
    names, when, where = ([n for n in group if n in usable] for group in (names, dates.when, where))
    named = [each.name for each in references if each.is_named(_COLLISION_NAME)]
    return key, find_grouping(codes[usable], names, when, where, named)


def _derive_predictors(survey: Survey, dates: Dates) -> dict[str, dict[str, Any]]:
    derived: dict[str, dict[str, Any]] = {}
    if dates.has_time:
        derived["hour_band"] = {"kind": "category", "derive": "hour_band"}
    if dates.date.column:
        is_new = not any(field.is_named(_WEEKDAY_NAME) for field in survey.fields)
        derived["weekend"] = {"kind": "flag", "derive": "weekend", "default": is_new}
        derived["month"] = {"kind": "category", "derive": "month", "default": False}
    taken = {fold_header(field.name) for field in survey.fields}
    return {name: each for name, each in derived.items() if fold_header(name) not in taken}


def _describe(
    source: str, settings: dict[str, Any], verdicts: Verdicts, derived: dict[str, dict[str, Any]]
) -> Description:
    predictors = {
        name: {"kind": verdict.kind, "missing": verdict.missing}
        for name, verdict in verdicts.items()
        if isinstance(verdict, Usable)
    } | derived
    if not any(predictor.get("default", True) for predictor in predictors.values()):
        reasons = [f"{name}: {v.reason}" for name, v in verdicts.items() if isinstance(v, Unusable)]
        raise SeverityError(
            f"{source}: no column can serve as a predictor ({'; '.join(reasons) or 'it has none'}"
            "). Export the collisions with their circumstances, such as weather and road type."
        )
    return Description.model_validate(settings | {"predictors": predictors})


def _remarks(survey: Survey, verdicts: Verdicts) -> dict[str, str]:
    remarks = {}
    for field in survey.fields:
        if isinstance(verdict := verdicts.get(field.name), Usable):
            remarks[field.name] = verdict.remark
            if verdict.kind == "category" and (coded := _coded_files(survey, field)):
                remarks[field.name] += (
                    f". Numeric codes in {', '.join(coded)} are levels of their own until "
                    "`spellings` says which words they stand for."
                )
    return remarks


def _coded_files(survey: Survey, field: Field) -> list[str]:
    """The files that give numbers in a column where others give words."""
    is_number: pd.Series = field.cells.dropna().str.fullmatch(r"-?\d+")
    is_coded = is_number.groupby(survey.files).all()
    return [] if is_coded.all() else list(is_coded.index[is_coded])
