"""Find, in an undescribed table, the column that names a row and the rows of one collision.

Each function takes `codes`: the table with every distinct value as a number, and -1 for a blank.
`when` and `where` name its columns of date and time, and of coordinates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

NEARLY_ALL = 0.9
MIN_REPEATS = 5
MIN_REPEATING_SHARE = 0.03
"""Of all rows, when no reference vouches for them. Fewer are alike by coincidence."""
MAX_ROWS_PER_COLLISION = 10
"""On average."""
MAX_COPIED_SHARE = 0.2
"""More copies than this in one file are a row for each person, which a key would throw away."""
MIN_SHARED_COLUMNS = 3
MIN_TIMES_CHANCE = 10
FAR = 10
"""Rows this far apart are different collisions, yet feel a file's order as neighbours do."""


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]
    neighbours: bool
    evidence: str


def find_key(
    codes: pd.DataFrame, files: pd.Series, references: Sequence[str], when: Sequence[str]
) -> str | None:
    """The first reference that repeats only where the record itself does.

    Within a file that takes a copy of the whole row, since two casualties of one collision differ
    in little. A later file may have amended the record, so there it takes the same date.
    """
    for name in references:
        filled = codes[codes[name] >= 0]
        if len(filled) < NEARLY_ALL * len(codes):
            continue
        repeats = pd.MultiIndex.from_arrays([files[filled.index], filled[name]]).duplicated()
        if repeats.mean() > MAX_COPIED_SHARE:
            continue
        if repeats.any() and not filled.duplicated()[repeats].all():
            continue
        later, earlier = _pair_repeats(filled[~repeats], [name])
        same = later == earlier
        if same.empty or same[list(when) or same.columns].to_numpy().mean() >= NEARLY_ALL:
            return name
    return None


def find_grouping(
    codes: pd.DataFrame,
    references: Sequence[str],
    when: Sequence[str],
    where: Sequence[str],
    named: Sequence[str] = (),
) -> Grouping | None:
    """How to tell the rows of one collision, or None if each row seems to be its own.

    `named` are the references whose names say that they are a collision's.
    """
    # References that start again each year, or in each district, need the time beside them.
    dated = (_by_time_and(codes, when, [name], "reference") for name in references)
    return (
        _by_reference(codes, references, when, named)
        or next(filter(None, dated), None)
        or _by_time_and(codes, when, where, "place")
        or _by_neighbours(codes, [*when, *where])
        or _by_neighbours_in_a_day(codes, list(when))
    )


def _pair_repeats(codes: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row that repeats an earlier one in these columns, and that earlier row."""
    filled = codes[(codes[list(columns)] >= 0).all(axis=1)]
    positions = pd.Series(np.arange(len(filled)), index=filled.index)
    previous = positions.groupby([filled[name] for name in columns]).shift().dropna()
    later = filled.loc[previous.index]
    return later, filled.iloc[previous.astype(int)].set_axis(later.index)


def _by_reference(
    codes: pd.DataFrame, references: Sequence[str], when: Sequence[str], named: Sequence[str]
) -> Grouping | None:
    """The coarsest that fits, as a vehicle's reference also repeats within its collision."""
    for name in sorted(references, key=lambda name: codes[name].nunique()):
        n_filled = (codes[name] >= 0).sum()
        later, earlier = _pair_repeats(codes, [name])
        if later.empty or n_filled < len(codes) / 2:
            continue
        agreement = (later == earlier).mean()
        if when:
            fits = agreement[list(when)].min() >= NEARLY_ALL
        else:
            shared = _shared_columns(agreement, _agreement_by_chance(codes))
            fits = name in named or (
                len(later) >= MIN_REPEATS and len(shared) >= MIN_SHARED_COLUMNS
            )
        if fits and _are_small(n_filled, len(later)):
            return _grouping([name], len(later), "repeat an earlier row's reference")
    return None


def _by_time_and(
    codes: pd.DataFrame, when: Sequence[str], others: Sequence[str], what: str
) -> Grouping | None:
    """Rows that share a time and these other columns far more often than chance would have it."""
    if not (when and others):
        return None
    columns = [*others, *when]
    n_repeats = len(_pair_repeats(codes[columns], columns)[0])
    by_chance = len(_pair_repeats(_shuffled(codes[columns], *others), columns)[0])
    if _are_many(n_repeats, len(codes)) and n_repeats > MIN_TIMES_CHANCE * by_chance:
        return _grouping(columns, n_repeats, f"repeat an earlier row's time and {what}")
    return None


def _by_neighbours(codes: pd.DataFrame, anchors: Sequence[str]) -> Grouping | None:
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
    shared = _shared_columns(agreement, by_chance).difference(anchors, sort=False)
    if len(shared) < MIN_SHARED_COLUMNS or not _are_many(len(twins), len(codes)):
        return None
    # A day's collisions share their date and weather, and some match in the rest by chance.
    if anchors and shared.isin(telling).all():
        return None
    # A column that differs within even a few collisions would split them.
    columns = [name for name in codes if name in telling or name in shared[agreement[shared] == 1]]
    return _grouping(columns, len(twins), "match the row before them in these columns", True)


def _by_neighbours_in_a_day(codes: pd.DataFrame, when: list[str]) -> Grouping | None:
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
    if not _are_many(len(twins), len(codes)):
        return None
    columns = list(codes.columns[twins.all()])
    return _grouping(columns, len(twins), "match the row before them in these columns", True)


def _agreement_by_chance(codes: pd.DataFrame) -> pd.Series:
    return codes.apply(lambda column: (column.value_counts(normalize=True) ** 2).sum())


def _shared_columns(agreement: pd.Series, by_chance: pd.Series) -> pd.Index:
    """The columns in which pairs of rows nearly always agree, though chance would part them."""
    parted = 1 - by_chance
    return agreement.index[(parted > 1 - NEARLY_ALL) & (1 - agreement <= (1 - NEARLY_ALL) * parted)]


def _shuffled(codes: pd.DataFrame, *columns: str) -> pd.DataFrame:
    order = np.random.default_rng(0).permutation(len(codes))
    return codes.assign(**{name: codes[name].to_numpy()[order] for name in columns})


def _are_small(n_rows: int, n_repeats: int) -> bool:
    return n_rows <= MAX_ROWS_PER_COLLISION * (n_rows - n_repeats)


def _are_many(n_repeats: int, n_rows: int) -> bool:
    enough = n_repeats >= max(MIN_REPEATS, MIN_REPEATING_SHARE * n_rows)
    return enough and _are_small(n_rows, n_repeats)


def _grouping(columns: Sequence[str], n_rows: int, what: str, neighbours: bool = False) -> Grouping:
    return Grouping(tuple(columns), neighbours, f"{n_rows:,} rows {what}")
