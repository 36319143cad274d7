"""95% intervals from each row's influence on a figure.

A figure's variance is the sum of squared influences, once those of one collision's rows are added
up. Averaging influences over repeats keeps a row from counting twice, and subtracting them pairs
two models on the same rows. The rows vary; the fitted models are taken as given.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from severity_assets.performance.figures import Difference
from severity_assets.performance.result import Interval
from severity_assets.statistics import wilson

Floats = NDArray[np.float64]

MIN_COLLISIONS_TO_JUDGE = 10
PRIOR_ROWS = 3
"""How many rows a textbook variance counts for, beside the measured one."""


class Bundled(Protocol):
    """What an interval needs to know of the bundles: their sizes, and their collisions."""

    @property
    def n_rows(self) -> NDArray[np.int64]: ...

    @property
    def group(self) -> NDArray[np.int64] | None: ...


@dataclass(frozen=True)
class Sample:
    """Bundles other than the study's own, such as a subgroup's part of them."""

    n_rows: NDArray[np.int64]
    group: NDArray[np.int64] | None


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN where undefined."""
    influence: Floats
    """For each bundle, how far one of its rows moves the value."""
    n_rows: float
    """How many rows it rests on: its denominator, or the rarer side of a ranking."""
    basis: NDArray[np.bool_]
    """The bundles of those rows."""


def undefined(n_bundles: int) -> Estimate:
    return Estimate(np.nan, np.zeros(n_bundles), 0, np.zeros(n_bundles, dtype=bool))


def mean_of(values: NDArray[Any], among: NDArray[np.bool_], weight: Floats) -> Estimate:
    """The mean of `values` over the rows `among`. `weight` is each bundle's tested rows."""
    counted = weight * among
    n_rows = counted.sum()
    if not n_rows:
        return undefined(len(weight))
    value = (counted * values).sum() / n_rows
    return Estimate(value, (counted > 0) * (values - value) / n_rows, n_rows, counted > 0)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """Over the repeats in which it is defined."""
    defined = [each for each in estimates if not np.isnan(each.value)]
    if len(defined) < 2:
        return (defined or estimates)[0]
    return Estimate(
        float(np.mean([each.value for each in defined])),
        np.mean([each.influence for each in defined], axis=0),
        float(np.mean([each.n_rows for each in defined])),
        defined[0].basis,
    )


def n_collisions(estimate: Estimate, bundles: Bundled) -> float:
    if bundles.group is None:
        return estimate.n_rows
    return min(estimate.n_rows, float(np.count_nonzero(np.bincount(bundles.group[estimate.basis]))))


def variance(influence: Floats, bundles: Bundled) -> float:
    if bundles.group is None:
        return float((bundles.n_rows * influence**2).sum())
    return float((np.bincount(bundles.group, bundles.n_rows * influence) ** 2).sum())


def effective_rows(share: Any, spread: Any, n_rows: Any) -> Any:
    """As many independent rows as would give this variance, and never more than there are."""
    informative = (spread > 1e-20) & (share > 0) & (share < 1)
    independent = share * (1 - share) / np.where(informative, spread, 1)
    return np.where(informative, np.minimum(independent, n_rows), n_rows)


def share_interval(estimate: Estimate, bundles: Bundled) -> Interval:
    if np.isnan(estimate.value):
        return None
    n_rows = effective_rows(
        estimate.value, variance(estimate.influence, bundles), n_collisions(estimate, bundles)
    )
    low, high = wilson(estimate.value, n_rows)
    return float(low), float(high)


def log_loss_interval(estimate: Estimate, bundles: Bundled) -> Interval:
    """On the log scale, since a few rare cases hold much of the loss."""
    n_rows = n_collisions(estimate, bundles)
    if n_rows < MIN_COLLISIONS_TO_JUDGE or estimate.value <= 0:
        return None
    factor = np.exp(_margin(variance(estimate.influence, bundles), n_rows) / estimate.value)
    return float(estimate.value / factor), float(estimate.value * factor)


def auc_interval(estimate: Estimate, bundles: Bundled) -> Interval:
    """A few rows can agree by luck, so their variance leans on Hanley and McNeil's formula."""
    area = max(estimate.value, 1 - estimate.value)
    return _logit_interval(estimate, bundles, 2 * area**2 / (1 + area) - area**2)


def average_precision_interval(estimate: Estimate, bundles: Bundled) -> Interval:
    """A few rows can agree by luck, so their variance leans on the binomial one."""
    return _logit_interval(estimate, bundles, estimate.value * (1 - estimate.value))


def _logit_interval(estimate: Estimate, bundles: Bundled, typical_row_variance: float) -> Interval:
    value, n_rows = estimate.value, n_collisions(estimate, bundles)
    if not (1e-9 < value < 1 - 1e-9 and n_rows >= 2):
        return share_interval(replace(estimate, influence=estimate.influence * 0), bundles)
    trust = n_rows / (n_rows + PRIOR_ROWS)
    spread = (
        trust * variance(estimate.influence, bundles) + (1 - trust) * typical_row_variance / n_rows
    )
    half = _margin(spread, n_rows) / (value * (1 - value))
    return float(expit(logit(value) - half)), float(expit(logit(value) + half))


def difference(first: Estimate, second: Estimate, bundles: Bundled) -> Difference:
    """First minus second, paired on the same rows."""
    value = first.value - second.value
    n_rows = min(n_collisions(first, bundles), n_collisions(second, bundles))
    if np.isnan(value) or n_rows < MIN_COLLISIONS_TO_JUDGE:
        return Difference(value=value, interval=None, beyond_noise=False)
    half = _margin(variance(first.influence - second.influence, bundles), n_rows)
    beyond_noise = bool(abs(value) > half + 1e-12)
    return Difference(value=value, interval=(value - half, value + half), beyond_noise=beyond_noise)


def _margin(spread: float, n_rows: float) -> float:
    return float(stdtrit(n_rows - 1, 0.975) * np.sqrt(spread * n_rows / (n_rows - 1)))
