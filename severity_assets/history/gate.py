"""The gate's limits, by themselves and as changes from a baseline evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from severity_assets.history.record import StoredEvaluation
from severity_assets.report.wording import plain, share
from severity_assets.results.lineage import HeadlineFigure
from severity_assets.settings import Gate

ROUNDING = 1e-6
# Each setting's figure, with 1 where a higher value is better and -1 where a lower one is.
LIMITS: dict[str, tuple[HeadlineFigure, int]] = {
    "min_worst_class_auc": ("worst_class_auc", 1),
    "min_worst_class_average_precision": ("worst_class_average_precision", 1),
    "min_review_recall": ("review_recall", 1),
    "max_log_loss": ("log_loss", -1),
}
DROPS: dict[str, tuple[HeadlineFigure, int]] = {
    "max_worst_class_auc_drop": ("worst_class_auc", 1),
    "max_review_recall_drop": ("review_recall", 1),
    "max_log_loss_rise": ("log_loss", -1),
}


@dataclass(frozen=True)
class GateResult:
    misses: list[str]
    unmeasured: list[str]
    """The settings among `DROPS` that had no earlier figure to be measured from."""


def list_limits(gate: Gate) -> dict[str, float]:
    """Empty when no gate is set."""
    return gate.model_dump(exclude_none=True, exclude={"pinned"})


def apply_gate(
    evaluation: StoredEvaluation, model: str | None, gate: Gate, history: Sequence[StoredEvaluation]
) -> GateResult:
    """Judges one of the evaluation's models. `history` is its lineage, in the order last run."""
    if model is None:
        return GateResult(["no model can be recommended"], [])
    review_share = evaluation.record.headline.review_share
    baselines = _rank_baselines(evaluation, model, gate.pinned, history)

    def earlier_figures(figure: HeadlineFigure) -> Iterator[tuple[str, float]]:
        for each in baselines:
            if accepted_model := each.record.accepted_model:
                value = _read_figure(each, accepted_model, figure, review_share)
                if value is not None:
                    yield each.name, value

    result = GateResult([], [])
    for key, limit in list_limits(gate).items():
        figure, sign = (LIMITS | DROPS)[key]
        label, setting = _label(evaluation, figure), f"gate.{key} = {limit}"
        value = _read_figure(evaluation, model, figure, review_share)
        if value is None:
            result.misses.append(f"{label} cannot be judged for {setting}: too few cases")
            continue
        if key in LIMITS:
            short, found = sign * (limit - value), f"is {value:.4f}"
        elif earlier := next(earlier_figures(figure), None):
            baseline, before = earlier
            short = sign * (before - value) - limit
            found = f"went from {before:.4f} in {baseline} to {value:.4f}"
        elif gate.pinned:
            result.misses.append(
                f"gate.pinned = {gate.pinned!r} is not the folder of an accepted evaluation of "
                f"this dataset and target that has a {label}"
            )
            continue
        else:
            result.unmeasured.append(f"gate.{key}")
            continue
        if short > ROUNDING:
            result.misses.append(f"{label} {found}, which misses {setting} by {short:.2g}")
    return result


def _rank_baselines(
    evaluation: StoredEvaluation,
    model: str,
    pinned: str | None,
    history: Sequence[StoredEvaluation],
) -> list[StoredEvaluation]:
    """Best first: not rejected since, of the same scheme, once gated, and most recently run.

    An evaluation is its own baseline only for a model other than the one it was accepted with.
    """
    accepted = [each for each in reversed(history) if each.record.accepted_model]
    if pinned:
        return [each for each in accepted if each.name == pinned]
    scheme = evaluation.record.headline.scheme
    return sorted(
        (
            each
            for each in accepted
            if (each.name, each.record.accepted_model) != (evaluation.name, model)
        ),
        key=lambda each: (
            each.record.rejected,
            each.record.headline.scheme != scheme,
            not each.record.passed,
        ),
    )


def _label(evaluation: StoredEvaluation, figure: HeadlineFigure) -> str:
    worst = plain(evaluation.record.lineage.classes[-1])
    top = share(evaluation.record.headline.review_share)
    return {
        "worst_class_auc": f"{worst} AUC",
        "worst_class_average_precision": f"{worst} average precision",
        "review_recall": f"share of {worst} cases in the top {top}",
        "log_loss": "log loss",
    }[figure]


def _read_figure(
    evaluation: StoredEvaluation, model: str, figure: HeadlineFigure, review_share: float
) -> float | None:
    """None where the worst class had no rows, or too few to judge."""
    metrics = evaluation.read_metrics()
    headline = metrics.headline(model)
    value = headline.value(figure)
    if figure != "log_loss" and headline.worst_class != evaluation.record.lineage.classes[-1]:
        return None
    if figure == "review_recall" and value is not None and headline.review_share != review_share:
        gains = metrics.models[model].gains
        return float(np.interp(review_share, gains.shares, gains.found) / gains.found[-1])
    return value
