"""95% intervals from each row's influence on a figure.

A figure's variance is the sum of squared influences, once those of one collision's rows are added
up. Averaging influences over repeats keeps a row from counting twice, and subtracting them pairs
two models on the same rows. The rows vary; the fitted models are taken as given.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from severity_assets.features.bundles import Bundles

Floats = NDArray[np.float64]
Interval = list[float] | None

Z = 1.959964
MIN_COLLISIONS_TO_JUDGE = 10
PRIOR_ROWS = 3
"""How many rows a textbook variance counts for, beside the measured one."""


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN where undefined."""
    influence: Floats
    """Of one row of each case."""
    n_rows: float
    """How many rows it rests on: its denominator, or the rarer side of a ranking."""
    basis: NDArray[np.bool_]
    """The cases of those rows."""


def undefined(n_bundles: int) -> Estimate:
    return Estimate(np.nan, np.zeros(n_bundles), 0, np.zeros(n_bundles, dtype=bool))


def mean_of(values: NDArray[Any], among: NDArray[np.bool_], weight: Floats) -> Estimate:
    """The mean of `values` over the rows `among`. `weight` is each case's tested rows."""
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


def n_collisions(estimate: Estimate, bundles: Bundles) -> float:
    if bundles.group is None:
        return estimate.n_rows
    return min(estimate.n_rows, float(np.count_nonzero(np.bincount(bundles.group[estimate.basis]))))


def variance(influence: Floats, bundles: Bundles) -> float:
    if bundles.group is None:
        return float((bundles.n_rows * influence**2).sum())
    return float((np.bincount(bundles.group, bundles.n_rows * influence) ** 2).sum())


def wilson(share: Any, n_rows: Any) -> tuple[Any, Any]:
    centre = share + Z**2 / (2 * n_rows)
    half = Z * np.sqrt(np.maximum(share * (1 - share), 0) / n_rows + Z**2 / (4 * n_rows**2))
    scale = 1 + Z**2 / n_rows
    return np.clip((centre - half) / scale, 0, share), np.clip((centre + half) / scale, share, 1)


def effective_rows(share: Any, spread: Any, n_rows: Any) -> Any:
    """As many independent rows as would give this variance, and never more than there are."""
    informative = (spread > 1e-20) & (share > 0) & (share < 1)
    independent = share * (1 - share) / np.where(informative, spread, 1)
    return np.where(informative, np.minimum(independent, n_rows), n_rows)


def share_interval(estimate: Estimate, bundles: Bundles) -> Interval:
    if np.isnan(estimate.value):
        return None
    n_rows = effective_rows(
        estimate.value, variance(estimate.influence, bundles), n_collisions(estimate, bundles)
    )
    return [float(bound) for bound in wilson(estimate.value, n_rows)]


def log_loss_interval(estimate: Estimate, bundles: Bundles) -> Interval:
    """On the log scale, since a few rare cases hold much of the loss."""
    n_rows = n_collisions(estimate, bundles)
    if n_rows < MIN_COLLISIONS_TO_JUDGE or estimate.value <= 0:
        return None
    factor = np.exp(_margin(variance(estimate.influence, bundles), n_rows) / estimate.value)
    return [float(estimate.value / factor), float(estimate.value * factor)]


def auc_interval(estimate: Estimate, bundles: Bundles) -> Interval:
    """A few rows can agree by luck, so their variance leans on Hanley and McNeil's formula."""
    area = max(estimate.value, 1 - estimate.value)
    return _logit_interval(estimate, bundles, 2 * area**2 / (1 + area) - area**2)


def average_precision_interval(estimate: Estimate, bundles: Bundles) -> Interval:
    """A few rows can agree by luck, so their variance leans on the binomial one."""
    return _logit_interval(estimate, bundles, estimate.value * (1 - estimate.value))


def _logit_interval(estimate: Estimate, bundles: Bundles, typical_row_variance: float) -> Interval:
    value, n_rows = estimate.value, n_collisions(estimate, bundles)
    if not (1e-9 < value < 1 - 1e-9 and n_rows >= 2):
        return share_interval(replace(estimate, influence=estimate.influence * 0), bundles)
    trust = n_rows / (n_rows + PRIOR_ROWS)
    spread = (
        trust * variance(estimate.influence, bundles) + (1 - trust) * typical_row_variance / n_rows
    )
    half = _margin(spread, n_rows) / (value * (1 - value))
    return [float(expit(logit(value) - half)), float(expit(logit(value) + half))]


def difference(first: Estimate, second: Estimate, bundles: Bundles) -> dict[str, Any]:
    """First minus second, paired on the same rows."""
    value, n_rows = (
        first.value - second.value,
        min(n_collisions(each, bundles) for each in (first, second)),
    )
    if np.isnan(value) or n_rows < MIN_COLLISIONS_TO_JUDGE:
        return {"value": value, "interval": None, "beyond_noise": False}
    half = _margin(variance(first.influence - second.influence, bundles), n_rows)
    beyond_noise = bool(abs(value) > half + 1e-12)
    return {"value": value, "interval": [value - half, value + half], "beyond_noise": beyond_noise}


def _margin(spread: float, n_rows: float) -> float:
    return float(stdtrit(n_rows - 1, 0.975) * np.sqrt(spread * n_rows / (n_rows - 1)))
