"""Which model to use, how it compares with the others, and how far to trust it."""

from severity_assets.models.catalog import BASELINE
from severity_assets.performance.figures import Difference
from severity_assets.report.sentences.data import (
    is_worst_judged,
    label_of,
    n_tested,
    n_worst_tested,
    worst_cases,
)
from severity_assets.report.wording import (
    TOO_FEW,
    agree,
    count,
    loss,
    percent,
    plain,
    price,
    quoted,
    rate,
    share,
)
from severity_assets.results.metrics import Metrics
from severity_assets.words import listed


def featured_label(metrics: Metrics) -> str:
    return quoted(metrics.models[metrics.featured].label)


def choice(metrics: Metrics) -> str:
    """The first sentence of the verdict."""
    if metrics.recommended:
        return f"Use {featured_label(metrics)}. {_what_it_finds(metrics)}"
    if len(metrics.data.classes) - len(metrics.too_few_to_judge) < 2:
        return "No model can be recommended: fewer than two classes have enough cases."
    if len(metrics.models) == 1:
        return "No model can be recommended: only the baseline was run."
    return (
        "No model can be recommended: none gives more accurate probabilities, beyond noise, than "
        "the baseline that ignores the predictors."
    )


def _what_it_finds(metrics: Metrics) -> str:
    figures = metrics.models[metrics.featured].per_class[metrics.worst_class]
    if not is_worst_judged(metrics) or figures.roc_auc_interval is None:
        return f"It helps overall, but whether it finds {worst_cases(metrics)} is unknown."
    if figures.roc_auc_interval[0] <= 0.5:
        return (
            f"It helps overall, but is not clearly better than chance at finding "
            f"{worst_cases(metrics)}."
        )
    review = metrics.review_of(metrics.featured)
    sentence = (
        f"Reviewing the {share(review.share)} of {metrics.data.unit} that it rates riskiest finds "
        f"{rate(review.worst, review.worst_interval)} of the {count(figures.support)} "
        f"{plain(metrics.worst_class)} ones"
    )
    if n_found := (review.worst or 0) * figures.support:
        n_reviews = review.share * n_tested(metrics) / n_found
        sentence += f", at {price(n_reviews)} reviews for each one found"
    return sentence + "."


def why_chosen(metrics: Metrics) -> str | None:
    if not metrics.recommended:
        return None
    if sum(model.beats_baseline for model in metrics.models.values()) > 1:
        reason = (
            "Of the models that beat the baseline beyond noise, it gives the most accurate "
            "probabilities"
        )
    elif metrics.models.keys() - {BASELINE, metrics.recommended}:
        reason = "It is the only model here that beats the baseline beyond noise"
    else:
        reason = "It is the only model that was run, and beats the baseline beyond noise"
    return (
        f"{reason}: its log loss is {loss(metrics.models[metrics.recommended].log_loss)}, against "
        f"{loss(metrics.models[BASELINE].log_loss)} for ignoring the predictors."
    )


def against_rivals(metrics: Metrics) -> str | None:
    """A difference is the rival's figure minus the recommended model's."""
    rivals = {
        quoted(model.label): model.against_recommended
        for name, model in metrics.models.items()
        if model.against_recommended and name != BASELINE
    }
    if not rivals:
        return None
    close = [
        label
        for label, each in rivals.items()
        if not (each.log_loss.beyond_noise and (each.log_loss.value or 0) > 0)
    ]
    sentence = (
        f"It has no clear lead over {listed(close)} in log loss"
        if close
        else "It leads all others in log loss, beyond noise"
    )
    if is_worst_judged(metrics):
        aucs = {name: each.per_class[metrics.worst_class].roc_auc for name, each in rivals.items()}
        level = [name for name, auc in aucs.items() if not auc.beyond_noise]
        ahead = [name for name, auc in aucs.items() if auc.beyond_noise and (auc.value or 0) > 0]
        standings = [f"within noise of {listed(level)}"] if level else []
        standings += [f"behind {listed(ahead)}"] if ahead else []
        if standings:
            sentence += f"; in AUC for {worst_cases(metrics)} it is {', and '.join(standings)}"
    return sentence + "."


def noise(difference: Difference) -> str:
    if difference.interval is None:
        return TOO_FEW
    return "beyond noise" if difference.beyond_noise else "within noise"


def how_many_beat_the_baseline(metrics: Metrics) -> str:
    n_others = len(metrics.models) - 1
    n_better = sum(model.beats_baseline for model in metrics.models.values())
    if n_better == 0:
        return "No model beats the baseline beyond noise."
    if n_others == 1:
        return "The one model that was run beats the baseline beyond noise."
    beat = agree(n_better, "beats", "beat")
    return f"{n_better} of the {n_others} other models {beat} the baseline beyond noise."


def auc_in_words(metrics: Metrics) -> str:
    figures = metrics.models[metrics.featured].per_class[metrics.worst_class]
    if not is_worst_judged(metrics):
        return f"With {count(figures.collisions)} tested, there are too few to judge."
    if figures.roc_auc_interval is None:
        return "No other case was tested, so there is no AUC."
    return f"{featured_label(metrics)} does so {percent(figures.roc_auc)} of the time."


def baseline_strays(metrics: Metrics) -> str | None:
    auc = metrics.models[BASELINE].per_class[metrics.worst_class].roc_auc
    if is_worst_judged(metrics) and auc is not None and abs(auc - 0.5) > 0.015:
        return "The baseline strays from 0.5 only because its folds, when pooled, differ a little."
    return None


def expected_total(metrics: Metrics) -> str:
    """Whether the probabilities of the worst class add up to its count."""
    if not is_worst_judged(metrics):
        return f"There are too few {worst_cases(metrics)} to judge their probabilities."
    expected = metrics.models[metrics.featured].per_class[metrics.worst_class].expected
    sentence = (
        f"{featured_label(metrics)} expects {count(expected)} {worst_cases(metrics)} among those "
        f"tested, and there were {count(n_worst_tested(metrics))}"
    )
    interval = metrics.subgroups and metrics.subgroups.overall.observed_to_expected_interval
    if not interval:
        return sentence + "."
    if interval[0] <= 1 <= interval[1]:
        return sentence + ": in total, its probabilities are right within noise."
    return sentence + f": it {'understates' if interval[0] > 1 else 'overstates'} the risk."


def leans_on(metrics: Metrics) -> str | None:
    importance = metrics.importance
    if importance is None or not importance.predictors:
        return None
    top, model = importance.predictors[0], quoted(metrics.models[importance.model].label)
    if importance.by_worst_class:
        least, task = top.worst_class_auc_fall_range[0], f"To rank {worst_cases(metrics)}"
    else:
        least, task = top.log_loss_rise_range[0], "Over all classes"
    sentence = f"{task}, {model} leans most on {label_of(metrics, top.predictor)}"
    if least is not None and least > 0:
        return sentence + "."
    return sentence + ", but even that does not help it in every fold."
