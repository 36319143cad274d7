"""The types of the adjusted odds ratios. docs/factors.md says how they are estimated."""

from typing import Literal

import pandas as pd
from pydantic import Field

from severity_assets.performance.result import Figure, Result

KSI = "ksi"

Status = Literal["estimated", "no_cases", "too_few_cases", "not_separable"]
"""Only `estimated` has an odds ratio. `no_cases` may have an upper bound, in `high`.
`not_separable` is a level whose effect the data cannot tell from that of other predictors."""


class OddsRatio(Result):
    """One level of a predictor against its reference level."""

    level: str
    is_unknown: bool
    """The level stands for a missing value or for pooled rare levels, so it names no factor."""
    n_rows: int
    n_outcome: int
    status: Status
    odds_ratio: Figure = None
    low: Figure = None
    high: Figure = None
    crude_odds_ratio: Figure = None
    risk_change_per_1000: Figure = None
    """Among 1,000 rows of this level, how many more have the outcome than would at the reference
    level, with the other factors as they are."""


class Factor(Result):
    predictor: str
    label: str
    reference: str
    reference_n_rows: int
    reference_n_outcome: int
    usual_reference: str | None = None
    """The level that would have been the reference, had it not too few cases to compare with."""
    levels: list[OddsRatio]
    """Without the reference level. Bands are in order, and other levels by their rows."""
    fit: int | None
    """The position, in the outcome's `fits`, of the regression behind these odds ratios."""
    same_as: list[str]
    """The predictors that say much the same thing, and so were not held equal for this one."""
    jointly_same_as: list[str] = Field(default=[])
    """Others not held equal, because this one and those that were all but fix their values."""


class OutcomeFactors(Result):
    outcome: str
    """The worst class's name, or `ksi`."""
    n_rows: int
    n_outcome: int
    too_few: bool
    """Too few collisions have the outcome, or lack it, for any odds ratio. Counts are given."""
    limited: bool
    """They are too few to hold every predictor equal at once, so only the strongest were."""
    wide: bool = False
    """There are cases enough, but too many predictors, so only the strongest were held equal."""
    fits: list[list[str]]
    """The predictors of each regression."""
    factors: list[Factor]


class RiskFactors(Result):
    clustered: bool
    """Some collisions have several rows, and the intervals count each collision as one cluster."""
    outcomes: list[OutcomeFactors]
    """The worst class and then, where the description tells, killed or seriously injured."""

    def table(self) -> pd.DataFrame:
        """One row for each outcome and level. Reference levels have no row of their own."""
        rows = [
            {"outcome": each.outcome, **dict(factor), **dict(level)}
            | {"same_as": "; ".join([*factor.same_as, *factor.jointly_same_as])}
            for each in self.outcomes
            for factor in each.factors
            for level in factor.levels
        ]
        return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_FIGURES, float))


_FIGURES = ["odds_ratio", "low", "high", "crude_odds_ratio", "risk_change_per_1000"]
_COLUMNS = [
    *("outcome", "predictor", "level", "reference", "n_rows", "n_outcome"),
    *_FIGURES,
    *("label", "reference_n_rows", "reference_n_outcome", "status", "same_as"),
]
