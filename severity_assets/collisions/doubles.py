"""Stops on a file whose rows without a key hold copies of one another.

Distinct collisions can be alike in every column, so one pair of twins shows nothing. Copies show in
three ways that chance does not produce: a long run of rows comes again in the same order, far too
many rows stand exactly twice (or three times, and so on), or far too many agree to the minute.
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
_MOST_SHARE_OF_A_TIME = 0.1
_TIMES_CHANCE = 4


def check_not_doubled(export: Export) -> None:
    positions = np.flatnonzero(export.rows["key"].isna())
    for patterns, suspects in _find_suspects(export, positions):
        if len(suspects):
            copy = suspects[_is_repeat(patterns[suspects])][0]
            original = suspects[patterns[suspects] == patterns[copy]][0]
            n_repeats = int(_is_repeat(patterns).sum())
            raise _doubled_error(export, positions[original], positions[copy], n_repeats)


def _find_suspects(
    export: Export, positions: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each test, the patterns of these rows, and which of them it takes for copies, if any."""
    rows = export.rows.iloc[positions].reset_index(drop=True)
    columns = [export.rows["severity"], export.rows["date"], *export.predictors.values()]
    # Copies agree in the described columns even where a merge has respelled or tagged them, and
    # the file's other columns tell most chance twins apart.
    described, _ = _patterns(pd.concat(columns, axis=1).iloc[positions])
    if _is_repeat(described).sum() < _FEWEST_COPIES:
        return
    file = export.file.part(positions)
    whole, rarity = _patterns(_without_row_numbers(file.table))
    yield whole, _in_repeated_runs(whole)
    yield described, _in_repeated_runs(described)

    classes = [np.arange(len(rows)), *rows.groupby("severity").indices.values()]
    months = list(rows.groupby(rows["date"].to_numpy().astype("datetime64[M]")).indices.values())
    rarest = [np.flatnonzero(rarity >= np.quantile(rarity, 1 - share)) for share in _RAREST_SHARES]
    # The people of one collision may be alike, so they are copies only if nobody stands alone.
    counts_once = ~_is_repeat(_combine(whole, number_groups(rows["group"])))
    for part in (*classes, *months, *rarest):
        yield whole, _in_excess(whole, part[counts_once[part]])
    patterns = whole if rows["group"].notna().any() else described
    for part in (classes[0], *months):
        yield patterns, _in_excess(patterns, part, none_alone=True)

    # Twins that are neighbours may well be the people of a collision whose rows have no `group`.
    counts_once &= rows["date"].notna().to_numpy() & (np.diff(whole, prepend=-1) != 0)
    dated = pd.DataFrame({"date": rows["date"], "whole": whole, "described": described})
    for part in classes:
        yield whole, _at_the_same_minute(file, dated.iloc[part[counts_once[part]]])


