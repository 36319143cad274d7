"""Figures pooled over each repeat's out-of-fold predictions, then averaged over the repeats."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from severity_assets.performance.intervals import Estimate, Floats, average, mean_of
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.statistics import ratio


@dataclass(frozen=True)
class ClassEstimates:
    """One class against the rest."""

    precision: Estimate
    recall: Estimate
    roc_auc: Estimate
    average_precision: Estimate


@dataclass(frozen=True)
class ClassRates:
    """Each holds one figure for each class."""

    precision: Floats
    recall: Floats
    f1: Floats


def estimate_class(repeats: list[OutOfFold], rank: int) -> ClassEstimates:
    sides = [(each.severity == rank, each.predicted == rank, each.weight) for each in repeats]
    return ClassEstimates(
        average([mean_of(actual, named, weight) for actual, named, weight in sides]),
        average([mean_of(named, actual, weight) for actual, named, weight in sides]),
        average([each.rankings[rank].roc_auc() for each in repeats]),
        average([each.rankings[rank].average_precision() for each in repeats]),
    )


def estimate_log_loss(repeats: list[OutOfFold]) -> Estimate:
    return average([each.log_loss() for each in repeats])


def estimate_worst_auc(repeats: list[OutOfFold]) -> Estimate:
    return average([each.worst.roc_auc() for each in repeats])


def class_rates(confusions: list[Floats]) -> ClassRates:
    stacked = np.array(confusions)
    hits, actual, named = stacked.diagonal(axis1=1, axis2=2), stacked.sum(2), stacked.sum(1)
    return ClassRates(
        mean_defined(ratio(hits, named)),
        mean_defined(ratio(hits, actual)),
        mean_defined(ratio(2 * hits, actual + named)),
    )


def mean_defined(values: Iterable[Any], weights: Any = 1) -> Any:
    """The mean along the first axis of what is not NaN. It is NaN if everything is."""
    array = np.array(list(values), dtype=np.float64)
    counted = ~np.isnan(array) * weights
    return ratio((np.nan_to_num(array) * counted).sum(axis=0), counted.sum(axis=0))


def mean_counts(counts: list[Any]) -> Any:
    """Whole numbers, unless averaging over repeats has made fractions."""
    mean = np.mean(counts, axis=0)
    return mean.astype(np.int64) if (mean == mean.round()).all() else mean
