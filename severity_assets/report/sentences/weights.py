"""Whether class weights help: the balanced forest against the one without weights."""

from dataclasses import dataclass

from severity_assets.models.catalog import BALANCED, BASELINE, UNWEIGHTED
from severity_assets.performance.figures import Difference, ModelFigures
from severity_assets.report.sentences.data import (
    is_worst_judged,
    n_tested,
    n_worst_tested,
    worst_cases,
)
from severity_assets.report.wording import count, counted, fixed, loss, plain, share
from severity_assets.results.metrics import Metrics


@dataclass(frozen=True)
class Effect:
    """What balanced weights do to one figure."""

    figure: str
    without: str
    with_weights: str
    difference: Difference
    """In the units of the two figures."""
    lower_is_better: bool = False
    is_count: bool = False

    @property
    def rises(self) -> bool:
        return (self.difference.value or 0) > 0

    @property
    def helps(self) -> bool:
        return self.difference.beyond_noise and self.rises != self.lower_is_better

    @property
    def harms(self) -> bool:
        return self.difference.beyond_noise and not self.helps

    def __str__(self) -> str:
        verb = "raise" if self.rises else "cut"
        return f"{verb} {self.figure} from {self.without} to {self.with_weights}"


def effects(metrics: Metrics) -> list[Effect]:
    """Every paired figure that can be judged, starting with those that matter most to a review.

    Precision and recall are not among them: weights trade one for the other by design.
    """
    paired = metrics.balanced_against_unweighted
    if paired is None:
        return []
    forests = metrics.models[UNWEIGHTED], metrics.models[BALANCED]
    found = [_effect_on_review(metrics, paired.review_recall)] if is_worst_judged(metrics) else []
    for name in reversed(metrics.data.classes):
        if name not in metrics.too_few_to_judge:
            old, new = (forest.per_class[name] for forest in forests)
            change = paired.per_class[name]
            found += [
                Effect(
                    f"the AUC for {plain(name)}",
                    fixed(old.roc_auc),
                    fixed(new.roc_auc),
                    change.roc_auc,
                ),
                Effect(
                    f"the average precision for {plain(name)}",
                    loss(old.average_precision),
                    loss(new.average_precision),
                    change.average_precision,
                ),
            ]
    without, with_weights = (loss(forest.log_loss) for forest in forests)
    found.append(Effect("log loss", without, with_weights, paired.log_loss, lower_is_better=True))
    return [effect for effect in found if effect.difference.interval]


def _effect_on_review(metrics: Metrics, shares: Difference) -> Effect:
    n_worst = n_worst_tested(metrics)
    without, with_weights = (
        count((metrics.review_of(name).worst or 0) * n_worst) for name in (UNWEIGHTED, BALANCED)
    )
    in_cases = Difference(
        value=(shares.value or 0) * n_worst,
        interval=shares.interval and (shares.interval[0] * n_worst, shares.interval[1] * n_worst),
        beyond_noise=shares.beyond_noise,
    )
    figure = f"the {worst_cases(metrics)} found in the top {share(metrics.review_share)}"
    return Effect(figure, without, with_weights, in_cases, is_count=True)


def answer(metrics: Metrics) -> str | None:
    """None where either forest was left out."""
    if metrics.balanced_against_unweighted is None:
        return None
    judged = effects(metrics)
    if not (is_worst_judged(metrics) and judged):
        return f"There are too few {worst_cases(metrics)} to judge whether weights help find them."
    gains = [effect for effect in judged if effect.helps]
    losses = [effect for effect in judged if effect.harms]
    if gains and losses:
        return (
            f"Balanced class weights help the forest on {len(gains)} of {len(judged)} figures and "
            f"harm it on {len(losses)}, beyond noise: they {gains[0]}, but {losses[0]}."
        )
    if clear := gains or losses:
        outcome, change = ("help", "improve") if gains else ("do not help", "worsen")
        return (
            f"Balanced class weights {outcome} the forest: they {clear[0]}. They {change} "
            f"{len(clear)} of {len(judged)} figures beyond noise, and "
            f"{'worsen' if gains else 'improve'} none."
        )
    first = judged[0]
    return (
        f"Balanced class weights make no clear difference to the forest on any of {len(judged)} "
        f"figures, such as {first.figure}: {first.without} without them, and "
        f"{first.with_weights} with."
    )


def _n_alarms(model: ModelFigures) -> float:
    return sum(row[-1] for row in model.confusion)


def alarms(metrics: Metrics) -> str | None:
    if metrics.balanced_against_unweighted is None or not is_worst_judged(metrics):
        return None
    unweighted, balanced = metrics.models[UNWEIGHTED], metrics.models[BALANCED]
    n_alarms, n_found = _n_alarms(balanced), balanced.confusion[-1][-1]
    sentence = (
        f"With weights it raises {counted(n_alarms, 'alarms')} and finds "
        f"{counted(n_found, worst_cases(metrics))}; without, it raises "
        f"{count(_n_alarms(unweighted))} and finds {count(unweighted.confusion[-1][-1])}."
    )
    found = balanced.recommended_finds_with_equal_alarms
    if n_alarms and found is not None:
        sentence += (
            f" With {counted(n_alarms, 'alarms')}, the recommended model finds {count(found)}."
        )
    return sentence


def accuracy_beside_found(metrics: Metrics) -> str | None:
    if metrics.balanced_against_unweighted is None or not is_worst_judged(metrics):
        return None
    baseline, unweighted, balanced = (metrics.models[n] for n in (BASELINE, UNWEIGHTED, BALANCED))
    n_worst = n_worst_tested(metrics)
    opening = "Accuracy misleads about a rare class. " if n_worst < n_tested(metrics) / 5 else ""
    return (
        f"{opening}Always naming the commonest class is right {baseline.accuracy:.1%} of the "
        f"time, and finds {count(baseline.confusion[-1][-1])} of the {count(n_worst)} "
        f"{worst_cases(metrics)}. The forest is right {unweighted.accuracy:.1%} of the time "
        f"without weights, and {balanced.accuracy:.1%} with them, when its probabilities add up "
        f"to {counted(balanced.per_class[metrics.worst_class].expected, worst_cases(metrics))}."
    )
