"""Merges the repeats of a record by its key, keeping the newest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.export import Export
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

_FEWEST_TO_DOUBT_A_KEY = 5
_MOST_DATES_OF_A_RECORD = 2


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
    source = np.repeat(np.arange(len(exports)), [len(export.rows) for export in exports])
    versions = rows.loc[shared].assign(source=source[shared], row=shared)
    versions = versions.sort_values(["source", "updated", "row"], na_position="first")
    newest = versions.groupby("key", sort=False)["row"].transform("last").to_numpy()
    replaced = versions["row"].to_numpy()
    old, new = replaced[replaced != newest], newest[replaced != newest]
    is_repeat[old] = True

    def where(pair: int) -> str:
        names = dict.fromkeys(exports[source[row[pair]]].file.name for row in (old, new))
        key = " and ".join(exports[0].file.description.key)
        return f"{' and '.join(names)}: {key} {rows['key'].iloc[old[pair]]}"

    dates = rows["date"].to_numpy()
    is_dated = ~np.isnat(dates[old]) & ~np.isnat(dates[new])
    moved = is_dated & (dates[old] != dates[new])
    if moved.sum() >= max(_FEWEST_TO_DOUBT_A_KEY, is_dated.sum() / 2):
        raise SeverityError(
            f"{where(int(moved.argmax()))} stands on different dates, as do {moved.sum() - 1:,} "
            "other repeats, so the key does not identify a record. Add a column such as the date "
            "to `key` in the dataset description, or remove the key."
        )
    n_dates = versions.groupby(["source", "key"])["date"].transform("nunique").loc[old].to_numpy()
    if n_dates.max() > _MOST_DATES_OF_A_RECORD:
        raise SeverityError(
            f"{where(int(n_dates.argmax()))} stands on {n_dates.max():,} different dates, so it is "
            "a placeholder or was rounded by a spreadsheet. Empty those cells, or export again."
        )

    differs = _differs(rows["severity"], old, new)
    for name in predictors:
        has = np.array([name in export.predictors for export in exports])
        differs |= _differs(predictors[name], old, new) & has[source[old]] & has[source[new]]
    recencies = sorted({export.recency for export in exports})
    rank = np.array([recencies.index(export.recency) for export in exports])
    same_file = source[old] == source[new]
    undecided = differs & ~same_file & (rank[source[old]] == rank[source[new]])
    if undecided.any():
        raise SeverityError(
            f"{where(int(undecided.argmax()))} differs between these files, and nothing in them "
            "tells which is the newer export. Remove the older one from the source."
        )
    notes = []
    if n_by_position := int((differs & same_file & ~_differs(rows["updated"], old, new)).sum()):
        notes.append(
            f"{n_by_position:,} of the rows differ from a later row with the same key in the same "
            "file. The later row was kept."
        )
    return is_repeat, notes


def _differs(values: pd.Series, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    if values.dtype == "category":
        values = values.map(fold_text, na_action="ignore")
    codes, _ = pd.factorize(values)
    return np.asarray(codes[old] != codes[new])
