"""Find the rows of one collision by the time and circumstances that they share, in any order.

Pairs of rows with the same time are twins, or coincidences. The rows of the next time on record
have the same light and weather but cannot be twins, so they show how often coincidences agree in a
column. Columns are added until few coincidences are left, and kept if they lose hardly any twins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from severity_assets.drafting.twins import (
    MIN_REPEATS,
    MIN_TIMES_CHANCE,
    NEARLY_ALL,
    Grouping,
    agreement_by_chance,
    are_many,
)

ROWS_TO_SEARCH = 20_000
MAX_LOSS = 0.35
"""See `_loss`. Coincidences that cluster make even a shared column seem to lose some twins."""
MAX_COLUMNS = 15


@dataclass(frozen=True)
class _Pairs:
    """The pairs of rows that agree in some columns."""

    times: np.ndarray
    """The rank of each row's time."""
    kinds: np.ndarray
    """A number for each row, equal where rows agree."""
    n_same: int
    """Those with the same time."""
    n_next: int
    """Those with one time on record and the next."""
    n_by_chance: float
    """What `n_same` would be without any twins."""

    @property
    def n_twins(self) -> float:
        return self.n_same - self.n_by_chance

    @property
    def are_twins(self) -> bool:
        return self.n_same >= max(MIN_REPEATS, MIN_TIMES_CHANCE * self.n_by_chance)

    def narrow(self, values: np.ndarray) -> _Pairs:
        """Those that also agree in one more column."""
        kinds = pd.factorize(self.kinds * len(values) + values)[0]
        n_same, n_next = _count_pairs(self.times, kinds)
        # Where few pairs are left to tell, the column's own distribution stands in.
        chance = (n_next + 10 * agreement_by_chance(values)) / (self.n_next + 10)
        return _Pairs(self.times, kinds, n_same, n_next, self.n_by_chance * chance)


def group_by_circumstances(
    codes: pd.DataFrame, when: Sequence[str], moments: np.ndarray, candidates: Sequence[str]
) -> Grouping | None:
    """`moments` are the rows' times as numbers, and `when` names the columns that hold them."""
    rows = _choose_rows(moments)
    times, kinds = np.unique(moments[rows], return_inverse=True)[1], np.zeros(len(rows), np.int64)
    n_same, n_next = _count_pairs(times, kinds)
    everyone = _Pairs(times, kinds, n_same, n_next, n_by_chance=n_same)
    values = {name: pd.factorize(codes[name].to_numpy()[rows])[0] for name in candidates}
    while True:
        chosen, pairs = _add_columns(everyone, values)
        if not pairs.are_twins:
            return None
        losses = {}
        for name in chosen:
            others = (values[other] for other in chosen if other != name)
            losses[name] = _loss(reduce(_Pairs.narrow, others, everyone), values[name])
        costliest = max(losses, key=losses.__getitem__)
        if losses[costliest] <= MAX_LOSS:
            break
        # It belongs to a person or a vehicle, and would split collisions.
        del values[costliest]

    columns = [*when, *chosen]
    n_repeats = codes.loc[~np.isnan(moments), columns].duplicated().sum()
    if not are_many(n_repeats, len(codes)):
        return None
    return Grouping(
        tuple(columns),
        f"{n_repeats:,} rows repeat another in these columns, far more than by chance",
        doubt="No reference confirms them, and any that differ in one of these columns are missed",
    )


def _add_columns(pairs: _Pairs, values: Mapping[str, np.ndarray]) -> tuple[list[str], _Pairs]:
    """In turn, the column in which the pairs agree most beyond chance."""
    chosen: list[str] = []
    while pairs.n_same >= MIN_REPEATS and pairs.n_by_chance > pairs.n_same / 100:
        steps = {name: pairs.narrow(values[name]) for name in values if name not in chosen}
        gains = {
            name: each.n_same / pairs.n_same - each.n_by_chance / pairs.n_by_chance
            for name, each in steps.items()
            if each.n_by_chance < NEARLY_ALL * pairs.n_by_chance
            and (each.n_twins > NEARLY_ALL * pairs.n_twins or not pairs.are_twins)
        }
        if max(gains.values(), default=0) <= 0 or len(chosen) == MAX_COLUMNS:
            break
        chosen.append(max(gains, key=gains.__getitem__))
        pairs = steps[chosen[-1]]
    return chosen, pairs


def _loss(pairs: _Pairs, values: np.ndarray) -> float:
    """How often a column parts twins, from 0 for never to 1 for as often as any two rows."""
    after = pairs.narrow(values)
    if pairs.n_twins <= after.n_twins:
        return 0
    parted_by_chance = max(1 - after.n_by_chance / pairs.n_by_chance, 1 - NEARLY_ALL)
    return (1 - after.n_twins / pairs.n_twins) / parted_by_chance


def _choose_rows(moments: np.ndarray) -> np.ndarray:
    """The rows of a stretch of time from the middle, or all that have a time if they are few."""
    ordered = np.sort(moments[~np.isnan(moments)])
    first = max(0, (len(ordered) - ROWS_TO_SEARCH) // 2)
    return np.flatnonzero(np.isin(moments, np.unique(ordered[first : first + ROWS_TO_SEARCH])))


def _count_pairs(times: np.ndarray, kinds: np.ndarray) -> tuple[int, int]:
    cells, sizes = np.unique(kinds * (len(times) + 1) + times, return_counts=True)
    follows = np.diff(cells) == 1
    return int((sizes * (sizes - 1) // 2).sum()), int((sizes[:-1] * sizes[1:])[follows].sum())
