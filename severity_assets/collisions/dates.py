"""Reads local days and times of day, and never guesses which of day and month comes first."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.collisions import date_patterns as patterns
from severity_assets.collisions.columns import Column, DescribedFile, to_numpy
from severity_assets.collisions.tables import UNKNOWN
from severity_assets.datasets.sections import DateOrder

DATE_DTYPE = "datetime64[us]"

_EXCEL_SERIALS = (10_000, 80_000)  # 1927 to 2119
_EXCEL_SERIAL_OF_1970 = 25_569
_EPOCH_SECONDS = (1e8, 5e9)  # 1973 to 2128
_FEWEST_CONVERTED = 3
_FEWEST_YEARS_LIKE_DAYS = 20
_GLANCE = 100
_MINUTES_A_DAY = 24 * 60
_MEND = "Mend it, or if it stands for a blank, add it to `missing` in the dataset description."


def read_days(file: DescribedFile, name: str | None) -> np.ndarray:
    """The local day in each row of a column, or NaT."""
    if name not in file.days:
        days = np.full(file.n_rows, "NaT", DATE_DTYPE)
        for column in file.columns(name, missing=[UNKNOWN]):
            moments = _moments(file, _spell_out(column))
            days[column.rows] = moments.astype("datetime64[D]")[column.codes]
        file.days[name] = days
    return file.days[name].copy()


def read_minutes(file: DescribedFile, *, local_only: bool = True) -> np.ndarray:
    """Each row's local time of day in minutes, or NaN.

    Times in UTC give none without a time zone. With `local_only=False` they are given as written,
    which serves to tell rows apart.
    """
    minutes = np.full(file.n_rows, np.nan)
    for column in _time_columns(file):
        if local_only and _lacks_time_zone(file, column):
            file.notes.append(
                f"The times under {column.header} in {file.name} are in UTC, so no time of day was "
                "derived from them. Set timezone under [date] in the dataset description."
            )
        else:
            minutes[column.rows] = _minutes(file, column)[column.codes]
    return minutes


def needs_time_zone(file: DescribedFile) -> bool:
    """Whether the file's times are in UTC, and the description gives no zone to move them to."""
    return any(_lacks_time_zone(file, column) for column in _time_columns(file))


def _time_columns(file: DescribedFile) -> Iterator[Column]:
    date = file.description.date
    for column in file.columns(date.time_column or date.column, missing=[UNKNOWN]):
        values = pc.replace_substring_regex(column.values, patterns.THOUSANDS_IN_A_TIME, r"\1\2")
        yield _spell_out(replace(column, values=values))


def _lacks_time_zone(file: DescribedFile, column: Column) -> bool:
    if file.description.date.timezone or file.description.date.as_written:
        return False
    # A local time among the first few values spares reading all the others.
    for values in (column.values[:_GLANCE], column.values):
        _, clock, offsets = _split(replace(column, values=values))
        is_utc = (_numbers(values) >= _EPOCH_SECONDS[0]) | (offsets == 0)
        if (~is_utc & ~np.isnan(clock)).any():
            return False
    return bool(is_utc.any())


def _spell_out(column: Column) -> Column:
    """A column of values like 202509271705, which would pass for epoch times in 1976."""
    if not pc.all(pc.match_substring_regex(column.values, patterns.RUN_TOGETHER)).as_py():
        return column
    values = pc.replace_substring_regex(column.values, patterns.RUN_TOGETHER, r"\1 \2:\3")
    return replace(column, values=values)


