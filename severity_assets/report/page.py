"""report.html, from the metrics alone. The templates escape all text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from severity_assets.models.catalog import STUDY_FORESTS
from severity_assets.report import charts, rows, svg, verdict, wording
from severity_assets.report.map_layout import lay_out
from severity_assets.report.sentences import (
    changes,
    data,
    factors,
    models,
    review,
    sites,
    subgroups,
    weights,
)
from severity_assets.report.standing import mark_code
from severity_assets.results.metrics import Metrics
from severity_assets.words import listed

FILTERS = (
    wording.count,
    wording.counted,
    wording.fixed,
    listed,
    wording.loss,
    wording.percent,
    wording.plain,
    wording.points,
    wording.price,
    wording.rate,
    wording.score,
    wording.share,
    wording.words,
    svg.draw_lines,
    svg.stroke,
    lay_out,
)
SENTENCES = {
    "changes": changes,
    "data": data,
    "factors": factors,
    "models": models,
    "review": review,
    "sites": sites,
    "subgroups": subgroups,
    "verdict": verdict,
    "weights": weights,
}


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("severity_assets.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: "" if value is None else value,
    )
    environment.filters |= {write.__name__: write for write in FILTERS}
    environment.filters["code"] = lambda text: Markup(mark_code(text))
    environment.globals |= {"say": SENTENCES, "charts": charts, "rows": rows}
    return environment


def render_page(metrics: Metrics) -> str:
    return (
        templates()
        .get_template("page.html")
        .render(
            metrics=metrics,
            data=metrics.data,
            unit=metrics.data.unit,
            worst=metrics.worst_class,
            worst_cases=data.worst_cases(metrics),
            is_judged=data.is_worst_judged(metrics),
            too_few=wording.TOO_FEW,
            featured=metrics.models[metrics.featured],
            ranked=dict(sorted(metrics.models.items(), key=lambda item: item[1].log_loss)),
            forests={
                name: metrics.models[name] for name in STUDY_FORESTS if name in metrics.models
            },
            sites=metrics.sites,
            pens=charts.pens(metrics),
            charted=charts.charted_classes(metrics),
        )
    )
