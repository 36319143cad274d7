"""The answer in a few plain sentences."""

from severity_assets.report.sentences import data, factors, models, sites, subgroups, weights
from severity_assets.results.metrics import Metrics


def with_verdict(metrics: Metrics) -> Metrics:
    notice = data.SYNTHETIC_NOTICE if metrics.data.synthetic else None
    return metrics.model_copy(update={"verdict": write_verdict(metrics), "notice": notice})


def write_verdict(metrics: Metrics) -> list[str]:
    answers = [which_factors(metrics), sites.site_answer(metrics.sites)]
    return [
        models.choice(metrics),
        *data.scope(metrics),
        *about_the_models(metrics),
        *filter(None, answers),
    ]


def about_the_models(metrics: Metrics) -> list[str]:
    """Short paragraphs that support and qualify the choice of a model."""
    on_weights = (weights.answer(metrics), weights.alarms(metrics))
    paragraphs = [
        (data.why_fewer_tested(metrics),),
        (data.too_few(metrics),),
        (models.why_chosen(metrics), models.against_rivals(metrics)),
        (subgroups.without_details(metrics),),
        (subgroups.much_worse(metrics),),
        on_weights if data.is_worst_judged(metrics) else (),
    ]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def which_factors(metrics: Metrics) -> str | None:
    outcome = factors.leading_outcome(metrics)
    return factors.answer(outcome, metrics.data.unit) if outcome else None
