"""Models against one another on the same rows, and the choice of one."""

from collections.abc import Mapping

from severity_assets.features.bundles import Bundles
from severity_assets.performance.decisions import share_found
from severity_assets.performance.estimates import estimate_class, estimate_log_loss, mean_defined
from severity_assets.performance.figures import (
    ClassDifferences,
    Comparison,
    Difference,
    Performance,
)
from severity_assets.performance.intervals import MIN_COLLISIONS_TO_JUDGE, difference
from severity_assets.performance.out_of_fold import OutOfFold


def compare(
    repeats: list[OutOfFold], other: list[OutOfFold], bundles: Bundles, review_share: float
) -> Comparison:
    """The first model's figures minus the other's, with paired intervals."""
    is_worst = repeats[0].worst.is_positive
    return Comparison(
        log_loss=compare_log_loss(repeats, other, bundles),
        review_recall=difference(
            share_found(repeats, review_share, is_worst),
            share_found(other, review_share, is_worst),
            bundles,
        ),
        per_class={
            name: _compare_class(repeats, other, rank, bundles)
            for rank, name in enumerate(bundles.classes)
        },
    )


def _compare_class(
    repeats: list[OutOfFold], other: list[OutOfFold], rank: int, bundles: Bundles
) -> ClassDifferences:
    own, others = estimate_class(repeats, rank), estimate_class(other, rank)
    return ClassDifferences(
        precision=difference(own.precision, others.precision, bundles),
        recall=difference(own.recall, others.recall, bundles),
        roc_auc=difference(own.roc_auc, others.roc_auc, bundles),
        average_precision=difference(own.average_precision, others.average_precision, bundles),
    )


def compare_log_loss(
    repeats: list[OutOfFold], other: list[OutOfFold], bundles: Bundles
) -> Difference:
    return difference(estimate_log_loss(repeats), estimate_log_loss(other), bundles)


def beats_baseline(model: Performance, against_baseline: Difference, too_few: list[str]) -> bool:
    """Signal is judged against an AUC of 0.5, since pooling folds drags the baseline's below it."""
    has_signal = any(
        name not in too_few and each.roc_auc_interval and each.roc_auc_interval[0] > 0.5
        for name, each in model.per_class.items()
    )
    has_lower_loss = against_baseline.beyond_noise and (against_baseline.value or 0) < 0
    return has_lower_loss and has_signal


def find_too_few(model: Performance, n_folds: int) -> list[str]:
    """The classes with too few tested collisions to judge, which are the same for every model."""
    least = max(MIN_COLLISIONS_TO_JUDGE, n_folds)
    return [name for name, each in model.per_class.items() if each.collisions < least]


def recommend(candidates: Mapping[str, Performance], n_classes_judged: int) -> str | None:
    """Of the models that beat the baseline, the one with the lowest log loss."""
    if n_classes_judged < 2:
        return None
    return min(candidates, key=lambda name: candidates[name].log_loss, default=None)


def found_with_equal_alarms(repeats: list[OutOfFold], other: list[OutOfFold]) -> float:
    """Worst-class rows that the first model finds with as many alarms as the other raises."""
    return float(
        mean_defined(
            own.worst.n_found(theirs.confusion(theirs.predicted)[:, -1].sum())
            for own, theirs in zip(repeats, other, strict=True)
        )
    )
