"""One model's figures, overall and by fold."""

from typing import Any

import numpy as np

from severity_assets.features.bundles import Bundles
from severity_assets.features.split import Split
from severity_assets.performance import intervals
from severity_assets.performance.estimates import (
    ClassRates,
    class_rates,
    estimate_class,
    estimate_log_loss,
    mean_counts,
    mean_defined,
)
from severity_assets.performance.figures import (
    Averages,
    ClassFigures,
    ClassScores,
    ClassSpread,
    Curves,
    FoldFigures,
    FoldSpread,
    Performance,
    Scores,
    Spread,
)
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.performance.rates import measure_reliability
from severity_assets.performance.result import Figure

CURVE_POINTS = np.linspace(0, 1, 61) ** 2
"""Dense near zero, where a rare class's curves bend."""


def measure_model(repeats: list[OutOfFold], bundles: Bundles) -> Performance:
    scores, by_class = _score(repeats)
    folds = [_measure_fold(repeats, split, bundles.classes) for split in bundles.folds.splits()]
    return Performance(
        **dict(scores),
        log_loss_interval=intervals.log_loss_interval(estimate_log_loss(repeats), bundles),
        per_class={
            name: _measure_class(repeats, rank, by_class[rank], bundles)
            for rank, name in enumerate(bundles.classes)
        },
        folds=folds,
        spread=FoldSpread(
            accuracy=_spread([fold.accuracy for fold in folds]),
            log_loss=_spread([fold.log_loss for fold in folds]),
            per_class={
                name: _class_spread([fold.per_class[name] for fold in folds])
                for name in bundles.classes
            },
        ),
        curves={name: _curves(repeats, rank) for rank, name in enumerate(bundles.classes)},
    )


def _measure_fold(repeats: list[OutOfFold], split: Split, classes: list[str]) -> FoldFigures:
    scores, by_class = _score([repeats[split.repeat].only(split.test)])
    per_class = dict(zip(classes, by_class, strict=True))
    return FoldFigures(**dict(scores), repeat=split.repeat, fold=split.fold, per_class=per_class)


def _score(repeats: list[OutOfFold]) -> tuple[Scores, list[ClassScores]]:
    """The figures without their intervals, overall and by class."""
    confusions = [each.confusion(each.predicted) for each in repeats]
    confusion, rates = mean_counts(confusions), class_rates(confusions)
    support = confusion.sum(axis=1)
    scores = Scores(
        accuracy=float(np.mean([np.trace(each) / each.sum() for each in confusions])),
        majority_accuracy=support.max() / support.sum(),
        log_loss=estimate_log_loss(repeats).value,
        confusion=confusion.tolist(),
        macro=_average_classes(rates, 1),
        weighted=_average_classes(rates, support),
    )
    by_class = [
        ClassScores(
            precision=rates.precision[rank],
            recall=rates.recall[rank],
            f1=rates.f1[rank],
            roc_auc=mean_defined(each.rankings[rank].area_under_roc for each in repeats),
            average_precision=mean_defined(
                each.rankings[rank].area_under_precision for each in repeats
            ),
            support=n_rows,
        )
        for rank, n_rows in enumerate(support.tolist())
    ]
    return scores, by_class


def _average_classes(rates: ClassRates, weights: Any) -> Averages:
    return Averages(
        precision=mean_defined(rates.precision, weights),
        recall=mean_defined(rates.recall, weights),
        f1=mean_defined(rates.f1, weights),
    )


def _measure_class(
    repeats: list[OutOfFold], rank: int, scores: ClassScores, bundles: Bundles
) -> ClassFigures:
    estimates, actual = estimate_class(repeats, rank), bundles.severity == rank
    return ClassFigures(
        **dict(scores),
        precision_interval=intervals.share_interval(estimates.precision, bundles),
        recall_interval=intervals.share_interval(estimates.recall, bundles),
        roc_auc_interval=intervals.auc_interval(estimates.roc_auc, bundles),
        average_precision_interval=intervals.average_precision_interval(
            estimates.average_precision, bundles
        ),
        collisions=intervals.n_collisions(estimates.recall, bundles),
        brier=mean_defined(
            each.mean((each.probabilities[:, rank] - actual) ** 2).value for each in repeats
        ),
        expected=mean_defined(each.expected(rank) for each in repeats),
        # Only the first repeat, so that no row counts twice.
        reliability=measure_reliability(repeats[0], rank, bundles),
    )


def _spread(values: list[Figure]) -> Spread:
    defined = [value for value in values if value is not None]
    return Spread(
        min=min(defined, default=None),
        max=max(defined, default=None),
        sd=float(np.std(defined, ddof=1)) if len(defined) > 1 else None,
    )


def _class_spread(folds: list[ClassScores]) -> ClassSpread:
    return ClassSpread(
        precision=_spread([fold.precision for fold in folds]),
        recall=_spread([fold.recall for fold in folds]),
        roc_auc=_spread([fold.roc_auc for fold in folds]),
        average_precision=_spread([fold.average_precision for fold in folds]),
        f1=_spread([fold.f1 for fold in folds]),
    )


def _curves(repeats: list[OutOfFold], rank: int) -> Curves:
    rankings = [each.rankings[rank] for each in repeats]
    roc = mean_defined(each.true_positive_rates(CURVE_POINTS) for each in rankings)
    precisions = mean_defined(each.precisions(CURVE_POINTS) for each in rankings)
    return Curves(
        points=CURVE_POINTS.round(5).tolist(),
        roc=roc.round(5).tolist(),
        precision_recall=precisions.round(5).tolist(),
    )
