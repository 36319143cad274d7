"""One predictor's levels against one outcome: counts, the reference, and what can be estimated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy

from severity_assets.findings.odds_bands import Banded

MIN_CASES = 5
"""A level needs so many collisions with the outcome, seen or expected, and as many without."""

Counts = NDArray[Any]


@dataclass(frozen=True)
class Outcome:
    """One outcome row for row, and collapsed to counts by pattern."""

    name: str
    is_case: NDArray[np.bool_]
    pattern: NDArray[np.int64]
    group: NDArray[np.int64] | None
    """Each row's collision. None where every row is a collision of its own."""
    n_rows: Counts
    n_cases: Counts

    def count_collisions(self, code: NDArray[np.uint8], n_levels: int) -> tuple[Counts, Counts]:
        """By level, the collisions with the outcome and those without. `code` is by pattern."""
        if self.group is None:
            n_cases = np.bincount(code, self.n_cases, n_levels)
            return n_cases, np.bincount(code, self.n_rows, n_levels) - n_cases
        cells = pd.unique((self.group * n_levels + code[self.pattern]) * 2 + self.is_case)
        counts = np.bincount(cells % (2 * n_levels), minlength=2 * n_levels)
        return counts[1::2], counts[::2]


@dataclass(frozen=True)
class Levels:
    """Each array has one value for each level."""

    predictor: Banded
    n_rows: Counts
    n_cases: Counts
    case_collisions: Counts
    has_enough: NDArray[np.bool_]
    """It has enough collisions for an odds ratio to mean something."""
    usual_reference: int
    reference: int
    """The usual one, unless that has too few cases to compare with."""

    @property
    def is_fitted(self) -> NDArray[np.bool_]:
        """A level with no cases, or only cases, has infinite log odds: its rows are set aside."""
        return (self.n_cases > 0) & (self.n_cases < self.n_rows)

    @property
    def terms(self) -> NDArray[np.intp]:
        """The levels that have a coefficient."""
        return np.setdiff1d(np.flatnonzero(self.is_fitted), self.reference)

    @property
    def strength(self) -> float:
        """How much the predictor alone lowers the deviance, less Akaike's price for its terms."""

        def log_likelihood(n_cases: Counts, n_rows: Counts) -> float:
            n_others = n_rows - n_cases
            by_level = xlogy(n_cases, n_cases / n_rows) + xlogy(n_others, n_others / n_rows)
            return float(by_level.sum())

        alone = log_likelihood(self.n_cases, self.n_rows)
        without = log_likelihood(self.n_cases.sum(keepdims=True), self.n_rows.sum(keepdims=True))
        return 2 * (alone - without) - 2 * len(self.terms)

    @property
    def crude_variances(self) -> NDArray[np.float64]:
        """Of each term's crude log odds ratio, by Woolf's formula."""
        with_reference = [*self.terms, self.reference]
        n_cases, n_rows = self.n_cases[with_reference], self.n_rows[with_reference]
        own = 1 / n_cases + 1 / (n_rows - n_cases)
        return np.asarray(own[:-1] + own[-1])

    def crude_odds_ratio(self, level: int) -> float | None:
        both = [level, self.reference]
        if not self.has_enough[both].all():
            return None
        odds, reference_odds = self.n_cases[both] / (self.n_rows - self.n_cases)[both]
        return float(odds / reference_odds)


def count_levels(predictor: Banded, outcome: Outcome) -> Levels:
    n_rows = np.bincount(predictor.code, outcome.n_rows)
    n_cases = np.bincount(predictor.code, outcome.n_cases)
    with_outcome, without = outcome.count_collisions(predictor.code, len(n_rows))
    # Two deaths where fifty are expected say a great deal; two where one is expected do not.
    expected = (with_outcome + without) * n_cases.sum() / n_rows.sum()
    has_enough = (
        (np.maximum(with_outcome, expected) >= MIN_CASES) & (n_cases > 0) & (without >= MIN_CASES)
    )
    asked = (predictor.asked_reference or "").casefold()
    preferred = sorted(
        range(len(n_rows)),
        key=lambda level: (
            predictor.levels[level].casefold() != asked,
            not predictor.is_known[level],
            -n_rows[level],
        ),
    )
    reference = min(preferred, key=lambda level: (not has_enough[level], not n_cases[level]))
    return Levels(predictor, n_rows, n_cases, with_outcome, has_enough, preferred[0], reference)
