"""Find the rows of one collision by their standing together, where nothing else shows them.

`codes` is the table with every distinct value as a number, and -1 for a blank.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.drafting.twins import (
    MIN_SHARED_COLUMNS,
    MIN_TIMES_CHANCE,
    NEARLY_ALL,
    Grouping,
    are_many,
    find_shared_columns,
)

FAR = 10
"""Rows this far apart are different collisions, yet feel a file's order as neighbours do."""


def group_neighbours(codes: pd.DataFrame, anchors: Sequence[str]) -> Grouping | None:
    """Neighbours that match in a few telling columns, and then also match in several others."""
    if len(codes) <= 2 * FAR:
        return None
    near, far = (codes.diff(lag).iloc[lag:] == 0 for lag in (1, FAR))
    by_chance = far.mean()
    excess = ((near.mean() - by_chance) / (1 - by_chance))[by_chance < NEARLY_ALL]
    persistent = excess.index[excess >= excess.nlargest(MIN_SHARED_COLUMNS).min() * 0.7]
    spare = [name for name in by_chance[persistent].sort_values().index if name not in anchors]

    telling = list(anchors)
    # Add columns until distant rows, unlike neighbours, next to never match in them all.
    while far[telling].all(axis=1).mean() > near[telling].all(axis=1).mean() / (
        2 * MIN_TIMES_CHANCE
    ):
        if not spare:
            return None
        telling.append(spare.pop(0))
    twins = near[near[telling].all(axis=1) & (codes[telling] >= 0).any(axis=1).iloc[1:]]
    agreement = twins.mean()
    shared = find_shared_columns(agreement, by_chance).difference(anchors, sort=False)
    if len(shared) < MIN_SHARED_COLUMNS or not are_many(len(twins), len(codes)):
        return None
    # A day's collisions share their date and weather, and some match in the rest by chance.
    if anchors and shared.isin(telling).all():
        return None
    # A column that differs within even a few collisions would split them. It may differ only as
    # often as neighbours match by chance.
    share_by_chance = far[telling].all(axis=1).sum() / len(twins)
    steady = shared[1 - agreement[shared] <= share_by_chance]
    columns = [name for name in codes if name in telling or name in steady]
    return _grouping(columns, len(twins))


def group_neighbours_in_a_day(codes: pd.DataFrame, when: list[str]) -> Grouping | None:
    """In a file sorted by a bare date, neighbours more alike than any two rows of one day."""
    if not when:
        return None
    mixed = codes.sample(frac=1, random_state=0).sort_values(when, kind="stable")
    steps = (table.diff() == 0 for table in (codes, mixed))
    near, by_chance = (same[same[when].all(axis=1)] for same in steps)
    excess = (near.mean() - by_chance.mean()).nlargest(MIN_SHARED_COLUMNS)
    n_pairs = min(len(near), len(by_chance))
    # An excess has a standard error of 0.7 / sqrt(n_pairs) at most.
    if (excess * np.sqrt(n_pairs) > 3).sum() < MIN_SHARED_COLUMNS:
        return None
    twins = near[near[excess.index].all(axis=1)]
    if not are_many(len(twins), len(codes)):
        return None
    columns = list(codes.columns[twins.all()])
    return _grouping(columns, len(twins))


def _grouping(columns: Sequence[str], n_twins: int) -> Grouping:
    return Grouping(
        tuple(columns),
        f"{n_twins:,} rows match the row before them in these columns",
        doubt="Only the order of the rows shows them, so any that do not stand together are missed",
        neighbours=True,
    )
