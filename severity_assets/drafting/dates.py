"""Find the columns of dates and times, and which of them say when the collision happened."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.date_patterns import SERIAL_DATE, WRITTEN_CLOCK, WRITTEN_DATE
from severity_assets.collisions.dates import needs_time_zone, read_days, read_minutes
from severity_assets.datasets.sections import Date, DateOrder
from severity_assets.drafting import names
from severity_assets.drafting.survey import Field, Survey, add_date, means_unknown
from severity_assets.errors import SeverityError

_DATE_NAME = r"\w*date\w*|\w*dttm|dt|datum|fecha|data|(?<!per )day|timestamp|time"
_SURE_DATE_NAME = r"date|datum|fecha"
_CLOCK_NAME = r"\w*time|hour|hr|hrmn|heure|hora|ora|\w*zeit|\w*stunde"
_EVENT_NAME = r"(crash|accident|collision|inc|occur)\w*"
_UPDATE_NAME = r"mod(dttm|date|ified)\w*|\w*(updat|edit|amend)\w*"
_OTHER_EVENT_NAME = rf"{_UPDATE_NAME}|(report|notif|add|creat|birth|arriv|respon|clear)\w*|dob"
_PLACEHOLDER = r"0+[-/.]0+[-/.]0+[ 0:]*|9+[-/.:]9+[-/.: 9]*"
_NUMERIC_CLOCK = r"\d{1,4}(\.0)?|0[.,]\d+|\d\d?:\d\d"
"""With a colon too, since some years of a source may write one."""
_YEAR = r"\d{4}(\.0)?"
_SHORT_YEAR = r"[0-4]?\d(\.0)?"
_MOST = 0.8


@dataclass(frozen=True)
class Dates:
    date: Date
    days: np.ndarray | None
    minutes: np.ndarray | None
    """Each row's day and time of day, as written, if the table has them."""
    needs_time_zone: bool
    blanks: tuple[str, ...]
    """What stands for a blank among dates and times, such as `00/00/0000`."""
    left_out: dict[str, str]
    """The other columns of dates and times, with the reason."""

    @property
    def when(self) -> list[str]:
        return [name for name in (self.date.column, self.date.time_column) if name]

    @cached_property
    def years(self) -> np.ndarray | None:
        return None if self.days is None else pd.DatetimeIndex(self.days).year.to_numpy(float)

    @property
    def moments(self) -> np.ndarray:
        """Each row's time in minutes, as far as it is known, or NaN."""
        days = None if self.days is None else self.days - np.datetime64(0, "D")
        parts = [None if days is None else days / np.timedelta64(1, "m"), self.minutes]
        return np.asarray(sum(part for part in parts if part is not None))


def _find_date_parts(survey: Survey) -> Date | None:
    """The columns of year, month and day, if there are all three."""

    def find(name: str, values: str) -> list[Field]:
        return [each for each in survey.fields if each.is_named(name) and _mostly(each, values)]

    years = [
        each
        for each in find(names.YEAR, ".*")
        if each.values.str.fullmatch(f"{_YEAR}|{_SHORT_YEAR}").all()
    ]
    months = find(names.MONTH, r"\d\d?(\.0)?|[A-Za-z]{3,9}")
    # With seven values or fewer, it is the day of the week.
    days = [each for each in find(names.DAY, r"\d\d?(\.0)?") if len(each.values) > 12]
    if not (years and months and days):
        return None
    parts = (years[0].name, months[0].name, days[0].name)
    is_short = years[0].values.str.fullmatch(_SHORT_YEAR).any()
    return Date(column="-".join(parts), parts=parts, century=2000 if is_short else None)


def has_dates(survey: Survey) -> bool:
    """At a glance, without reading them."""
    return bool(_find_date_parts(survey)) or any(
        _mostly(each, WRITTEN_DATE) for each in survey.fields
    )


def find_dates(survey: Survey) -> tuple[Survey, Dates]:
    """The survey gains a field if the date has to be made up from its year, month and day."""
    dates = _read_dates(survey)
    if not dates.date.column and (joined := _find_date_parts(survey)):
        survey = add_date(survey, joined)
        dates = _read_dates(survey)
    return survey, dates


