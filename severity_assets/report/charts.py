"""What each chart shows, taken from the metrics."""

import math
from collections.abc import Sequence
from dataclasses import replace

from severity_assets.findings.odds_table import OutcomeFactors
from severity_assets.models.catalog import BASELINE, STUDY_FORESTS
from severity_assets.performance.figures import GroupFigures, Performance
from severity_assets.report import plots
from severity_assets.report.plots import COLOURS, GREY, Axis, Dot, DotPlot, Line, LinePlot, Pen
from severity_assets.report.sentences import changes, factors, review
from severity_assets.report.sentences.data import n_tested, worst_cases
from severity_assets.report.sentences.models import featured_label
from severity_assets.report.wording import (
    TOO_FEW,
    count,
    fixed,
    loss,
    plain,
    quoted,
    score,
    share,
    words,
)
from severity_assets.results.lineage import HeadlineFigure
from severity_assets.results.metrics import Metrics

MAX_CLASSES_CHARTED = 6
MIN_ROWS_IN_BAND = 30
DEFAULT_MODELS = (*STUDY_FORESTS, BASELINE, "ordinal_logistic", "ordinal_boosting")
FOREST_DASHES = dict(
    zip(STUDY_FORESTS, (plots.SOLID, plots.DASHED, plots.DASH_DOTTED), strict=True)
)
CHANCE = Line(Pen("Chance", GREY, plots.DOTTED), (0, 1), (0, 1))


def pens(metrics: Metrics) -> dict[str, Pen]:
    """By model. A default model keeps its colour, and the featured one's line is the thickest."""
    in_order = list(dict.fromkeys([*DEFAULT_MODELS, *metrics.models]))
    return {
        name: Pen(
            model.label,
            COLOURS[in_order.index(name) % len(COLOURS)],
            FOREST_DASHES.get(name, plots.SOLID),
            2.6 if name == metrics.featured else 1.6,
        )
        for name, model in metrics.models.items()
    }


def charted_classes(metrics: Metrics) -> list[str]:
    """A class has no AUC, and so no curves, if no other class was tested."""
    judged = [
        name
        for name, figures in metrics.models[metrics.featured].per_class.items()
        if name not in metrics.too_few_to_judge and figures.roc_auc_interval
    ]
    return judged[-MAX_CLASSES_CHARTED:]


def _studied(metrics: Metrics) -> dict[str, Pen]:
    """The forests that were run, and the featured model on top of them."""
    by_model = pens(metrics)
    return {name: by_model[name] for name in (*STUDY_FORESTS, metrics.featured) if name in by_model}


def _share_axis(label: str, high: float = 1) -> Axis:
    return plots.round_axis(label, 0, high, share)


def roc(metrics: Metrics, name: str) -> LinePlot:
    lines = [CHANCE]
    for model, pen in _studied(metrics).items():
        curves = metrics.models[model].curves[name]
        lines.append(Line(pen, curves.points, curves.roc))
    auc = metrics.models[metrics.featured].per_class[name].roc_auc
    return LinePlot(
        f"ROC curves: {plain(name)} against the rest",
        _share_axis("False alarms among the rest"),
        _share_axis("Found (recall)"),
        lines,
        f"The area under the curve (AUC) is {fixed(auc, 2)} for {featured_label(metrics)}.",
    )


def roc_of_each_class(figures: Performance) -> LinePlot:
    lines = [CHANCE]
    for index, (name, curves) in enumerate(figures.curves.items()):
        each = figures.per_class[name]
        if each.roc_auc_interval:
            label = f"{plain(name)}: AUC {fixed(each.roc_auc, 2)}"
            lines.append(
                Line(Pen(label, COLOURS[(index + 4) % len(COLOURS)]), curves.points, curves.roc)
            )
    axes = _share_axis("False alarms among the rest"), _share_axis("Found (recall)")
    return LinePlot("ROC curves: each class against the rest", *axes, lines)


def precision_recall(metrics: Metrics, name: str) -> LinePlot:
    lines = []
    for model, pen in _studied(metrics).items():
        curves = metrics.models[model].curves[name]
        lines.append(Line(pen, curves.points, curves.precision_recall))
    highest = max((y for line in lines for _, y in line.points()), default=1)
    figures = metrics.models[metrics.featured].per_class[name]
    return LinePlot(
        f"Precision and recall: {plain(name)}",
        _share_axis("Found (recall)"),
        _share_axis("Alarms right (precision)", highest),
        lines,
        f"Average precision is {loss(figures.average_precision)} for {featured_label(metrics)}; "
        f"guessing scores {loss(figures.support / n_tested(metrics))}.",
    )


def reliability(metrics: Metrics, name: str) -> LinePlot:
    """On square-root axes, which give a rare class's small probabilities room.

    Bands with few rows are only in the table: in the chart, their noise would hide the rest.
    """
    lines = [replace(CHANCE, pen=replace(CHANCE.pen, label="Right as given"))]
    for model, pen in _studied(metrics).items():
        all_bands = metrics.models[model].per_class[name].reliability
        bands = [band for band in all_bands if band.rows >= MIN_ROWS_IN_BAND]
        lines.append(Line(pen, [b.predicted for b in bands], [b.rate for b in bands], True))
    ticks = {tick: share(tick) for tick in (0, 0.02, 0.1, 0.25, 0.5, 1)}
    figures = metrics.models[metrics.featured].per_class[name]
    return LinePlot(
        f"Probabilities against what happened: {plain(name)}",
        Axis("Probability given", 0, 1, ticks, "root"),
        Axis("Share that happened", 0, 1, ticks, "root"),
        lines,
        f"There were {count(figures.support)}, and {featured_label(metrics)} expects "
        f"{count(figures.expected)}.",
    )


