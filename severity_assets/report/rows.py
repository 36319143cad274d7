"""Tables as rows of plain text, with the header first: for the page, Markdown and the terminal."""

from collections.abc import Sequence

from severity_assets.findings.odds_table import OutcomeFactors
from severity_assets.performance.figures import GroupFigures, Performance
from severity_assets.performance.shifts import Shift
from severity_assets.report.sentences import changes, factors, weights
from severity_assets.report.sentences.data import is_worst_judged
from severity_assets.report.sentences.models import noise
from severity_assets.report.wording import (
    TOO_FEW,
    count,
    fixed,
    loss,
    percent,
    plain,
    rate,
    ratio,
    score,
    share,
    words,
)
from severity_assets.results.metrics import Metrics

Rows = list[list[str]]


def comparison_rows(metrics: Metrics) -> Rows:
    worst, is_judged = metrics.worst_class, is_worst_judged(metrics)
    rows = [
        [
            "Model",
            f"AUC, {plain(worst)} (95% interval)",
            f"Found in top {share(metrics.review_share)}",
            "Log loss",
            "Accuracy",
        ]
    ]
    for name, model in metrics.models.items():
        figures = model.per_class[worst]
        rows.append(
            [
                f"{model.label} (recommended)" if name == metrics.recommended else model.label,
                score(figures.roc_auc, figures.roc_auc_interval) if is_judged else TOO_FEW,
                percent(metrics.review_of(name).worst) if is_judged else TOO_FEW,
                loss(model.log_loss),
                f"{model.accuracy:.1%}",
            ]
        )
    return rows


def class_rows(model: Performance, too_few: Sequence[str]) -> Rows:
    header = ["Class", "Tested", "Precision", "Recall", "F1", "AUC", "AUC over folds"]
    rows = [[*header, "Average precision"]]
    for name, each in model.per_class.items():
        spread = model.spread.per_class[name].roc_auc
        figures = [
            rate(each.precision, each.precision_interval),
            rate(each.recall, each.recall_interval),
            fixed(each.f1, 2),
            score(each.roc_auc, each.roc_auc_interval),
            f"{fixed(spread.min, 2)} to {fixed(spread.max, 2)}",
            score(each.average_precision, each.average_precision_interval),
        ]
        if name in too_few:
            figures = [TOO_FEW] + [""] * (len(figures) - 1)
        rows.append([plain(name), count(each.support), *figures])
    for label, mean in ("Mean of the classes", model.macro), ("Mean by class size", model.weighted):
        figures = [percent(mean.precision), percent(mean.recall), fixed(mean.f1, 2)]
        rows.append([label, "", *figures, "", "", ""])
    return rows


def weight_rows(metrics: Metrics) -> Rows:
    rows = [["Figure", "No weights", "Balanced", "Difference (95% interval)", "Weights are"]]
    for effect in weights.effects(metrics):
        change = effect.difference
        difference = score(change.value, change.interval)
        if effect.is_count and change.interval:
            difference = "{} ({} to {})".format(
                *(fixed(each, 0) for each in (change.value, *change.interval))
            )
        outcome = "better" if effect.helps else "worse" if effect.harms else noise(change)
        figure = effect.figure.removeprefix("the ")
        rows.append([figure, effect.without, effect.with_weights, difference, outcome])
    return rows


def odds_rows(outcome: OutcomeFactors) -> Rows:
    """Every level, with each predictor's reference level before its others."""
    header = ["Factor", "Rows", plain(outcome.outcome), "Adjusted odds ratio (95% interval)"]
    rows = [[*header, "Crude", "Change per 1,000"]]
    for factor in outcome.factors:
        counts = count(factor.reference_n_rows), count(factor.reference_n_outcome)
        rows.append([f"{factor.label}: {factor.reference}", *counts, "reference", "", ""])
        for level in factor.levels:
            crude, change = level.crude_odds_ratio, level.risk_change_per_1000
            rows.append(
                [
                    f"{factor.label}: {level.level}",
                    count(level.n_rows),
                    count(level.n_outcome),
                    factors.adjusted(level),
                    "" if crude is None or outcome.too_few else ratio(crude),
                    "" if change is None else fixed(change, 1),
                ]
            )
    return rows


def group_rows(metrics: Metrics, groups: Sequence[GroupFigures], title: str) -> Rows:
    header = [title, "Tested", plain(metrics.worst_class), "Expected", "Observed ÷ expected", "AUC"]
    rows = [[*header, f"Found in the top {share(metrics.review_share)}"]]
    for group in groups:
        figures = [
            ratio(group.observed_to_expected, group.observed_to_expected_interval),
            score(group.roc_auc, group.roc_auc_interval),
            rate(group.review_recall, group.review_recall_interval),
        ]
        counts = count(group.n_rows), count(group.n_worst), fixed(group.expected, 1)
        rows.append(
            [words(group.subgroup), *counts, *(["", TOO_FEW, ""] if group.too_few else figures)]
        )
    return rows


def review_rows(metrics: Metrics) -> Rows:
    """The top of the review list, without the columns that this data cannot fill."""
    top, has_several_files = metrics.review_list, len(metrics.data.files) > 1
    columns = {
        "Rank": [str(row.rank) for row in top],
        "Date": [str(row.date or "") for row in top],
        "Outcome": [plain(row.severity) for row in top],
        "Note": ["near miss" if row.near_miss else "" for row in top],
        f"Chance, {plain(metrics.worst_class)}": [percent(row.p_worst) for row in top],
        "Key": [row.key or "" for row in top],
        "Source row": [
            f"{row.source_file}: {row.source_row}" if has_several_files else str(row.source_row)
            for row in top
        ],
        "Reasons": [row.reasons or "none stands out" for row in top],
    }
    filled = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*filled, strict=True)]


def shift_rows(metrics: Metrics, shifts: Sequence[Shift]) -> Rows:
    return [["Predictor", "Level", "Before", "After"]] + [
        [changes.shift_label(metrics, each), each.level, percent(each.before), percent(each.after)]
        for each in shifts
    ]
