"""A comparison of two evaluations, as the rows of a table and as sentences."""

from severity_assets.history.compare import Comparison
from severity_assets.performance.paired import Paired, PairedFigure
from severity_assets.report.wording import TOO_FEW, fixed, plain, share
from severity_assets.results.lineage import HeadlineFigure
from severity_assets.results.metrics import Metrics
from severity_assets.words import listed

FIGURES: tuple[HeadlineFigure, ...] = ("log_loss", "worst_class_auc", "review_recall")


def name_figure(metrics: Metrics, figure: HeadlineFigure) -> str:
    worst = plain(metrics.worst_class)
    return {
        "log_loss": "log loss",
        "worst_class_auc": f"{worst} AUC",
        "review_recall": f"share of {worst} found in the top {share(metrics.review_share)}",
    }[figure]


def show_figure(figure: HeadlineFigure, value: float | None) -> str:
    if value is None:
        return TOO_FEW
    return f"{value:.1%}" if figure == "review_recall" else fixed(value, 4)


def unpaired_rows(comparison: Comparison) -> list[list[str]]:
    """Each side's own figures with their intervals, after a header."""
    rows = [["Figure (95% interval)", "A", "B"]]
    sides = (comparison.first, comparison.second)
    for figure in FIGURES:
        names = [name_figure(side, figure) for side in sides]
        cells = [_with_interval(side, figure) for side in sides]
        if names[0] == names[1]:
            rows.append([names[0], *cells])
        else:
            rows += [[names[0], cells[0], ""], [names[1], "", cells[1]]]
    return rows


def _with_interval(metrics: Metrics, figure: HeadlineFigure) -> str:
    headline = metrics.headline(metrics.featured)
    shown, interval = show_figure(figure, headline.value(figure)), headline.interval(figure)
    if interval is None:
        return shown
    low, high = (show_figure(figure, end) for end in interval)
    return f"{shown} ({low} to {high})"


def paired_rows(comparison: Comparison, paired: Paired) -> list[list[str]]:
    """After a header."""
    rows = [["Figure", "A", "B", "B minus A (95% interval)"]]
    judged = _judged_figures(comparison, paired)
    for figure in FIGURES:
        cells = ["", "", TOO_FEW]
        if pair := judged.get(figure):
            cells = [show_figure(figure, pair.first), show_figure(figure, pair.second)]
            cells.append(_show_difference(figure, pair))
        rows.append([name_figure(comparison.second, figure), *cells])
    return rows


def _judged_figures(comparison: Comparison, paired: Paired) -> dict[HeadlineFigure, PairedFigure]:
    sides = (comparison.first, comparison.second)
    if any(side.worst_class in side.too_few_to_judge for side in sides):
        return {"log_loss": paired.log_loss}
    return {figure: getattr(paired, figure) for figure in FIGURES}


def _show_difference(figure: HeadlineFigure, pair: PairedFigure) -> str:
    if pair.value is None or pair.interval is None:
        return TOO_FEW
    scale, digits, unit = (100, 1, " points") if figure == "review_recall" else (1, 4, "")
    value, low, high = (
        f"{scale * each:+z.{digits}f}".replace("-", "−") for each in (pair.value, *pair.interval)
    )
    return f"{value}{unit} ({low} to {high})"


def conclude(comparison: Comparison) -> str:
    paired = comparison.paired
    if paired is None:
        return (
            f"These evaluations cannot be paired: {comparison.why_unpaired}. "
            "A gap between their figures may come from that alone."
        )
    better, worse = list[str](), list[str]()
    for figure, pair in _judged_figures(comparison, paired).items():
        if pair.beyond_noise and pair.value is not None:
            is_gain = pair.value < 0 if figure == "log_loss" else pair.value > 0
            (better if is_gain else worse).append(name_figure(comparison.second, figure))
    findings = [
        f"clearly {word} than A in {listed(names)}"
        for word, names in (("better", better), ("worse", worse))
        if names
    ]
    outcome = f"B is {', and '.join(findings)}" if findings else "no difference is beyond noise"
    return f"Paired on the same {paired.n_rows:,} rows, {outcome}."