def _read_dates(survey: Survey) -> Dates:
    """A column counts only if cleaning can read all of it, so day and month are never guessed."""
    days: dict[str, pd.Series] = {}
    minutes: dict[str, pd.Series] = {}
    orders: dict[str | None, DateOrder] = {}
    left_out: dict[str, str] = {}
    blanks: list[str] = []
    likely_first = sorted(survey.fields, key=_unlikelihood)
    for each in likely_first:
        is_written = _mostly(each, WRITTEN_DATE)
        is_date = is_written or (each.is_named(_DATE_NAME) and _mostly(each, SERIAL_DATE))
        if not (is_date or _is_clock(each)):
            continue
        blanks += _find_blanks(each)
        try:
            files = _dated_by(survey, each.name, blanks)
            if is_date:
                days[each.name] = pd.Series(
                    np.concatenate([read_days(f, each.name) for f in files])
                )
                # For later files that are too short to show it.
                if len(shown := {order for file in files for order in file.shown_orders}) == 1:
                    orders[each.name] = shown.pop()
            minutes[each.name] = pd.Series(
                np.concatenate([read_minutes(f, local_only=False) for f in files])
            )
        except SeverityError as error:
            is_sure = is_written or (is_date and each.is_named(_SURE_DATE_NAME))
            if each.name not in days and (is_sure or _mostly(each, WRITTEN_CLOCK)):
                left_out[each.name] = f"cannot go under [date] as it is. {error}"

    column = next((name for name in days if days[name].notna().mean() > 0.5), None)
    # A bare date can carry one or two times of day: midnight in another zone, summer and winter.
    clocks = [
        name
        for name in minutes
        if minutes[name].nunique() > 2
        and minutes[name].notna().mean() > 0.5
        and (name not in days or (column and (days[name] == days[column]).mean() > _MOST))
    ]
    updated = [each.name for each in likely_first if each.is_named(_UPDATE_NAME)]
    date = Date(
        column=column,
        parts=_date_from(survey, column).parts,
        century=_date_from(survey, column).century,
        time_column=clocks[0] if clocks and clocks[0] != column else None,
        order=orders.get(column),
        updated_column=next((name for name in updated if name in days and name != column), None),
    )
    for name in (days | minutes).keys() - {date.column, date.time_column, date.updated_column}:
        left_out[name] = "another date or time"
    return Dates(
        date,
        days[column].to_numpy() if column else None,
        minutes[clocks[0]].to_numpy() if clocks else None,
        bool(clocks) and any(map(needs_time_zone, _dated_by(survey, clocks[0], blanks))),
        tuple(dict.fromkeys(blanks)),
        left_out,
    )


def _date_from(survey: Survey, name: str | None) -> Date:
    """With its parts, if the column is the one that they make up."""
    date = survey.description.date
    return date if name == date.column else Date(column=name)


def _unlikelihood(each: Field) -> tuple[bool, bool]:
    """Sorts the columns that are named for the collision first, and for other events last."""
    return each.is_named(_OTHER_EVENT_NAME), not each.is_named(_EVENT_NAME)


def _is_clock(each: Field) -> bool:
    is_named = each.is_named(_CLOCK_NAME) and not each.is_named(rf"{_OTHER_EVENT_NAME}|min\w*")
    # Fewer distinct numbers than this are codes for parts of the day.
    is_numeric = len(each.values) > 12 and _mostly(each, _NUMERIC_CLOCK)
    return _mostly(each, WRITTEN_CLOCK) or (is_named and is_numeric)


def _mostly(each: Field, pattern: str) -> bool:
    codes = each.codes[each.codes >= 0][:: max(1, each.n_filled // 200)]
    sample = each.values[codes].tolist()
    return sum(map(bool, map(re.compile(pattern).fullmatch, sample))) > _MOST * len(sample)


def _find_blanks(each: Field) -> list[str]:
    values = each.values
    words = [word for word in values[~values.str.contains(r"\d")] if means_unknown(word)]
    return [*words, *values[values.str.fullmatch(_PLACEHOLDER)]]


def _dated_by(survey: Survey, name: str, blanks: list[str]) -> list[DescribedFile]:
    changes = {"date": _date_from(survey, name), "missing": (*survey.description.missing, *blanks)}
    description = survey.description.model_copy(update=changes)
    return [DescribedFile(file, description) for file in survey.files]
