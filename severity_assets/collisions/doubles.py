"""Stops on a file whose rows without a key hold copies of one another.

Distinct collisions can be alike in every column, so one pair of twins shows nothing. Copies show in
three ways that chance does not produce: a long run of rows comes again in the same order, far too
many rows stand exactly twice (or three times, and so on), or far too many agree to the minute.

A *pattern* is a number that equal rows share. Rows have three: `undated` (the severity and the
predictors), `described` (those and the date) and `whole` (every column of the file).
"""

import contextlib
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.dates import read_minutes
from severity_assets.collisions.export import Export
from severity_assets.collisions.identity import number_groups
from severity_assets.errors import SeverityError

_FEWEST_ORIGINALS_PER_TIME = 10
"""To count as standing twice it takes 20 different rows, for three times 30, and so on."""
_FEWEST_COPIES = 2 * _FEWEST_ORIGINALS_PER_TIME
_RUN_ROWS = 32
_CHANCE_OF_A_RUN = 1e-9
_STANDARD_DEVIATIONS = 3
_LEAST_SHARE = 0.03
_NEARLY_NONE = 0.03
_RAREST_SHARES = (0.5, 0.1)
_FEWEST_ROWS_PER_VALUE = 30
_MOST_SHARE_OF_A_TIME = 0.1
_TIMES_CHANCE = 4


def check_not_doubled(export: Export) -> None:
    positions = np.flatnonzero(export.rows["key"].isna())
    rows = export.rows[["severity", "date", "group"]].iloc[positions].reset_index(drop=True)
    columns = [export.rows["severity"], *export.predictors.values()]
    rows["undated"], _ = _patterns(pd.concat(columns, axis=1).iloc[positions])
    # Copies agree in the described columns even where a merge has respelled or tagged them, and
    # the whole row tells most chance twins apart.
    rows["described"], _ = _patterns(rows[["undated", "date"]])
    if rows["described"].duplicated().sum() < _FEWEST_COPIES:
        return
    file = export.file.part(positions)
    rows["whole"], rows["rarity"] = _patterns(_without_row_numbers(file.table))
    for suspects in _find_suspects(file, rows):
        if len(suspects):
            raise _doubled_error(file, suspects, rows[str(suspects.name)])


def _find_suspects(file: DescribedFile, rows: pd.DataFrame) -> Iterator[pd.Series]:
    """For each test, the patterns of the rows that it takes for copies and originals, if any."""
    yield _in_repeated_runs(rows["whole"])
    yield _in_repeated_runs(rows["described"])

    def by_class(some: pd.DataFrame) -> list[np.ndarray]:
        return list(some.groupby("severity").indices.values())

    def by_month(some: pd.DataFrame) -> list[np.ndarray]:
        months = some["date"].to_numpy().astype("datetime64[M]").view("int64")
        return list(some.groupby(months).indices.values())

    # The people of one collision may be alike, so they count once here. They are copies only if
    # hardly anybody stands alone.
    rows = rows.assign(group=number_groups(rows["group"]))
    pattern = "described" if rows["group"].is_unique else "whole"
    once = rows.drop_duplicates(["whole", "group"])
    rarity = once["rarity"]
    rarest = [np.flatnonzero(rarity >= rarity.quantile(1 - share)) for share in _RAREST_SHARES]
    yield from _in_excess(once, "whole", [*by_class(once), *by_month(once), *rarest])
    yield from _in_excess(rows, pattern, by_month(rows), none_alone=True)

    # Twins that are neighbours may well be the people of a collision whose rows have no `group`.
    apart = once[once["date"].notna() & (once["whole"].diff() != 0)]
    twins = apart[apart["whole"].duplicated(keep=False)]
    # Reading times is slow, so the twins' own come first.
    timed_twins = _with_times(file, twins)
    is_copy = timed_twins["whole"].duplicated().reindex(apart.index, fill_value=False).to_numpy()
    for part in (np.arange(len(apart)), *by_class(apart)):
        fewest = max(_FEWEST_COPIES, _LEAST_SHARE * len(part))
        if is_copy[part].sum() >= fewest:
            yield _at_the_same_minute(file, apart.iloc[part], fewest)


