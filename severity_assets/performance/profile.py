"""How each predictor is distributed, and which distributions differ enough to matter."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.impute import MISSING_NUMBER
from severity_assets.features.vocabulary import MISSING, POOLED
from severity_assets.performance.shifts import Distribution, Profile, Shift

Rules = tuple[tuple[float, float], ...]

BAND_QUANTILES = (0.02, 0.2, 0.4, 0.6, 0.8, 0.95, 0.99)
MAX_COUNT_LISTED = 12
MAX_LEVELS_KEPT = 500

MIN_STANDARD_ERRORS = 5
LARGE_SHIFTS = ((0.15, 1.0), (0.08, 3.0), (0.03, 10.0))
"""A share has moved far if it has moved by one of these differences and its ratio together."""


def choose_edges(column: pd.Series, n_rows: NDArray[Any]) -> list[float] | None:
    """The upper ends of a number's bands. None for a category."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    position, values = pd.factorize(column.to_numpy())
    known = values != MISSING_NUMBER
    if not known.any():
        return []
    values, weights = values[known], np.bincount(position, n_rows)[known]
    edges = np.quantile(values, BAND_QUANTILES, weights=weights, method="inverted_cdf")
    if values.min() >= 0 and edges[-1] <= MAX_COUNT_LISTED and (values % 1 == 0).all():
        return [float(count) for count in range(int(edges[-1]) + 1)]
    return sorted({float(f"{edge:.6g}") for edge in edges})


def band_levels(
    column: pd.Series, edges: list[float] | None, n_rows: NDArray[Any], max_levels: int
) -> pd.Categorical:
    """Numbers in bands, or a category with its rarest levels pooled."""
    if edges is None:
        counts = np.bincount(column.array.codes, n_rows, len(column.cat.categories))
        if np.count_nonzero(counts) <= max_levels:
            return column.array
        kept = column.cat.categories[np.argsort(-counts, kind="stable")[:max_levels]]
        return column.array.set_categories([*kept, POOLED]).fillna(POOLED)
    if edges == list(range(len(edges))):
        names = [f"{edge:g}" for edge in edges]
    else:
        names = [f"up to {edges[0]:g}", *(f"over {a:g} to {b:g}" for a, b in pairwise(edges))]
    names += [f"over {edges[-1]:g}" if edges else "any value", MISSING]
    values = column.to_numpy()
    band = np.where(values == MISSING_NUMBER, len(names) - 1, np.searchsorted(edges, values))
    return pd.Categorical.from_codes(band, names)


def profile_predictors(
    predictors: pd.DataFrame, n_rows: NDArray[Any], like: Profile | None = None
) -> Profile:
    """Of imputed predictors. With `like`, numbers fall into its bands, so that the two compare."""
    profile = {}
    for name, column in predictors.items():
        edges, earlier = choose_edges(column, n_rows), (like or {}).get(name)
        if edges is not None and earlier and earlier.edges is not None:
            edges = earlier.edges
        levels = band_levels(column, edges, n_rows, MAX_LEVELS_KEPT)
        counts = np.bincount(levels.codes, n_rows, len(levels.categories))
        named = {level: int(n) for level, n in zip(levels.categories, counts, strict=True) if n}
        profile[name] = Distribution(edges=edges, counts=named)
    return profile


def find_shifts(before: Profile, after: Profile) -> list[Shift]:
    return [
        shift
        for name in after
        if name in before
        for shift in shifted_levels(name, before[name].counts, after[name].counts)
    ]


def find_largest_shift(before: Profile, after: Profile) -> Shift | None:
    """The share that moved by the most points, whether or not chance explains it."""
    shifts = (
        shift
        for name in after
        if name in before
        for shift in _compare_shares(name, before[name].counts, after[name].counts)
        if shift.size > 0
    )
    return max(shifts, key=lambda shift: shift.size, default=None)


def is_large(old: float, new: float, rules: Rules = LARGE_SHIFTS) -> bool:
    low, high = sorted((old, new))
    return any(high - low >= difference and high >= ratio * low for difference, ratio in rules)


def shifted_levels(
    column: str, before: Mapping[str, int], after: Mapping[str, int], rules: Rules = LARGE_SHIFTS
) -> list[Shift]:
    """The levels whose share has moved far, and further than chance explains."""
    n_before, n_after = sum(before.values()), sum(after.values())
    shifts = []
    for shift in _compare_shares(column, before, after):
        pooled = (shift.before * n_before + shift.after * n_after) / (n_before + n_after)
        error = np.sqrt(max(pooled * (1 - pooled), 0) * (1 / n_before + 1 / n_after))
        # The normal approximation needs a handful of rows on the larger side.
        has_rows = max(shift.before, shift.after) * n_after >= 10
        is_sure = has_rows and shift.size > MIN_STANDARD_ERRORS * error
        if is_sure and is_large(shift.before, shift.after, rules):
            shifts.append(shift)
    return shifts


def _compare_shares(
    column: str, before: Mapping[str, int], after: Mapping[str, int]
) -> list[Shift]:
    n_before, n_after = sum(before.values()), sum(after.values())
    if not (n_before and n_after):
        return []
    return [
        Shift(
            column=column,
            level=level,
            before=before.get(level, 0) / n_before,
            after=after.get(level, 0) / n_after,
        )
        for level in {**before, **after}
    ]