def gains(metrics: Metrics) -> LinePlot:
    lines = [CHANCE]
    for name, pen in pens(metrics).items():
        curve = metrics.models[name].gains
        if name != BASELINE and curve.found[-1]:
            lines.append(Line(pen, curve.shares, [n / curve.found[-1] for n in curve.found]))
    return LinePlot(
        f"Share of {worst_cases(metrics)} found",
        _share_axis("Share reviewed, riskiest first"),
        _share_axis("Share found"),
        lines,
        review.gains(metrics),
    )


def trends(metrics: Metrics) -> dict[HeadlineFigure, LinePlot]:
    """Each line joins only evaluations that measure the same thing, numbered as in their table."""
    if not metrics.trend:
        return {}
    titles: dict[HeadlineFigure, str] = {
        "worst_class_auc": f"AUC, {plain(metrics.worst_class)}",
        "review_recall": f"Found in the top {share(metrics.review_share)}",
        "log_loss": "Log loss (lower is better)",
    }
    names = [*(point.evaluation for point in metrics.trend), metrics.evaluation]
    step = math.ceil(len(names) / 8)
    ticks = {float(number): str(number) for number in range(1, len(names) + 1, step)}
    x = Axis("Evaluation, oldest first", 0.5, len(names) + 0.5, ticks)
    found = {}
    for figure, title in titles.items():
        points = metrics.trend_of(figure)
        line = Line(
            Pen("The recommended model, with its 95% interval", plots.BLUE),
            [names.index(point.evaluation) + 1 for point in points],
            [point.value(figure) for point in points],
            has_markers=True,
            intervals=[point.interval(figure) for point in points],
        )
        ends = [end for _, *values in (*line.points(), *line.whiskers()) for end in values]
        if ends:
            write = share if figure == "review_recall" else "{:g}".format
            y = plots.round_axis("", min(ends), max(ends), write)
            found[figure] = LinePlot(title, x, y, [line], changes.then_and_now(metrics, figure))
    return found


def _auc_plot(title: str, dots: Sequence[Dot]) -> DotPlot:
    lowest = min((dot.interval[0] for dot in dots if dot.interval), default=1)
    ticks = {0.5: "0.5 coin toss", 1: "1"}
    axis = Axis("AUC", 0.4 if lowest >= 0.4 else 0, 1, ticks)
    return DotPlot(title, axis, 0.5, dots, "AUC, with its 95% interval")


def model_aucs(metrics: Metrics) -> DotPlot:
    dots = []
    for name, pen in pens(metrics).items():
        each = metrics.models[name].per_class[metrics.worst_class]
        auc, interval = each.roc_auc, each.roc_auc_interval
        is_chosen = name == metrics.recommended
        dots.append(
            Dot(pen.label, score(auc, interval), auc, interval, pen.colour, is_chosen=is_chosen)
        )
    dots.sort(key=lambda dot: -(dot.value or 0))
    return _auc_plot(f"Telling {worst_cases(metrics)} from the rest", dots)


def group_aucs(metrics: Metrics, groups: Sequence[GroupFigures], by: str) -> DotPlot:
    much_worse = metrics.subgroups.much_worse if metrics.subgroups else []
    dots = [
        Dot(words(group.subgroup), TOO_FEW)
        if group.too_few
        else Dot(
            words(group.subgroup),
            score(group.roc_auc, group.roc_auc_interval),
            group.roc_auc,
            group.roc_auc_interval,
            plots.RED if group.subgroup in much_worse else plots.BLUE,
        )
        for group in groups
    ]
    return _auc_plot(f"Telling {worst_cases(metrics)} from the rest, by {by}", dots)


def odds(outcome: OutcomeFactors, shown: Sequence[factors.Estimate]) -> DotPlot:
    """The forest plot. Levels whose interval holds 1 are grey."""
    dots = [
        Dot(
            each.factor.label if each.is_flag else each.level.level,
            factors.adjusted(each.level),
            each.value,
            (each.low, each.high),
            plots.RED if each.low > 1 else plots.BLUE if each.high < 1 else GREY,
            hollow=each.level.crude_odds_ratio or None,
            group="" if each.is_flag else each.factor.label,
            group_note="" if each.is_flag else f"against {quoted(each.factor.reference)}",
        )
        for each in shown
    ]
    ends = [1, *(end for each in shown for end in (each.low, each.high))]
    ends += [dot.hollow for dot in dots if dot.hollow]
    low, high = min(ends) / 1.2, max(ends) * 1.2
    is_wide = high / low > 40
    marks = (0.001, 0.01, 0.1, 1, 10, 100, 1000) if is_wide else (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
    ticks = {mark: f"{mark:g}" for mark in marks if low <= mark <= high}
    return DotPlot(
        f"Odds ratios for {plain(outcome.outcome)} outcomes",
        Axis("Odds ratio", low, high, ticks, "log"),
        1,
        dots,
        "Adjusted, with its 95% interval",
        "Crude",
    )
