"""Whether recent collisions are recorded as earlier ones were."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.datasets.description import UNKNOWN_CLASS
from severity_assets.features.encode import Encoded
from severity_assets.performance.profile import (
    LARGE_SHIFTS,
    MAX_LEVELS_KEPT,
    MIN_STANDARD_ERRORS,
    Rules,
    band_levels,
    choose_edges,
    is_large,
    shifted_levels,
)
from severity_assets.performance.shifts import SEVERITY, Drift, Shift

YEARS_BEFORE = 5
MIN_ROWS = 100
LARGE_SEVERITY_SHIFTS = (*LARGE_SHIFTS, (0.0, 3.0))
"""A class matters however rare it is."""
THIN_WEEK = 0.1
"""A week with less than this share of its year's usual rows is not covered by the data."""
MIN_WEEKS_SHARED = 0.9
"""An earlier year takes part only if it covers this share of the weeks that are compared."""

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class _Calendar:
    """The rows that fall in the window, or on the same days of an earlier year."""

    rows: Integers
    year: Integers
    """0 for the window itself, 1 for the year before it, and so on."""
    day: Integers
    """Days before the end of that year's window."""

    def only(self, covered: NDArray[np.bool_]) -> _Calendar:
        """`covered` is by year and week."""
        kept = covered[self.year, self.day // 7]
        return _Calendar(self.rows[kept], self.year[kept], self.day[kept])

    def count(self, level: Integers, n_levels: int, n_days: int) -> Integers:
        """Rows by year, day and level."""
        shape = (YEARS_BEFORE + 1, n_days, n_levels)
        cell = (self.year * n_days + self.day) * n_levels + level
        return np.bincount(cell, minlength=np.prod(shape)).reshape(shape)


def measure_drift(encoded: Encoded, unknown_dates: pd.Series, window_days: int) -> Drift:
    """The last `window_days` against the same season of the years before, so winter is no drift."""
    outcomes, dates = encoded.outcomes, encoded.outcomes["date"]
    if dates.count() == 0:
        return Drift(judged=False, reason="the data has no dates", shifts=[])
    # A mistyped date far in the future must not become the window.
    end = dates[dates <= dates.quantile(0.995) + pd.Timedelta(days=90)].max()
    known = _place(dates, end, window_days)
    covered = _shared_weeks(known, window_days)
    known, unknown = known.only(covered), _place(unknown_dates, end, window_days).only(covered)
    recent_days, n_earlier = known.day[known.year == 0], int(np.count_nonzero(known.year))
    if min(len(recent_days), n_earlier) < MIN_ROWS:
        reason = (
            f"the last {window_days} days and the same season of earlier years do not both hold "
            f"{MIN_ROWS} rows in the weeks that both cover"
        )
        return Drift(judged=False, reason=reason, shifts=[])

    classes = [UNKNOWN_CLASS, *encoded.classes]
    rank = outcomes["severity"].array.codes[known.rows] + 1
    counts = known.count(rank, len(classes), window_days)
    counts += unknown.count(np.zeros_like(unknown.rows), len(classes), window_days)
    shifts = _drifted(SEVERITY, classes, counts, LARGE_SEVERITY_SHIFTS)[::-1]

    pattern = outcomes["pattern"].to_numpy()[known.rows]
    n_rows = np.bincount(pattern, minlength=len(encoded.patterns))
    earlier, n_earlier_rows = np.unique(pattern[known.year > 0], return_counts=True)
    for name, column in encoded.patterns.items():
        edges = choose_edges(column.iloc[earlier], n_earlier_rows)
        levels = band_levels(column, edges, n_rows, MAX_LEVELS_KEPT)
        # A level without a row in these days has no use for its place in the counts.
        code, present = pd.factorize(levels.codes[pattern])
        counts = known.count(code, len(present), window_days)
        found = _drifted(name, list(levels.categories[present]), counts, LARGE_SHIFTS)
        shifts += sorted(found, key=lambda shift: (-round(shift.size, 9), -shift.after))
    return Drift(
        judged=True,
        start=f"{end - pd.Timedelta(days=recent_days.max()):%Y-%m-%d}",
        end=f"{end - pd.Timedelta(days=recent_days.min()):%Y-%m-%d}",
        rows=len(recent_days),
        earlier_rows=n_earlier,
        shifts=shifts,
    )


def _place(dates: pd.Series, end: pd.Timestamp, window_days: int) -> _Calendar:
    age = (end - dates).dt.days.to_numpy(dtype=np.float64, na_value=-1)
    year, day = np.divmod(age, 365.25 * np.ceil(window_days / 365.25))
    rows = np.flatnonzero((year >= 0) & (year <= YEARS_BEFORE) & (day < window_days))
    return _Calendar(rows, year[rows].astype(np.int64), day[rows].astype(np.int64))


def _shared_weeks(calendar: _Calendar, window_days: int) -> NDArray[np.bool_]:
    """By year and week: the weeks that the window shares with its best-covered earlier year.

    Data that starts in November has no earlier summer, and the window's summer is then left out.
    So is an earlier year that lacks many of those weeks, which would tilt the earlier season.
    """
    by_day = calendar.count(np.zeros_like(calendar.rows), 1, window_days)[:, :, 0]
    starts = np.arange(0, window_days, 7)
    daily_rate = np.add.reduceat(by_day, starts, axis=1) / np.diff(starts, append=window_days)
    usual = np.array([np.median(year[year > 0]) if year.any() else 0 for year in daily_rate])
    has_rows = daily_rate > THIN_WEEK * usual[:, None]
    shared = has_rows & has_rows[0]
    weeks = shared[1 + shared[1:].sum(axis=1).argmax()]
    years = (shared & weeks).sum(axis=1) >= MIN_WEEKS_SHARED * weeks.sum()
    return np.asarray(years[:, None] & weeks)


def _drifted(column: str, levels: list[str], counts: Integers, rules: Rules) -> list[Shift]:
    """The levels that moved far, in their order. `counts` is by year, day and level."""
    recent, earlier = counts[0], counts[1:].reshape(-1, len(levels))
    by_year = counts[1:].sum(axis=1)
    by_year = by_year[by_year.any(axis=1)]
    # One odd year must not pass for the usual, so the median year has to differ too.
    usual = np.median(by_year / by_year.sum(axis=1, keepdims=True), axis=0)
    error = np.sqrt(_variance_between_days(recent) + _variance_between_days(earlier))
    before, after = (
        dict(zip(levels, side.sum(axis=0).tolist(), strict=True)) for side in (earlier, recent)
    )
    return [
        shift
        for shift in shifted_levels(column, before, after, rules)
        if is_large(usual[levels.index(shift.level)], shift.after, rules)
        and shift.size > MIN_STANDARD_ERRORS * error[levels.index(shift.level)]
    ]


def _variance_between_days(counts: Integers) -> NDArray[np.float64]:
    """Of each level's share. A day's rows share its weather, so each day is one cluster."""
    n_rows = counts.sum(axis=1, keepdims=True)
    excess = counts - n_rows * counts.sum(axis=0) / n_rows.sum()
    return np.asarray((excess**2).sum(axis=0) / n_rows.sum() ** 2)
