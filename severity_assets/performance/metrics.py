"""One model's figures: pooled over its out-of-fold predictions, then averaged over repeats."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from severity_assets.features.bundles import Bundles
from severity_assets.performance.intervals import (
    Estimate,
    Floats,
    auc_interval,
    average,
    average_precision_interval,
    log_loss_interval,
    n_collisions,
    share_interval,
)
from severity_assets.performance.out_of_fold import OutOfFold

Figures = dict[str, Any]
"""A part of metrics.json. NaN stands for undefined until `strict` makes it null."""

CURVE_POINTS = np.linspace(0, 1, 61) ** 2
"""Dense near zero, where a rare class's curves bend."""
INTERVALS = {
    "precision": share_interval,
    "recall": share_interval,
    "roc_auc": auc_interval,
    "average_precision": average_precision_interval,
}


def mean_defined(values: Iterable[Any], weights: Any = 1) -> Any:
    """Along the first axis, leaving out what is undefined, and undefined if all of it is."""
    array = np.array(list(values), dtype=np.float64)
    counted = ~np.isnan(array) * weights
    return ratio((np.nan_to_num(array) * counted).sum(axis=0), counted.sum(axis=0))


def ratio(numerator: Any, denominator: Any) -> Any:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def mean_counts(counts: list[Floats]) -> Any:
    """Whole numbers, unless averaging over repeats has made fractions."""
    mean = np.mean(counts, axis=0)
    return mean.astype(np.int64) if (mean == mean.round()).all() else mean


def estimate_classes(
    repeats: list[OutOfFold], classes: list[str]
) -> dict[str, dict[str, Estimate]]:
    estimates = {}
    for rank, name in enumerate(classes):
        figures = [scored.class_figures(rank) for scored in repeats]
        estimates[name] = {key: average([each[key] for each in figures]) for key in INTERVALS}
    return estimates


def estimate_log_loss(repeats: list[OutOfFold]) -> Estimate:
    return average([scored.log_loss() for scored in repeats])


def measure_model(repeats: list[OutOfFold], bundles: Bundles) -> Figures:
    figures = _point_figures(repeats, bundles.classes)
    figures["log_loss_interval"] = log_loss_interval(estimate_log_loss(repeats), bundles)
    for name, estimates in estimate_classes(repeats, bundles.classes).items():
        figures["per_class"][name] |= {
            f"{key}_interval": INTERVALS[key](estimate, bundles)
            for key, estimate in estimates.items()
        } | {"collisions": n_collisions(estimates["recall"], bundles)}
    folds = [
        {"repeat": split.repeat, "fold": split.fold}
        | _point_figures([repeats[split.repeat].only(split.test)], bundles.classes)
        for split in bundles.folds.splits()
    ]
    curves = {name: _curves(repeats, rank) for rank, name in enumerate(bundles.classes)}
    return figures | {"folds": folds, "spread": _spread(folds, bundles.classes), "curves": curves}


def _point_figures(repeats: list[OutOfFold], classes: list[str]) -> Figures:
    confusions = [scored.confusion(scored.predicted) for scored in repeats]
    confusion = mean_counts(confusions)
    support = confusion.sum(axis=1)
    rates = class_rates(confusions)
    per_class = {
        name: {key: values[rank] for key, values in rates.items()}
        | {
            "roc_auc": mean_defined(each.rankings[rank].roc_auc().value for each in repeats),
            "average_precision": mean_defined(
                each.rankings[rank].average_precision().value for each in repeats
            ),
            "support": support[rank],
        }
        for rank, name in enumerate(classes)
    }
    return {
        "accuracy": np.mean([np.trace(each) / each.sum() for each in confusions]),
        "majority_accuracy": support.max() / support.sum(),
        "log_loss": np.mean([scored.log_loss().value for scored in repeats]),
        "confusion": confusion,
        "per_class": per_class,
        "macro": {key: mean_defined(values) for key, values in rates.items()},
        "weighted": {key: mean_defined(values, support) for key, values in rates.items()},
    }


def class_rates(confusions: list[Floats]) -> dict[str, Floats]:
    stacked = np.array(confusions)
    hits, actual, named = stacked.diagonal(axis1=1, axis2=2), stacked.sum(2), stacked.sum(1)
    return {
        "precision": mean_defined(ratio(hits, named)),
        "recall": mean_defined(ratio(hits, actual)),
        "f1": mean_defined(ratio(2 * hits, actual + named)),
    }


def _spread(folds: list[Figures], classes: list[str]) -> Figures:
    def over(values: list[float]) -> Figures:
        defined = [value for value in values if not np.isnan(value)]
        return {
            "min": min(defined, default=np.nan),
            "max": max(defined, default=np.nan),
            "sd": np.std(defined, ddof=1) if len(defined) > 1 else np.nan,
        }

    per_class = {
        name: {
            key: over([fold["per_class"][name][key] for fold in folds])
            for key in (*INTERVALS, "f1")
        }
        for name in classes
    }
    overall = {key: over([fold[key] for fold in folds]) for key in ("accuracy", "log_loss")}
    return overall | {"per_class": per_class}


def _curves(repeats: list[OutOfFold], rank: int) -> Figures:
    """Over `points`: false-positive rates for the ROC curve, and recalls for the other."""
    rankings = [scored.rankings[rank] for scored in repeats]
    curves = {
        "points": CURVE_POINTS,
        "roc": mean_defined(each.true_positive_rates(CURVE_POINTS) for each in rankings),
        "precision_recall": mean_defined(each.precisions(CURVE_POINTS) for each in rankings),
    }
    return {name: values.round(5) for name, values in curves.items()}


def strict(value: Any) -> Any:
    """Plain JSON values, with None for what is undefined."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