def _patterns(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a number that equal rows share, and how rare its values are."""
    signatures, rarity = np.zeros(len(table), "uint64"), np.zeros(len(table))
    for _, column in table.items():
        codes = pd.factorize(column.astype("str") if column.dtype == object else column)[0] + 1
        signatures = _combine(signatures, codes)
        rarity -= np.log1p(np.bincount(codes))[codes]
    return pd.factorize(signatures)[0], rarity


def _combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash of each pair of numbers."""
    return np.asarray(
        pd.util.hash_array(first.astype("uint64") + np.uint64(1)) + second.astype("uint64")
    )


def _is_repeat(values: np.ndarray) -> np.ndarray:
    return np.asarray(pd.Index(values).duplicated())


def _without_row_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Saving a merged table may number its rows anew, which makes no copy another collision."""

    def counts_rows(column: pd.Series) -> bool:
        head = column.iloc[:100].astype("str")
        if not (head.is_unique and head.str.fullmatch(r"\d+").all()):
            return False
        numbers = pd.to_numeric(column, errors="coerce")
        return bool(numbers.is_unique and numbers.max() - numbers.min() == len(column) - 1)

    return table.loc[:, [not counts_rows(column) for _, column in table.items()]]


def _in_repeated_runs(patterns: np.ndarray) -> np.ndarray:
    """The positions of the rows in runs that come again, unless chance could explain them."""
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
        return np.array([], int)
    in_a_run = np.zeros(n_rows, bool)
    for offset in range(length):
        in_a_run[starts + offset] = True
    n_times = len(starts) / len(pd.unique(runs[starts]))
    are_many = len(pd.unique(patterns[in_a_run])) >= _FEWEST_ORIGINALS_PER_TIME * n_times
    return np.flatnonzero(in_a_run) if are_many else np.array([], int)


def _in_excess(patterns: np.ndarray, part: np.ndarray, *, none_alone: bool = False) -> np.ndarray:
    """The positions in `part` of the rows that stand k times, if too many do for any k.

    Let n[k] be the number of patterns that stand k times. If rows are drawn independently, each
    pattern's count is Poisson, and whatever their rates, Cauchy's inequality bounds what to expect:
    k * n[k]**2 <= (k + 1) * n[k - 1] * n[k + 1]. `none_alone` also asks that n[k - 1] is all but 0.
    """
    codes = pd.factorize(patterns[part])[0]
    counts = np.bincount(codes)
    n = np.append(np.bincount(counts), 0)
    most = n + _STANDARD_DEVIATIONS * (np.sqrt(n) + 1)
    for k in range(2, min(len(n) - 1, len(counts) // _FEWEST_ORIGINALS_PER_TIME + 1)):
        are_many = n[k] >= _FEWEST_ORIGINALS_PER_TIME * k
        by_chance = math.sqrt((k + 1) / k * most[k - 1] * most[k + 1])
        is_excess = n[k] - by_chance >= _LEAST_SHARE * len(counts)
        if are_many and is_excess and (not none_alone or n[k - 1] <= _NEARLY_NONE * n[k]):
            return np.asarray(part[counts[codes] == k])
    return np.array([], int)


def _at_the_same_minute(file: DescribedFile, rows: pd.DataFrame) -> np.ndarray:
    """The positions of the rows with a time, if shuffling each day's times parts most twins.

    `rows` has the `date` and both patterns, and is indexed by the position in `file`.
    """
    fewest = max(_FEWEST_COPIES, _LEAST_SHARE * len(rows))
    twins = rows[rows["whole"].duplicated(keep=False)]
    # Reading times is slow, so the twins' own come first.
    if len(twins) < fewest or _with_times(file, twins)["whole"].duplicated().sum() < fewest:
        return np.array([], int)
    timed = _with_times(file, rows).sort_values("date", kind="stable")
    # A time that a great many rows have stands for an unknown one.
    shares = timed["minute"].map(timed["minute"].value_counts(normalize=True))
    timed = timed[shares < _MOST_SHARE_OF_A_TIME]
    shuffled = timed.sample(frac=1, random_state=0).sort_values("date", kind="stable")
    by_chance = timed.assign(minute=shuffled["minute"].array).duplicated(["described", "minute"])
    are_many = timed["whole"].duplicated().sum() >= max(fewest, _TIMES_CHANCE * by_chance.sum())
    return np.sort(timed.index.to_numpy()) if are_many else np.array([], int)


def _with_times(file: DescribedFile, rows: pd.DataFrame) -> pd.DataFrame:
    """Those of `rows` that have a time of day, with it as `minute`."""
    minutes = np.full(len(rows), np.nan)
    # A fault in a time that no predictor uses is no reason to stop.
    with contextlib.suppress(SeverityError):
        minutes = read_minutes(file.part(rows.index.to_numpy()), local_only=False)
    return rows.assign(minute=minutes).dropna(subset="minute")


def _doubled_error(export: Export, original: int, copy: int, n_repeats: int) -> SeverityError:
    file = export.file
    key = " and ".join(file.description.key)
    remedy = f"export it with {key}" if key else "give a `key` in the dataset description"
    return SeverityError(
        f"{file.name} overlaps itself: {n_repeats:,} of its rows repeat an earlier one, as row "
        f"{file.source_rows[copy]:,} does row {file.source_rows[original]:,}, and chance does not "
        "explain that. With no key to merge them by, they would count twice. Use the file as it "
        f"was before it was joined, or {remedy}. If such rows are the people or vehicles of one "
        "collision, give the `group` that they share."
    )