def _minutes(file: DescribedFile, column: Column) -> np.ndarray:
    day_texts, clock, offsets = _split(column)
    numbers = _numbers(column.values)
    if np.isfinite(offsets).any() or (numbers > 2400).any():
        moments = _moments(file, column, needs_days=False)
        minutes = (moments - moments.astype("datetime64[D]")) / np.timedelta64(1, "m")
    else:
        minutes = clock.copy()
    # Spreadsheets and databases give a bare date the time 00:00.
    minutes[(minutes == 0) & to_numpy(pc.not_equal(day_texts, ""))] = np.nan

    is_fraction = (numbers > 0) & (numbers < 1)
    minutes[is_fraction] = np.round(numbers[is_fraction] * _MINUTES_A_DAY)
    is_whole = (numbers <= 2400) & (numbers == np.floor(numbers))
    whole = numbers[is_whole]
    are_hours = not pc.any(pc.match_substring_regex(column.values, patterns.PAST_AN_HOUR)).as_py()
    minutes[is_whole] = whole * 60 if are_hours else _clock(whole // 100, whole % 100)

    is_date = to_numpy(pc.match_substring_regex(day_texts, r"\d{5}|\w+[-/., ]+\w+[-/., ]+\d+"))
    has_clock = to_numpy(pc.match_substring(column.values, ":"))
    wrong = (np.isnan(minutes) & ~is_date) | (has_clock & np.isnan(clock))
    if wrong.any():
        raise column.error(int(wrong.argmax()), f"is not a time of day. {_MEND}")
    return np.asarray(minutes % _MINUTES_A_DAY)


def _moments(file: DescribedFile, column: Column, *, needs_days: bool = True) -> np.ndarray:
    """The local date and time of each of the column's values."""
    day_texts, clock, offsets = _split(column)
    numbers = _numbers(column.values)
    is_serial = (numbers >= _EXCEL_SERIALS[0]) & (numbers < _EXCEL_SERIALS[1])
    seconds = np.where(numbers >= _EPOCH_SECONDS[1], numbers / 1000, numbers)
    is_epoch = (seconds >= _EPOCH_SECONDS[0]) & (seconds < _EPOCH_SECONDS[1])
    seconds[is_serial] = np.round((numbers[is_serial] - _EXCEL_SERIAL_OF_1970) * 86_400)
    offsets[is_epoch] = 0

    distinct = day_texts.filter(~is_serial & ~is_epoch).dictionary_encode()
    written = np.flatnonzero(~is_serial & ~is_epoch)
    codes = to_numpy(distinct.indices)
    moments = np.full(len(numbers), "NaT", DATE_DTYPE)
    moments[is_serial | is_epoch] = seconds[is_serial | is_epoch].astype("datetime64[s]")
    readings = {
        order: days[codes] for order, days in _read_in_both_orders(distinct.dictionary).items()
    }
    days = _choose_order(file, column, written, readings)
    _refuse_year_first(column, written, days, distinct.dictionary)
    moments[written] = days + np.nan_to_num(clock[written]).astype("timedelta64[m]")
    if needs_days and np.isnat(moments).any():
        raise column.error(int(np.isnat(moments).argmax()), f"is not a date. {_MEND}")
    return _to_local(moments, offsets, file.description.date.timezone)


def _split(column: Column) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Each value's date as text, and its time of day and offset from UTC in minutes, or NaN."""
    texts = pc.replace_substring_regex(column.values, r"[\s\x{a0}\x{202f}]+", " ")
    parts = pc.extract_regex(texts, patterns.DAY_AND_CLOCK)
    hours, half = _numbers(parts.field("hour")), pc.utf8_lower(parts.field("half"))
    is_am, is_pm = (to_numpy(pc.starts_with(half, letter)) for letter in "ap")
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    zones = parts.field("zone").dictionary_encode()
    offsets = np.array([_offset(zone) for zone in zones.dictionary.to_pylist()], float)
    clock = _clock(hours, _numbers(parts.field("minute")))
    return parts.field("day"), clock, offsets[to_numpy(zones.indices)]


def _clock(hours: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    total = hours * 60 + minutes
    is_valid = (minutes < 60) & (total <= _MINUTES_A_DAY)
    return np.asarray(np.where(is_valid, total % _MINUTES_A_DAY, np.nan))


def _offset(zone: str) -> float:
    digits = "".join(filter(str.isdigit, zone)).ljust(4, "0")
    minutes = int(digits[:2]) * 60 + int(digits[2:])
    return np.nan if not zone else -minutes if "-" in zone else minutes


def _numbers(texts: pa.Array) -> np.ndarray:
    is_number = pc.match_substring_regex(texts, r"^\d+([.,]\d+)?([eE]\+?\d+)?$")
    return to_numpy(
        pc.replace_substring(pc.if_else(is_number, texts, None), ",", ".").cast(pa.float64())
    )


def _read_in_both_orders(texts: pa.Array) -> dict[str, np.ndarray]:
    """The days that texts mean in each order. Most spellings mean the same in both."""
    texts = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1 \2 \3")
    texts = pc.replace_substring_regex(texts, patterns.WEEKDAY_OR_ORDINAL, r"\1")
    texts = pc.replace_substring_regex(texts, r"(?i)\bsept\b", "sep")
    words = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r"[-/., ]+", " ")).to_pandas()
    is_ordered = words.str.fullmatch(r"\d\d? \d\d? \d+").to_numpy(bool)
    plain = _strptime(words, ~is_ordered, patterns.PLAIN_FORMATS)
    return {
        order: np.where(is_ordered, _strptime(words, is_ordered, formats), plain)
        for order, formats in patterns.ORDERED_FORMATS.items()
    }


