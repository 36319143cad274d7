"""Which one-hot columns a table of predictors becomes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from severity_assets.collisions.tables import Kind
from severity_assets.features.impute import MISSING_NUMBER, is_numeric

MAX_OWN_LEVELS = 60
"""A predictor's levels beyond this many, the rarest, share one column."""
POOLED = "(rare levels)"
MISSING = "(missing)"
CELLS_PER_BLOCK = 200_000
"""Rows are expanded a block at a time, which bounds memory and keeps them in the CPU's cache."""


@dataclass(frozen=True)
class Feature:
    """How one predictor is encoded."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    typical: float = 0.0
    """What a missing number is set to, beside the column that marks it as missing."""
    has_missing: bool = False

    @property
    def columns(self) -> list[str]:
        if is_numeric(self.kind):
            return [self.name, f"{self.name}={MISSING}"] if self.has_missing else [self.name]
        levels = (*self.levels, POOLED) if self.pooled else self.levels
        return [f"{self.name}={level}" for level in levels]


Vocabulary = tuple[Feature, ...]
Matrix = NDArray[np.float32]


def learn_vocabulary(
    predictors: pd.DataFrame, kinds: Mapping[str, Kind], n_rows: NDArray[np.int64]
) -> Vocabulary:
    """From imputed predictors, where each row stands for `n_rows` collisions."""
    return tuple(_learn(name, kinds[name], column, n_rows) for name, column in predictors.items())


def _learn(name: str, kind: Kind, column: pd.Series, n_rows: NDArray[np.int64]) -> Feature:
    if is_numeric(kind):
        values = column.to_numpy()
        known = values != MISSING_NUMBER
        if not known.any():
            return Feature(name, kind, has_missing=True)
        median = weighted_quantiles(values[known], n_rows[known], 0.5)
        return Feature(name, kind, typical=float(median), has_missing=not known.all())
    levels = column.cat.categories
    counts = np.bincount(column.cat.codes, n_rows, len(levels))
    ranked = levels[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]
    own, pooled = ranked[:MAX_OWN_LEVELS], ranked[MAX_OWN_LEVELS:]
    return Feature(name, kind, levels=tuple(sorted(own)), pooled=tuple(sorted(pooled)))


def weighted_quantiles(values: NDArray[Any], n_rows: NDArray[np.int64], shares: ArrayLike) -> Any:
    """Equal values are added up first, which spares a column of counts its sort."""
    position, distinct = pd.factorize(values)
    weights = np.bincount(position, n_rows)
    return np.quantile(distinct, np.asarray(shares), weights=weights, method="inverted_cdf")


def to_codes(predictors: pd.DataFrame, vocabulary: Vocabulary) -> Matrix:
    """One column per predictor: a number (NaN if missing), or the position of a level.

    Rare levels, and those that the vocabulary has never seen, share the position after the last.
    """
    codes = np.empty((len(predictors), len(vocabulary)), dtype=np.float32, order="F")
    for index, feature in enumerate(vocabulary):
        column = predictors[feature.name]
        if is_numeric(feature.kind):
            values = column.to_numpy()
            largest = np.finfo(np.float32).max
            codes[:, index] = np.where(
                values == MISSING_NUMBER, np.nan, values.clip(-largest, largest)
            )
        else:
            known = {level: position for position, level in enumerate(feature.levels)}
            positions = [known.get(level, len(known)) for level in column.cat.categories]
            codes[:, index] = np.array(positions, dtype=np.float32)[column.array.codes]
    return codes


def one_hot_columns(codes: Matrix, vocabulary: Vocabulary) -> Iterator[NDArray[Any]]:
    """In the order of the features' `columns`. An unseen level sets at most the pooled column."""
    for values, feature in zip(codes.T, vocabulary, strict=True):
        if is_numeric(feature.kind):
            missing = np.isnan(values)
            yield np.where(missing, np.float32(feature.typical), values)
            if feature.has_missing:
                yield missing.view(np.uint8)
        else:
            yield from ((values == code).view(np.uint8) for code in range(len(feature.columns)))


def to_one_hot(codes: Matrix, vocabulary: Vocabulary) -> Matrix:
    width = sum(len(feature.columns) for feature in vocabulary)
    x = np.empty((len(codes), width), dtype=np.float32)
    for rows in blocks_of(codes):
        x[rows] = np.array(list(one_hot_columns(codes[rows], vocabulary)), dtype=np.float32).T
    return x


def blocks_of(codes: NDArray[Any]) -> list[slice]:
    size = max(1, CELLS_PER_BLOCK // max(1, codes.shape[1]))
    return [slice(first, first + size) for first in range(0, len(codes), size)]
