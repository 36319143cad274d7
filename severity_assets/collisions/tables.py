"""What cleaning hands on to the rest of the pipeline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

UNKNOWN = "Unknown"
YES = "yes"
NO = "no"

Kind = Literal["category", "flag", "count", "number"]


@dataclass(frozen=True)
class Join:
    """How one linked table matched the main one."""

    table: str
    files: tuple[str, ...]
    n_rows: int
    n_rows_unmatched: int
    """Its rows that belong to no collision."""
    n_collisions_unmatched: int
    """The main table's rows that have none of its rows."""
    n_rows_repeated: int = 0
    """Its rows that were left out as repeats, by its key or of another file's."""


@dataclass(frozen=True)
class Account:
    """Where every row went: rows read = rows used + all that were dropped."""

    data_hash: str
    synthetic: bool
    files: dict[str, int]
    """Rows read from each file of the main table."""
    read_by_class: dict[str, int]
    """Rows read by class, with `unknown` for those without a severity."""
    dropped_by_class: dict[str, dict[str, int]]
    """For each reason, merged repeats included, the rows dropped by class."""
    missing_predictors: tuple[str, ...]
    """Described, but in no file."""
    empty_classes: tuple[str, ...]
    """Described, but without a row, and so left out."""
    notes: tuple[str, ...]
    """Plain sentences on anything else that the report's reader should know."""
    restriction: str | None = None
    """The rows that the run was restricted to, as in "from 2012-01-01, where Light is Dusk"."""
    n_unplaced: int = 0
    """Rows used that have no coordinates, or impossible ones."""
    cell_metres: int | None = None
    """The side of a grid cell, if that is what sites are."""
    joins: tuple[Join, ...] = ()
    is_sample: bool = False
    """Whether the rows were drawn with unequal chances, so that rates are only the sample's."""


@dataclass(frozen=True)
class Cleaned:
    """One row per collision (or casualty) with a known severity."""

    predictors: pd.DataFrame
    """Categories and flags are categoricals with sorted levels; counts and numbers are float64.
    A blank is NaN. A flag is YES, NO or NaN, or UNKNOWN where the row's file lacks the column."""
    kinds: dict[str, Kind]
    outcomes: pd.DataFrame
    """Row for row with `predictors`: `severity` (ordered categorical of the classes that have
    rows), `date` (the local day, or NaT) and `group` (int64, equal within one collision)."""
    unknown_dates: pd.DataFrame
    unknown_predictors: pd.DataFrame
    """The `date` and the predictors of the rows dropped for an unknown severity, for drift."""
    account: Account
    records: pd.DataFrame
    """Row for row, what traces a collision and never reaches a model: `source_file`, `source_row`
    (from 1), `key`, `date`, `site`, `longitude` and `latitude`, each missing where unknown."""
    subgroups: pd.DataFrame
    """Row for row, a bool column for each of the description's subgroups that the data can tell."""
    without_details: np.ndarray
    """Row for row, whether the record says nothing of the collision's circumstances."""
    points: pd.DataFrame
    """Row for row, `longitude` and `latitude` if place is a predictor, and otherwise no columns."""
