"""Synthetic collisions with known truth, for measuring how often intervals cover it."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit

from severity_assets.features.bundles import Bundles
from severity_assets.features.split import Folds
from severity_assets.performance.comparison import compare
from severity_assets.performance.decisions import measure_review
from severity_assets.performance.intervals import log_loss_interval
from severity_assets.performance.metrics import INTERVALS, estimate_classes, estimate_log_loss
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
    worst = {"worst": bundles.severity == 1}
    found = {
        key: (estimate.value, INTERVALS[key](estimate, bundles))
        for key, estimate in estimate_classes(good, bundles.classes)["fatal"].items()
    }
    log_loss = estimate_log_loss(good)
    found["log_loss"] = log_loss.value, log_loss_interval(log_loss, bundles)
    review = measure_review(good, bundles, worst, REVIEW_SHARE)[1]
    found["review_recall"] = review["worst"], review["worst_interval"]
    paired = compare(poor, good, bundles, worst, REVIEW_SHARE)
    paired = paired["per_class"]["fatal"] | {k: paired[k] for k in ("log_loss", "review_recall")}
    return found | {f"paired_{k}": (each["value"], each["interval"]) for k, each in paired.items()}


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
