"""What cleaning hands on to the rest of the pipeline."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

UNKNOWN = "Unknown"
YES = "yes"
NO = "no"

Kind = Literal["category", "flag", "count", "number"]


@dataclass(frozen=True)
class Account:
    """Where every row went: rows read = rows used + all that were dropped."""

    data_hash: str
    synthetic: bool
    files: dict[str, int]
    """Rows read from each file."""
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
