"""report.html, from metrics.json alone. The templates escape all text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from severity_assets.history.evaluations import read_headline
from severity_assets.models.catalog import BALANCED, BASELINE, STUDY_FORESTS, UNWEIGHTED
from severity_assets.performance.metrics import Figures
from severity_assets.report import charts, wording
from severity_assets.report.charts import COLOURS, DASHES, Line, chance_line
from severity_assets.report.markdown import describe_data
from severity_assets.report.verdict import review_row, worst_class

MAX_PREDICTORS_SHOWN = 25
MAX_CLASSES_CHARTED = 6
FILTERS = (
    "count",
    "fixed",
    "listed",
    "loss",
    "percent",
    "plain",
    "price",
    "rate",
    "score",
    "share",
    "shifted",
)


def render_page(metrics: Figures) -> str:
    environment = Environment(
        loader=PackageLoader("severity_assets.report"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {name: getattr(wording, name) for name in FILTERS}
    worst = worst_class(metrics)
    models = {
        name: model
        | {
            "name": name,
            "colour": COLOURS[index % len(COLOURS)],
            "dash": DASHES[STUDY_FORESTS.index(name)] if name in STUDY_FORESTS else "-",
            "worst": model["per_class"][worst],
            "reviewed": review_row(metrics, name),
        }
        for index, (name, model) in enumerate(metrics["models"].items())
    }
    # Without a recommendation the page still needs one model to show its workings on.
    focus = models[metrics["recommended"] or metrics["importance"]["model"]]
    forests = [models[name] for name in STUDY_FORESTS]
    current = {"evaluation": metrics["evaluation"], "rejected": False}
    trend = [*metrics["trend"], current | read_headline(metrics).model_dump()]
    charted = metrics["data"]["classes"][-MAX_CLASSES_CHARTED:]
    context = metrics | {
        "models": models,
        "worst": worst,
        "classes": metrics["data"]["classes"],
        "charted": charted,
        "unit": metrics["data"]["unit"],
        "about_data": describe_data(metrics),
        "n_tested": sum(each["support"] for each in focus["per_class"].values()),
        "focus": focus,
        "forests": forests,
        "baseline": models[BASELINE],
        "unweighted": models[UNWEIGHTED],
        "balanced": models[BALANCED],
        "trend": trend,
        "max_predictors": MAX_PREDICTORS_SHOWN,
        "roc_charts": {name: _roc_chart(forests, name) for name in charted},
        "precision_charts": {name: _precision_chart(forests, name) for name in charted},
        "gains_chart": _gains_chart([m for name, m in models.items() if name != BASELINE]),
        "reliability_charts": {
            name: _reliability_chart([*forests, focus], name) for name in charted
        },
        "trend_charts": _trend_charts(trend) if len(trend) > 1 else {},
    }
    return environment.get_template("page.html").render(context)


def _line(model: Figures, x: charts.Values, y: charts.Values) -> Line:
    return Line(x, y, model["colour"], model["dash"])


def _curves(models: list[Figures], name: str, kind: str) -> list[Line]:
    return [_line(m, m["curves"][name]["points"], m["curves"][name][kind]) for m in models]


def _roc_chart(models: list[Figures], name: str) -> str:
    lines = [chance_line(), *_curves(models, name, "roc")]
    return charts.curve_chart(lines, "False alarms among the rest", "Found (recall)")


def _precision_chart(models: list[Figures], name: str) -> str:
    lines = _curves(models, name, "precision_recall")
    return charts.curve_chart(lines, "Found (recall)", "Alarms that are right (precision)")


def _gains_chart(models: list[Figures]) -> str:
    lines = [chance_line()]
    for model in models:
        shares, found = model["gains"]["shares"], model["gains"]["found"]
        lines.append(_line(model, shares, [n / found[-1] if found[-1] else None for n in found]))
    return charts.curve_chart(lines, "Share reviewed, riskiest first", "Share found")


def _reliability_chart(models: list[Figures], name: str) -> str:
    """Bands with few rows are only in the table: in the chart, their noise would hide the rest."""
    lines = []
    for model in models:
        bands = [band for band in model["per_class"][name]["reliability"] if band["rows"] >= 30]
        lines.append(_line(model, [b["predicted"] for b in bands], [b["rate"] for b in bands]))
    return charts.reliability_chart(lines)


def _trend_charts(trend: list[Figures]) -> dict[str, str]:
    return {
        key: charts.trend_chart(
            [each[key] for each in trend],
            [each[f"{key}_interval"] for each in trend],
            is_share=key == "review_recall",
        )
        for key in ("worst_class_auc", "review_recall", "log_loss")
    }
