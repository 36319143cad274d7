"""Synthetic collisions with known truth, for measuring how often intervals cover it."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit

from severity_assets.features.bundles import Bundles
from severity_assets.features.split import Folds
from severity_assets.performance import intervals
from severity_assets.performance.comparison import compare
from severity_assets.performance.decisions import Outcomes, measure_review
from severity_assets.performance.estimates import estimate_class, estimate_log_loss
from severity_assets.performance.out_of_fold import OutOfFold

REVIEW_SHARE = 0.05


def draw(rng, n_rows, rarity, group_size=1, n_repeats=1):
    """Two models of one risk. Rows of a group share most of their risk and of their luck."""
    group = np.arange(n_rows) // group_size
    shared = lambda: rng.normal(size=group[-1] + 1)[group]  # noqa: E731
    risk = 0.95 * shared() + 0.31 * rng.normal(size=n_rows)
    luck = np.where(rng.random(n_rows) < 0.8, rng.random(group[-1] + 1)[group], rng.random(n_rows))
    severity = (luck < expit(1.5 * risk - rarity)).astype(np.int64)
    tested_in = pd.DataFrame(dict.fromkeys(range(n_repeats), group % 5))
    bundles = Bundles(
        pd.DataFrame(),
        {},
        ["slight", "fatal"],
        group,
        severity,
        np.ones(n_rows, dtype=np.int64),
        group if group_size > 1 else None,
        Folds(tested_in, "kfold"),
    )

    def model(noise):
        seen = risk + noise * shared()
        ps = [expit(1.5 * (seen + 0.1 * rng.normal(size=n_rows)) - 2) for _ in range(n_repeats)]
        return [OutOfFold(severity, np.column_stack([1 - p, p]), np.ones(n_rows)) for p in ps]

    return bundles, model(0.3), model(0.8)


def figures(bundles, good, poor):
    """By figure, its value and interval."""
    fatal = estimate_class(good, 1)
    estimates = {
        "precision": (fatal.precision, intervals.share_interval),
        "recall": (fatal.recall, intervals.share_interval),
        "roc_auc": (fatal.roc_auc, intervals.auc_interval),
        "average_precision": (fatal.average_precision, intervals.average_precision_interval),
        "log_loss": (estimate_log_loss(good), intervals.log_loss_interval),
    }
    found = {key: (each.value, bound(each, bundles)) for key, (each, bound) in estimates.items()}
    review = measure_review(good, bundles, Outcomes(bundles.severity == 1), REVIEW_SHARE)[1]
    found["review_recall"] = review.worst, review.worst_interval
    paired = dict(compare(poor, good, bundles, REVIEW_SHARE))
    paired |= dict(paired.pop("per_class")["fatal"])
    return found | {f"paired_{key}": (each.value, each.interval) for key, each in paired.items()}


def coverage(n_trials, n_rows, rarity, group_size=1, n_repeats=1):
    rng = np.random.default_rng(0)
    truth = figures(*draw(rng, 1_500_000, rarity, group_size))
    covered = defaultdict(list)
    for _ in range(n_trials):
        for key, (_, interval) in figures(
            *draw(rng, n_rows, rarity, group_size, n_repeats)
        ).items():
            if interval:
                covered[key].append(interval[0] <= truth[key][0] <= interval[1])
    return {key: float(np.mean(hits)) for key, hits in covered.items()}
