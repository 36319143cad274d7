"""Whether an evaluation is good enough, by itself and against an earlier one."""

from dataclasses import dataclass

import numpy as np

from severity_assets.history.evaluations import StoredEvaluation, list_evaluations
from severity_assets.report.wording import listed, plain, share
from severity_assets.settings import Gate

ROUNDING = 1e-6
# Each setting's figure, and +1 where more of it is better.
LIMITS = {
    "min_worst_class_auc": ("worst_class_auc", 1),
    "min_worst_class_average_precision": ("worst_class_average_precision", 1),
    "min_review_recall": ("review_recall", 1),
    "max_log_loss": ("log_loss", -1),
}
DROPS = {
    "max_worst_class_auc_drop": ("worst_class_auc", 1),
    "max_review_recall_drop": ("review_recall", 1),
    "max_log_loss_rise": ("log_loss", -1),
}


@dataclass(frozen=True)
class Judgement:
    misses: list[str]
    unmeasured: list[str]
    """The largest drops that had no earlier figure to be measured from."""


def apply_gate(evaluation: StoredEvaluation, gate: Gate) -> Judgement | None:
    """None without a gate."""
    limits = gate.model_dump(exclude_none=True, exclude={"pinned"})
    if not limits:
        return None
    headline, yardsticks = evaluation.record.headline, _yardsticks(evaluation, gate.pinned)
    if headline.model is None:
        return Judgement(["no model can be recommended"], [])
    judgement = Judgement([], [])
    for key, limit in limits.items():
        figure, sign = (LIMITS | DROPS)[key]
        label, setting = _label(evaluation, figure), f"gate.{key} = {limit}"
        value = _figure(evaluation, figure, headline.review_share)
        earlier = ((each, _figure(each, figure, headline.review_share)) for each in yardsticks)
        if value is None:
            judgement.misses.append(f"{label} cannot be judged for {setting}: too few cases")
            continue
        if key in LIMITS:
            short, found = sign * (limit - value), f"is {value:.4f}"
        elif known := next(((each, then) for each, then in earlier if then is not None), None):
            short = sign * (known[1] - value) - limit
            found = f"went from {known[1]:.4f} in {known[0].folder.name} to {value:.4f}"
        elif gate.pinned:
            judgement.misses.append(
                f"gate.pinned = {gate.pinned!r} is not the folder of an accepted evaluation of "
                f"this dataset and target that has a {label}"
            )
            continue
        else:
            judgement.unmeasured.append(f"gate.{key}")
            continue
        if short > ROUNDING:
            judgement.misses.append(f"{label} {found}, which misses {setting} by {short:.2g}")
    return judgement


def _yardsticks(evaluation: StoredEvaluation, pinned: str | None) -> list[StoredEvaluation]:
    """Best first: not rejected since, of the same scheme, once gated, and most recently run."""
    history = list_evaluations(evaluation.folder.parent, evaluation.record.series)
    accepted = [each for each in reversed(history) if each.record.accepted]
    if pinned:
        return [each for each in accepted if each.folder.name == pinned]
    scheme = evaluation.record.headline.scheme
    return sorted(
        (each for each in accepted if each.folder != evaluation.folder),
        key=lambda each: (
            each.record.rejected,
            each.record.headline.scheme != scheme,
            not each.record.passed,
        ),
    )


def _label(evaluation: StoredEvaluation, figure: str) -> str:
    worst, top = (
        plain(evaluation.record.series.classes[-1]),
        evaluation.record.headline.review_share,
    )
    return {
        "worst_class_auc": f"{worst} AUC",
        "worst_class_average_precision": f"{worst} average precision",
        "review_recall": f"share of {worst} cases in the top {share(top)}",
        "log_loss": "log loss",
    }[figure]


def _figure(evaluation: StoredEvaluation, figure: str, review_share: float) -> float | None:
    headline = evaluation.record.headline
    value: float | None = getattr(headline, figure)
    if figure != "log_loss" and headline.worst_class != evaluation.record.series.classes[-1]:
        return None
    if figure == "review_recall" and value is not None and headline.review_share != review_share:
        metrics = evaluation.read_metrics()
        gains = metrics["models"][metrics["recommended"]]["gains"]
        return float(np.interp(review_share, gains["shares"], gains["found"]) / gains["found"][-1])
    return value


def describe(judgement: Judgement) -> str:
    if judgement.misses:
        return f"Gate failed: {'; '.join(judgement.misses)}."
    if judgement.unmeasured:
        return f"Gate passed, with no earlier figure for {listed(judgement.unmeasured)}."
    return "Gate passed."
