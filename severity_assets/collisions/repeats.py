"""Merges the repeats of a record by its key, keeping the newest, and never two collisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.export import Export
from severity_assets.collisions.tables import UNKNOWN
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

_FEWEST_DATES_TO_DOUBT_A_KEY = 5
_FEWEST_ROWS_TO_DOUBT_A_KEY = 20
_MOST_VERSIONS = 2
"""Of one record in one file: its dates, or its contents where no amendment date explains them."""
_TIMES_THE_USUAL_ROWS = 3
_FEWEST_DIFFERENCES = 3
_SHARE_OF_CHANCE = 0.6
"""Rows are different collisions if they differ this much of what two rows picked at random do."""
_MEND_KEY = "Add a column such as the date to `key` in the dataset description, or remove the key."


@dataclass(frozen=True)
class _Records:
    """The rows of all files, one after another, with their contents as numbers."""

    exports: Sequence[Export]
    rows: pd.DataFrame
    """Those of the exports, with `source`, which is the export's position."""
    contents: np.ndarray
    """A column for the severity and for each predictor. It is -1 where a file lacks the column."""
    details: np.ndarray
    """A column for the date and for each predictor. It is -1 where a row says nothing."""

    def differ(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        first, second = self.contents[old], self.contents[new]
        return np.asarray(((first != second) & (first >= 0) & (second >= 0)).any(axis=1))

    def count_differences(self, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In how many details that both give each pair differs, and how many it would by chance."""
        found, by_chance = np.zeros(len(old)), np.zeros(len(old))
        for codes in self.details.T:
            shares = np.bincount(codes[codes >= 0]) / max((codes >= 0).sum(), 1)
            both_give_it = (codes[old] >= 0) & (codes[new] >= 0)
            found += both_give_it & (codes[old] != codes[new])
            by_chance += both_give_it * (1 - (shares**2).sum())
        return found, by_chance

    def error(self, rows: Sequence[int], problem: str) -> SeverityError:
        names = dict.fromkeys(self.exports[self.rows["source"][row]].file.name for row in rows)
        key = " and ".join(self.exports[0].file.description.key)
        return SeverityError(f"{' and '.join(names)}: {key} {self.rows['key'][rows[0]]} {problem}")


def find_repeats(
    exports: Sequence[Export], rows: pd.DataFrame, predictors: pd.DataFrame
) -> tuple[np.ndarray, list[str]]:
    """Which rows a newer one replaces, and notes for the account.

    `exports` run from oldest to newest, and the two tables hold all their rows in that order.
    """
    is_repeat = np.zeros(len(rows), bool)
    keyed = rows["key"].dropna()
    shared = keyed[keyed.duplicated(keep=False)].index
    if shared.empty:
        return is_repeat, []
    records = _number_records(exports, rows, predictors)
    versions = records.rows.loc[shared].assign(row=shared)
    versions = versions.sort_values(["source", "updated", "row"], na_position="first")
    _check_key(records, *_pair_with_newest(versions))
    _check_placeholders(records, versions)
    old, new, n_apart = _pair_versions(records, versions)
    is_repeat[old] = True

    source = records.rows["source"].to_numpy()
    differs, same_file = records.differ(old, new), source[old] == source[new]
    recencies = sorted({export.recency for export in exports})
    rank = np.array([recencies.index(export.recency) for export in exports])
    undecided = differs & ~same_file & (rank[source[old]] == rank[source[new]])
    if undecided.any():
        raise records.error(
            [old[undecided.argmax()], new[undecided.argmax()]],
            "differs between these files, and nothing in them tells which is the newer export. "
            "Remove the older one from the source.",
        )
    notes = []
    updated = pd.factorize(rows["updated"])[0]
    if n_by_position := int((differs & same_file & (updated[old] == updated[new])).sum()):
        notes.append(
            f"{n_by_position:,} of the rows differ from a later row with the same key in the same "
            "file. The later row was kept."
        )
    if n_apart:
        notes.append(
            f"{n_apart:,} of the keys stand on two rows that are plainly different collisions. "
            "Both rows were kept."
        )
    return is_repeat, notes


def _number_records(
    exports: Sequence[Export], rows: pd.DataFrame, predictors: pd.DataFrame
) -> _Records:
    source = np.repeat(np.arange(len(exports)), [len(export.rows) for export in exports])
    contents, details = [rows["severity"].to_numpy()], [pd.factorize(rows["date"])[0]]
    for name, values in predictors.items():
        # A record that is entered before its police report arrives has blanks and counts of 0.
        says_nothing = (values.isna() | values.isin([UNKNOWN, 0])).to_numpy()
        folded = values.map(fold_text, na_action="ignore") if values.dtype == "category" else values
        codes = pd.factorize(folded)[0] + 1
        has_column = np.array([name in export.predictors for export in exports])
        contents.append(np.where(has_column[source], codes, -1))
        details.append(np.where(says_nothing, -1, codes))
    as_table = (np.array(columns, "int32").T for columns in (contents, details))
    return _Records(exports, rows.assign(source=source), *as_table)


def _pair_with_newest(versions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row but the last of its key, and that last row."""
    newest = versions.groupby("key", sort=False)["row"].transform("last").to_numpy()
    rows = versions["row"].to_numpy()
    return rows[rows != newest], newest[rows != newest]


def _pair_versions(records: _Records, versions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, int]:
    """Each replaced row, the row that replaces it, and how many keys stand on two collisions."""

    def are_apart(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        found, by_chance = records.count_differences(old, new)
        return np.asarray(found >= np.maximum(_FEWEST_DIFFERENCES, _SHARE_OF_CHANCE * by_chance))

    old, new = _pair_with_newest(versions)
    is_apart = are_apart(old, new)
    others = versions.loc[old[is_apart]]
    other_old, other_new = _pair_with_newest(others)
    if (is_third := are_apart(other_old, other_new)).any():
        pair = [other_old[is_third.argmax()], other_new[is_third.argmax()]]
        raise _placeholder_error(records, pair, "three or more plainly different collisions")
    old, new = np.append(old[~is_apart], other_old), np.append(new[~is_apart], other_new)
    return old, new, others["key"].nunique()


def _check_key(records: _Records, old: np.ndarray, new: np.ndarray) -> None:
    """Stops if the repeats are mostly other collisions, as when references restart each year."""
    dates = records.rows["date"].to_numpy()
    is_dated = ~np.isnat(dates[old]) & ~np.isnat(dates[new])
    moved = is_dated & (dates[old] != dates[new])
    found, by_chance = records.count_differences(old, new)
    are_unlike = found.sum() >= _SHARE_OF_CHANCE * by_chance.sum()
    if moved.sum() >= max(_FEWEST_DATES_TO_DOUBT_A_KEY, is_dated.sum() / 2):
        unlike, what = moved, "different dates"
    elif are_unlike and np.count_nonzero(found) >= _FEWEST_ROWS_TO_DOUBT_A_KEY:
        unlike, what = found > 0, "rows that are no more alike than any two"
    else:
        return
    if records.rows["key"].iloc[old[unlike]].nunique() > 1:
        raise records.error(
            [old[unlike.argmax()], new[unlike.argmax()]],
            f"stands on {what}, as do {unlike.sum() - 1:,} other repeats, so the key does not "
            f"identify a record. {_MEND_KEY}",
        )


def _check_placeholders(records: _Records, versions: pd.DataFrame) -> None:
    """Stops on a value that stands on more rows of one file than amendments can explain."""
    n_dates = versions.groupby(["source", "key"])["date"].transform("nunique")
    if n_dates.max() > _MOST_VERSIONS:
        raise _placeholder_error(records, [n_dates.idxmax()], f"{n_dates.max():,} different dates")
    # A file that stacks many exports has many rows for every key.
    n_rows_of_each = records.rows.groupby(["source", "key"]).size()
    usual = np.quantile(np.append(n_rows_of_each, 1), 0.5, method="lower")
    contents = pd.DataFrame(records.contents[versions["row"]], index=versions.index)
    by_amendment = pd.util.hash_pandas_object(contents, index=False).groupby(
        [versions[name] for name in ("source", "key", "updated")], dropna=False
    )
    n_rows = by_amendment.transform("size")
    is_crowded = n_rows > _TIMES_THE_USUAL_ROWS * usual
    is_placeholder = is_crowded & (by_amendment.transform("nunique") > _MOST_VERSIONS)
    if is_placeholder.any():
        row = is_placeholder.idxmax()
        raise _placeholder_error(records, [row], f"{n_rows[row]:,} rows that differ")


def _placeholder_error(records: _Records, rows: Sequence[int], what: str) -> SeverityError:
    return records.error(
        rows,
        f"stands on {what}, so it is a placeholder or was rounded by a spreadsheet. Empty those "
        "cells, or export again. If the rows are the people or vehicles of one collision, make "
        "the column the `group` in the dataset description, and not the `key`.",
    )
