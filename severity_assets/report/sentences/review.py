"""Which collisions to review, and what acting on the probabilities would find."""

from severity_assets.report.sentences.data import is_worst_judged, worst_cases
from severity_assets.report.sentences.models import featured_label
from severity_assets.report.wording import agree, count, fixed, percent, plain, quoted, share
from severity_assets.results.metrics import Metrics


def caution(metrics: Metrics) -> str | None:
    if not metrics.recommended:
        return (
            f"No model is recommended, so {featured_label(metrics)} is shown only as an example: "
            "its order may be no better than chance."
        )
    if not is_worst_judged(metrics):
        return f"There are too few {worst_cases(metrics)} to judge how well this order finds them."
    return None


def near_misses(metrics: Metrics, n_shown: int) -> str | None:
    """Of the first `n_shown` rows of the list."""
    rows = metrics.review_list[:n_shown]
    if not rows:
        return None
    n_mild = sum(row.near_miss for row in rows)
    riskiest = f"that {featured_label(metrics)} rates riskiest"
    if len(rows) == 1:
        return f"The one {riskiest} is {'a' if n_mild else 'no'} near miss."
    top = f"Of the {len(rows)} {riskiest}"
    if n_mild == 0:
        return f"{top}, none is a near miss."
    ended = "ended"
    if metrics.data.n_groups < metrics.data.rows_used:
        ended = "came from a collision that ended"
    mildly = f"in nothing worse than {quoted(plain(metrics.data.worst_mild_class or ''))}"
    which = agree(n_mild, "it is a near miss", "they are the near misses")
    return f"{top}, {'all' if n_mild == len(rows) else n_mild} {ended} {mildly}: {which}."


def gains(metrics: Metrics) -> str:
    top, found = share(metrics.review_share), percent(metrics.review_of(metrics.featured).worst)
    return (
        f"With {featured_label(metrics)}, the top {top} of the list holds {found} of them. "
        f"Picking at random would find {top}."
    )


def costs(metrics: Metrics) -> list[str]:
    rules = metrics.models[metrics.featured].decisions
    sentences = [
        "The costs are balanced: a miss costs more, the rarer its class."
        if metrics.settings.decision.costs == "balanced"
        else "The costs are those in your settings.",
        f"For {featured_label(metrics)} the mean cost goes from {fixed(rules.plain.cost, 2)} to "
        f"{fixed(rules.least_cost.cost, 2)}.",
    ]
    if is_worst_judged(metrics):
        sentences.append(
            f"It then finds {count(rules.least_cost.confusion[-1][-1])} of the "
            f"{worst_cases(metrics)}, against {count(rules.plain.confusion[-1][-1])} by the "
            "likeliest class."
        )
    return sentences
