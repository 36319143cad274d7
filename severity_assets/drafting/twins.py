"""What the searches for twins share. Twins are rows of one collision."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

NEARLY_ALL = 0.9
MIN_REPEATS = 5
MIN_REPEATING_SHARE = 0.03
"""Of all rows, when no reference vouches for them. Fewer are alike by coincidence."""
MAX_ROWS_PER_COLLISION = 10
"""On average."""
MIN_SHARED_COLUMNS = 3
MIN_TIMES_CHANCE = 10


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]
    evidence: str
    doubt: str = ""
    """Why it may miss some twins, if it may."""
    neighbours: bool = False


def find_shared_columns(agreement: pd.Series, by_chance: pd.Series) -> pd.Index:
    """The columns in which pairs of rows nearly always agree, though chance would part them."""
    parted = 1 - by_chance
    return agreement.index[(parted > 1 - NEARLY_ALL) & (1 - agreement <= (1 - NEARLY_ALL) * parted)]


def are_small(n_rows: int, n_repeats: int) -> bool:
    return n_rows <= MAX_ROWS_PER_COLLISION * (n_rows - n_repeats)


def are_many(n_repeats: int, n_rows: int) -> bool:
    enough = n_repeats >= max(MIN_REPEATS, MIN_REPEATING_SHARE * n_rows)
    return enough and are_small(n_rows, n_repeats)


def agreement_by_chance(codes: np.ndarray | pd.Series) -> float:
    return float(((np.bincount(codes + 1) / len(codes)) ** 2).sum())
