"""The columns that boosted trees split on: few, and each with few distinct values.

A level enters as its mean severity, so that one split can part the mild from the grave.
scikit-learn's own handling of categories ignores levels with under ten rows, whatever their
weight, and collapsing can leave a level of thousands with fewer.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.impute import is_numeric
from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix
from severity_assets.models.chain import Floats
from severity_assets.models.learner import Examples

PRIOR_ROWS = 20
"""A level's mean is pulled towards the overall one with the weight of this many rows."""
FLAGS_PER_COLUMN = 3
MIN_FLAG_CELLS = 1_000_000
"""A tree takes as long over a flag as over any column, so from here on flags share columns."""


@dataclass(frozen=True)
class Number:
    index: int
    edges: Floats | None
    """None where the values are used as they are."""

    def read(self, codes: Matrix) -> NDArray[np.floating]:
        values = codes[:, self.index]
        if self.edges is None:
            return values
        return np.where(np.isnan(values), np.nan, np.searchsorted(self.edges, values))


@dataclass(frozen=True)
class Category:
    index: int
    means: Floats

    def read(self, codes: Matrix) -> Floats:
        return self.means[codes[:, self.index].astype(np.intp)]


@dataclass(frozen=True)
class Flags:
    """Predictors of two levels as one category, whose levels are their combinations."""

    rarer_level: dict[int, int]
    """By the predictor's index."""
    means: Floats

    def read(self, codes: Matrix) -> Floats:
        return self.means[_combine(codes, self.rarer_level)]


Column = Number | Category | Flags


def learn_columns(examples: Examples, n_bins: int | None) -> list[Column]:
    """Without `n_bins`, each predictor keeps its own column and each number its values."""
    codes, counts = examples.codes, examples.counts
    flags = [at for at, feature in enumerate(examples.vocabulary) if len(feature.levels) == 2]
    if n_bins is None or len(flags) * len(codes) < MIN_FLAG_CELLS:
        flags = []
    columns: list[Column] = []
    for index, feature in enumerate(examples.vocabulary):
        values = codes[:, index]
        if is_numeric(feature.kind):
            columns.append(Number(index, _bin_edges(values, n_bins)))
        elif index not in flags:
            means = _level_means(values.astype(np.intp), len(feature.levels) + 1, counts)
            columns.append(Category(index, means))
    # Rare flags go together, since they seldom hide one another.
    share = {index: float(codes[:, index].mean()) for index in flags}
    flags.sort(key=lambda index: min(share[index], 1 - share[index]))
    for first in range(0, len(flags), FLAGS_PER_COLUMN):
        rarer = {at: int(share[at] < 0.5) for at in flags[first : first + FLAGS_PER_COLUMN]}
        columns.append(Flags(rarer, _level_means(_combine(codes, rarer), 2 ** len(rarer), counts)))
    return columns


def _bin_edges(values: Matrix, n_bins: int | None) -> Floats | None:
    if n_bins is None or len(pd.unique(values)) <= n_bins:
        return None
    return np.asarray(np.nanquantile(values, np.arange(1, n_bins) / n_bins, method="inverted_cdf"))


def _level_means(level: NDArray[np.intp], n_levels: int, counts: Counts) -> Floats:
    n_rows, ranks = counts.sum(axis=1), counts @ np.arange(counts.shape[1])
    prior = PRIOR_ROWS * ranks.sum() / n_rows.sum()
    total, n = np.bincount(level, ranks, n_levels), np.bincount(level, n_rows, n_levels)
    return np.asarray((total + prior) / (n + PRIOR_ROWS))


def _combine(codes: Matrix, rarer_level: dict[int, int]) -> NDArray[np.intp]:
    is_rarer = codes[:, list(rarer_level)] == list(rarer_level.values())
    return np.asarray(is_rarer @ 2 ** np.arange(len(rarer_level)))
