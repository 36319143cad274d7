"""How much time a set of collisions covers, allowing for part years, gaps and mistyped dates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.findings.site_results import Period

DAYS_A_YEAR = 365.25
WINDOW = np.timedelta64(15, "D")
STRAY_SHARE = 0.1
"""A date is a stray if the month around it holds less than this share of a usual month."""
GAP_FACTOR = 20
"""A wait this many times the usual one between two dates is a gap in the records."""
EARLIER_SHARE = 2 / 3
MIN_LATER_YEARS = 0.9


@dataclass(frozen=True)
class Coverage:
    is_covered: NDArray[np.bool_]
    """For each collision, whether it has a date that is no stray."""
    days: pd.Series
    """By distinct date, the number of days that it stands for."""

    @property
    def years(self) -> float:
        return float(self.days.sum() / DAYS_A_YEAR)

    @property
    def period(self) -> Period:
        first, last = self.days.index[[0, -1]].date
        return Period(first=first, last=last, years=self.years)


def measure_coverage(dates: pd.Series) -> Coverage | None:
    """None where the collisions have fewer than two dates between them."""
    per_day = dates.value_counts().sort_index()
    if len(per_day) < 2:
        return None
    days, running = per_day.index, np.r_[0, per_day.cumsum()]
    around = (
        running[days.searchsorted(days + WINDOW, side="right")]
        - running[days.searchsorted(days - WINDOW)]
    )
    usual = np.quantile(around, 0.5, weights=per_day, method="inverted_cdf")
    days = days[around >= STRAY_SHARE * usual]
    if len(days) < 2:
        return None
    waits = np.diff(days) / np.timedelta64(1, "D")
    usual_wait = np.median(waits)
    lengths = np.r_[np.where(waits > GAP_FACTOR * usual_wait, usual_wait, waits), usual_wait]
    return Coverage(dates.isin(days).to_numpy(), pd.Series(lengths, index=days))


def find_cut(coverage: Coverage) -> pd.Timestamp | None:
    """The first day of the later period: about the last third, after whole years of records.

    None where that would leave either period less than a year.
    """
    n_earlier = min(round(EARLIER_SHARE * coverage.years), int(coverage.years - MIN_LATER_YEARS))
    if n_earlier < 1:
        return None
    days = coverage.days
    # Half a month on, so that a few missing days do not move the cut off the turn of a month.
    wanted = n_earlier * DAYS_A_YEAR + WINDOW.astype(float)
    return days.index[days.cumsum().searchsorted(wanted)].replace(day=1)
