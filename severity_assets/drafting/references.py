"""Find, in an undescribed table, the references that name a record and a collision.

Each function takes `codes`: the table with every distinct value as a number, and -1 for a blank.
`when` names its columns of date and time.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.drafting.twins import (
    MIN_REPEATS,
    MIN_SHARED_COLUMNS,
    NEARLY_ALL,
    Grouping,
    agreement_by_chance,
    are_small,
    find_shared_columns,
)

MAX_COPIED_SHARE = 0.2
"""More copies than this in one file are a row for each person, which a key would throw away."""


def find_key(
    codes: pd.DataFrame, files: np.ndarray, references: Sequence[str], when: Sequence[str]
) -> str | None:
    """The first reference that repeats only where the record itself does.

    Within a file that takes a copy of the whole row, since two casualties of one collision differ
    in little. A later file may have amended the record, so there it takes the same date.
    """
    for name in references:
        filled = codes[codes[name] >= 0]
        if len(filled) < NEARLY_ALL * len(codes):
            continue
        repeats = pd.Index(files[filled.index] * len(codes) + filled[name]).duplicated()
        if repeats.mean() > MAX_COPIED_SHARE:
            continue
        if repeats.any() and not filled.duplicated()[repeats].all():
            continue
        later, earlier = _pair_repeats(filled[~repeats], name)
        same = later == earlier
        if same.empty or same[list(when) or same.columns].to_numpy().mean() >= NEARLY_ALL:
            return name
    return None


def group_by_reference(
    codes: pd.DataFrame, references: Sequence[str], when: Sequence[str], named: Sequence[str]
) -> Grouping | None:
    """The reference that joins the most twins, and the fewest rows of different times.

    A vehicle's reference and an address also repeat within a collision, but join fewer.
    `named` are the references whose names say that they are a collision's.
    """
    best, best_score = None, 0
    for name in references:
        n_filled = (codes[name] >= 0).sum()
        later, earlier = _pair_repeats(codes[[name, *when]] if when else codes, name)
        if later.empty or n_filled < len(codes) / 2 or not are_small(n_filled, len(later)):
            continue
        same = later == earlier
        n_apart = (~same[list(when)]).any(axis=1).sum()
        if when:
            fits = n_apart <= (1 - NEARLY_ALL) * len(later)
        else:
            shared = find_shared_columns(same.mean(), codes.apply(agreement_by_chance))
            is_shown = len(later) >= MIN_REPEATS and len(shared) >= MIN_SHARED_COLUMNS
            fits = name in named or is_shown
        if fits and (score := len(later) - 2 * n_apart) > best_score:
            n_blank = len(codes) - n_filled
            doubt = f"It cannot join the {n_blank:,} rows in which it is blank" if n_blank else ""
            evidence = f"{len(later):,} rows repeat an earlier row's reference"
            best, best_score = Grouping((name,), evidence, doubt), score
    return best


def _pair_repeats(codes: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row that repeats an earlier one in this column, and that earlier row."""
    order = np.argsort(codes[name].to_numpy(), kind="stable")
    references = codes[name].to_numpy()[order]
    repeats = np.flatnonzero((np.diff(references) == 0) & (references[1:] >= 0))
    later = codes.iloc[order[repeats + 1]]
    return later, codes.iloc[order[repeats]].set_axis(later.index)
