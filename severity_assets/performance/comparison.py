"""Models against one another on the same rows, and the choice of one."""

from severity_assets.features.bundles import Bundles
from severity_assets.models.catalog import BASELINE
from severity_assets.performance.decisions import OutcomeMasks, share_found
from severity_assets.performance.intervals import MIN_COLLISIONS_TO_JUDGE, difference
from severity_assets.performance.metrics import (
    Figures,
    estimate_classes,
    estimate_log_loss,
    mean_defined,
)
from severity_assets.performance.out_of_fold import OutOfFold


def compare(
    repeats: list[OutOfFold],
    other: list[OutOfFold],
    bundles: Bundles,
    outcomes: OutcomeMasks,
    share: float,
) -> Figures:
    """The first model's figures minus the other's, with paired intervals."""
    own, others = (estimate_classes(each, bundles.classes) for each in (repeats, other))
    found, other_found = (share_found(each, share, outcomes["worst"]) for each in (repeats, other))
    return {
        "log_loss": compare_log_loss(repeats, other, bundles),
        "review_recall": difference(found, other_found, bundles),
        "per_class": {
            name: {
                key: difference(each, others[name][key], bundles) for key, each in figures.items()
            }
            for name, figures in own.items()
        },
    }


def compare_log_loss(repeats: list[OutOfFold], other: list[OutOfFold], bundles: Bundles) -> Figures:
    return difference(estimate_log_loss(repeats), estimate_log_loss(other), bundles)


def beats_baseline(figures: Figures, too_few: list[str]) -> bool:
    """Signal is judged against an AUC of 0.5, since pooling folds drags the baseline's below it."""
    gain = figures["log_loss_against_baseline"]
    has_signal = any(
        name not in too_few and (each["roc_auc_interval"] or [0])[0] > 0.5
        for name, each in figures["per_class"].items()
    )
    return bool(gain["beyond_noise"] and gain["value"] < 0 and has_signal)


def find_too_few(models: dict[str, Figures], n_folds: int) -> list[str]:
    """The classes with too few tested collisions to judge."""
    least = max(MIN_COLLISIONS_TO_JUDGE, n_folds)
    return [
        name for name, each in models[BASELINE]["per_class"].items() if each["collisions"] < least
    ]


def recommend(models: dict[str, Figures], too_few: list[str]) -> str | None:
    if len(models[BASELINE]["per_class"]) - len(too_few) < 2:
        return None
    candidates = [name for name, figures in models.items() if figures["beats_baseline"]]
    return min(candidates, key=lambda name: models[name]["log_loss"], default=None)


def found_with_equal_alarms(repeats: list[OutOfFold], other: list[OutOfFold]) -> float:
    """Worst-class rows that the first model finds with as many alarms as the other raises."""
    return float(
        mean_defined(
            own.rankings[-1].n_found(theirs.confusion(theirs.predicted)[:, -1].sum())
            for own, theirs in zip(repeats, other, strict=True)
        )
    )
