"""Gaps filled by fixed rules, so that no row, and never the label, informs another."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from severity_assets.collisions.tables import NO, UNKNOWN, Cleaned, Kind

MISSING_NUMBER = -np.inf
"""Stands for a missing count or number. No recorded value can be mistaken for it."""


@dataclass(frozen=True)
class Imputed:
    predictors: pd.DataFrame
    kinds: dict[str, Kind]
    outcomes: pd.DataFrame
    points: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`longitude` and `latitude` where place is a predictor, and otherwise no columns."""


def is_numeric(kind: Kind) -> bool:
    return kind in ("count", "number")


def impute_collisions(cleaned: Cleaned) -> Imputed:
    predictors = fill_gaps(cleaned.predictors, cleaned.kinds)
    return Imputed(predictors, cleaned.kinds, cleaned.outcomes, cleaned.points)


def fill_gaps(predictors: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    filled = {name: _fill(column, kinds[name]) for name, column in predictors.items()}
    return pd.DataFrame(filled, index=predictors.index, copy=False)


def _fill(column: pd.Series, kind: Kind) -> pd.Series:
    if not column.hasnans:
        return column
    if is_numeric(kind):
        return column.fillna(MISSING_NUMBER)
    level = NO if kind == "flag" else UNKNOWN
    return column.cat.set_categories(sorted({*column.cat.categories, level})).fillna(level)