def _strptime(words: pd.Series, wanted: np.ndarray, formats: tuple[str, ...]) -> np.ndarray:
    days = np.full(len(words), "NaT", DATE_DTYPE)
    for date_format in formats:
        unread = wanted & np.isnat(days)
        if unread.any():
            days[unread] = pd.to_datetime(words[unread], format=date_format, errors="coerce")
    return days


def _choose_order(
    file: DescribedFile, column: Column, indices: np.ndarray, readings: dict[str, np.ndarray]
) -> np.ndarray:
    """The reading that the column's own dates show, or else the one that is described."""
    day_first, month_first = readings["day_first"], readings["month_first"]
    only_day_first = np.isnat(month_first) & ~np.isnat(day_first)
    only_month_first = np.isnat(day_first) & ~np.isnat(month_first)
    in_doubt = ~np.isnat(day_first) & ~np.isnat(month_first) & (day_first != month_first)
    if not in_doubt.any():
        days = np.where(only_day_first, day_first, month_first)
        _refuse_half_converted(column, indices, days, only_day_first | only_month_first)
        return days
    first_in_doubt = int(indices[in_doubt.argmax()])
    if only_day_first.any() and only_month_first.any():
        one, other = (
            column.values[indices[s.argmax()]] for s in (only_day_first, only_month_first)
        )
        raise column.error(
            first_in_doubt,
            f"could have the day or the month first: the column holds both {one} and {other}. "
            "Write its dates as 2024-12-31, or keep the rows of each order in their own file.",
        )
    orders = [rule.date_order for rule in file.rules()] + [file.description.date.order]
    described = next(filter(None, orders), None)
    shown: DateOrder | None = None
    if only_day_first.any() or only_month_first.any():
        shown = "day_first" if only_day_first.any() else "month_first"
        file.shown_orders.add(shown)
    order = shown or described
    if order is None:
        raise column.error(
            first_in_doubt,
            "could have the day or the month first, and no other date in the column tells. "
            'Set order = "day_first" or "month_first" under [date] in the dataset description.',
        )
    if described and order != described:
        file.notes.append(
            f"{column.header} in {file.name} was read with the {order.replace('_', ' ')}, as its "
            "dates show, although the dataset description says otherwise."
        )
    return readings[order]


def _refuse_half_converted(
    column: Column, indices: np.ndarray, days: np.ndarray, is_ordered: np.ndarray
) -> None:
    """A spreadsheet of the other order converts the dates that it can, swapped, and no others."""
    if not is_ordered.any():
        return
    parts = pd.DatetimeIndex(days)
    swappable = ~is_ordered & parts.notna() & (parts.day != parts.month)
    if parts[swappable].nunique() >= _FEWEST_CONVERTED and parts[swappable].day.max() <= 12:
        raise column.error(
            int(indices[swappable.argmax()]),
            "may have had its day and month swapped by a spreadsheet, which converted only the "
            "dates up to the 12th of a month. Use the file as it was first exported.",
        )


def _refuse_year_first(
    column: Column, indices: np.ndarray, days: np.ndarray, texts: pa.Array
) -> None:
    """Dates like 25-09-27 for 2025 read without a fault, as a few days in each of 2001 to 2031."""
    if not pc.all(pc.match_substring_regex(texts, r"^\d\d\D\d\d?\D\d\d?$")).as_py():
        return
    parts = pd.DatetimeIndex(days).dropna()
    is_spread = parts.year.nunique() >= max(_FEWEST_YEARS_LIKE_DAYS, parts.day.nunique() + 1)
    if is_spread and parts.year.min() > 2000:
        raise column.error(
            int(indices[0]), "may have the year first. Write the column's dates as 2024-12-31."
        )


def _to_local(moments: np.ndarray, offsets: np.ndarray, timezone: str | None) -> np.ndarray:
    """Moves moments with an offset to the city's time zone. Without one they stay as written."""
    zoned = np.flatnonzero(~np.isnan(offsets))
    if timezone is None or not len(zoned):
        return moments
    written = pd.DatetimeIndex(moments[zoned])
    utc = written - offsets[zoned].astype("timedelta64[m]")
    local = utc.tz_localize("UTC").tz_convert(timezone).tz_localize(None)
    # Exports write a bare date as midnight UTC, which must not slip into the day before. Among
    # other times of day, though, it is a moment like them.
    is_midnight = utc == utc.normalize()
    are_bare_dates = (is_midnight | (local == local.normalize()) | utc.isna()).mean() > 0.5
    moments[zoned] = np.where(is_midnight & are_bare_dates, utc, local)
    return moments