def _patterns(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a number that equal rows share, and how rare its values are."""
    signatures, rarity = np.zeros(len(table), "uint64"), np.zeros(len(table))
    for _, column in table.items():
        codes = pd.factorize(column.map(repr) if column.dtype == object else column)[0] + 1
        signatures = _combine(signatures, codes)
        # In a finer column, such as an address, a row's twins would decide how rare it is.
        if len(codes) >= _FEWEST_ROWS_PER_VALUE * codes.max(initial=1):
            rarity -= np.log1p(np.bincount(codes))[codes]
    return pd.factorize(signatures)[0], rarity


def _combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash of each pair of numbers."""
    return np.asarray(
        pd.util.hash_array(first.astype("uint64") + np.uint64(1)) + second.astype("uint64")
    )


def _without_row_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Saving a merged table may number its rows anew, which makes no copy another collision."""

    def counts_rows(column: pd.Series) -> bool:
        head = column.iloc[:100].astype("str")
        if not (head.is_unique and head.str.fullmatch(r"\d+").all()):
            return False
        numbers = pd.to_numeric(column, errors="coerce")
        return bool(numbers.is_unique and numbers.max() - numbers.min() == len(column) - 1)

    return table.loc[:, [not counts_rows(column) for _, column in table.items()]]


def _in_repeated_runs(column: pd.Series) -> pd.Series:
    """The patterns in runs that come again, unless chance could explain them."""
    patterns = column.to_numpy()
    n_rows = len(patterns)
    surprise = -np.log(np.bincount(patterns)[patterns] / n_rows)
    # In a sorted file it is no surprise that a row is like the one before it.
    surprise[1:][patterns[1:] == patterns[:-1]] = 0
    runs, length = pd.util.hash_array(patterns), 1
    while length < _RUN_ROWS:
        runs = _combine(runs[:-length], runs[length:])
        surprise = surprise[:-length] + surprise[length:]
        length *= 2
    starts = np.flatnonzero(surprise > math.log(n_rows**2 / _CHANCE_OF_A_RUN))
    starts = starts[pd.Index(runs[starts]).duplicated(keep=False)]
    if not len(starts):
        return column.iloc[:0]
    in_a_run = np.zeros(n_rows, bool)
    for offset in range(length):
        in_a_run[starts + offset] = True
    n_times = len(starts) / len(pd.unique(runs[starts]))
    are_many = len(pd.unique(patterns[in_a_run])) >= _FEWEST_ORIGINALS_PER_TIME * n_times
    return column[in_a_run & are_many]


def _in_excess(
    rows: pd.DataFrame, pattern: str, parts: list[np.ndarray], *, none_alone: bool = False
) -> Iterator[pd.Series]:
    """The patterns that stand k times, for each k at which too many do in all rows or in a part.

    Let n[k] be the number of patterns that stand k times. If rows are drawn independently, each
    pattern's count is Poisson, and whatever their rates, Cauchy's inequality bounds what to expect:
    k * n[k]**2 <= (k + 1) * n[k - 1] * n[k + 1]. `none_alone` also asks that n[k - 1] is all but 0.
    """
    patterns = rows[pattern].to_numpy()
    for part in (np.arange(len(rows)), *parts):
        codes = pd.factorize(patterns[part])[0]
        counts = np.bincount(codes)
        n = np.append(np.bincount(counts), 0)
        for k in range(2, min(len(n) - 1, len(counts) // _FEWEST_ORIGINALS_PER_TIME + 1)):
            are_few = n[k] < _FEWEST_ORIGINALS_PER_TIME * k
            if are_few or (none_alone and n[k - 1] > _NEARLY_NONE * n[k]):
                continue
            bound = math.sqrt((k + 1) / k * _at_most(n[k - 1]) * _at_most(n[k + 1]))
            # n[k] is a chance count too, and the largest of the many that are looked at.
            most_by_chance = n[k] - max(_LEAST_SHARE * len(counts), 2 * math.sqrt(n[k]))
            if bound <= most_by_chance and _by_calendar(rows.iloc[part], k) <= most_by_chance:
                yield rows[pattern].iloc[part[counts[codes] == k]]


def _by_calendar(rows: pd.DataFrame, k: int) -> float:
    """How many patterns may stand k times when the dates are shuffled.

    A sample of so many rows a day is not drawn independently, and has more pairs than the bound.
    """
    if rows["date"].nunique() < 2:
        return 0
    shuffled = rows.assign(date=rows["date"].sample(frac=1, random_state=0).array)
    return _at_most((shuffled.value_counts(["undated", "date"], dropna=False) == k).sum())


def _at_most(count: int) -> float:
    """A generous upper limit for what a count was expected to be."""
    return count + _STANDARD_DEVIATIONS * (math.sqrt(count) + 1)


def _at_the_same_minute(file: DescribedFile, rows: pd.DataFrame, fewest: float) -> pd.Series:
    """The patterns of the rows with a time, if shuffling each day's times parts most twins."""
    timed = _with_times(file, rows).sort_values("date", kind="stable")
    # A time that a great many rows have stands for an unknown one.
    shares = timed["minute"].map(timed["minute"].value_counts(normalize=True))
    timed = timed[shares < _MOST_SHARE_OF_A_TIME]
    shuffled = timed.sample(frac=1, random_state=0).sort_values("date", kind="stable")
    by_chance = timed.assign(minute=shuffled["minute"].array).duplicated(["described", "minute"])
    are_many = timed["whole"].duplicated().sum() >= max(fewest, _TIMES_CHANCE * by_chance.sum())
    return timed["whole"].sort_index() if are_many else rows["whole"].iloc[:0]


def _with_times(file: DescribedFile, rows: pd.DataFrame) -> pd.DataFrame:
    """Those of `rows` that have a time of day, with it as `minute`."""
    minutes = np.full(len(rows), np.nan)
    # A fault in a time that no predictor uses is no reason to stop.
    with contextlib.suppress(SeverityError):
        minutes = read_minutes(file.part(rows.index.to_numpy()), local_only=False)
    return rows.assign(minute=minutes).dropna(subset="minute")


def _doubled_error(file: DescribedFile, suspects: pd.Series, patterns: pd.Series) -> SeverityError:
    copy = suspects.duplicated().idxmax()
    original = (suspects == suspects[copy]).idxmax()
    n_repeats = patterns.duplicated().sum()
    key = " and ".join(file.description.key)
    remedy = f"export it with {key}" if key else "give a `key` in the dataset description"
    return SeverityError(
        f"{file.name} overlaps itself: {n_repeats:,} of its rows repeat an earlier one, as row "
        f"{file.source_rows[copy]:,} does row {file.source_rows[original]:,}, and chance does not "
        "explain that. With no key to merge them by, they would count twice. Use the file as it "
        f"was before it was joined, or {remedy}. If such rows are the people or vehicles of one "
        "collision, give the `group` that they share."
    )
