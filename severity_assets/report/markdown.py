"""The evaluation as Markdown: for a CI job's page, the Dagster UI and notebooks."""

import base64
import re
from collections.abc import Iterable, Sequence

from severity_assets.findings.odds_table import RiskFactors
from severity_assets.performance.figures import Performance
from severity_assets.report import charts, rows
from severity_assets.report.sentences import changes, data, factors, review, subgroups
from severity_assets.report.standing import CODE
from severity_assets.report.svg import draw_image
from severity_assets.report.wording import count, plain, ratio
from severity_assets.results.metrics import Metrics

N_REVIEW_ROWS = 10


def escape(text: object) -> str:
    """Keeps it text: no markup, table cell, mention, formula or automatic link can start in it."""
    return _escape(" ".join(str(text).split()))


def _escape(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>&|#~$!@]", r"\\\g<0>", text)
    # Addresses are linked even when escaped, unless an invisible word joiner breaks them.
    return re.sub(r"(?i)(:(?=//)|www(?=\.)|@)", "\\1\u2060", escaped)


def _with_code(text: str) -> str:
    """As `escape`, but what is between backticks stays code, in which no markup can start."""
    parts = CODE.split(" ".join(text.split()))
    return "".join(f"`{part}`" if at % 2 else _escape(part) for at, part in enumerate(parts))


def table(header: Sequence[object], body: Iterable[Sequence[object]]) -> str:
    lines = [[escape(cell) for cell in row] for row in (header, *body)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def _table(text: rows.Rows) -> str:
    return table(text[0], text[1:])


def _paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def verdict_markdown(metrics: Metrics, standing: Sequence[str] = ()) -> str:
    """`standing` is the gate's outcome and whether the model is in use. It comes first."""
    openings = (" ".join(standing), metrics.notice)
    return _paragraphs(
        *(f"**{_with_code(text)}**" for text in openings if text),
        escape(data.describe_data(metrics)),
        bullets(metrics.verdict),
    )


def comparison_table(metrics: Metrics) -> str:
    return _table(rows.comparison_rows(metrics))


def factors_markdown(found: RiskFactors | None, unit: str) -> str:
    """Takes no metrics, because the odds ratios are an asset that comes before them."""
    parts = []
    for outcome in found.outcomes if found else ():
        parts.append(bullets([factors.answer(outcome, unit), *factors.findings(outcome, unit)]))
        if clearest := factors.worth_showing(outcome):
            header = [f"Odds of {plain(outcome.outcome)}", "Against", "Cases", "Adjusted", "Crude"]
            body = [
                [
                    each.name,
                    each.factor.reference,
                    count(each.level.n_outcome),
                    factors.adjusted(each.level),
                    ratio(each.level.crude_odds_ratio),
                ]
                for each in clearest
            ]
            parts.append(table(header, body))
    return _paragraphs(*parts, factors.ASSOCIATIONS) if parts else "There are no odds ratios."


def subgroups_markdown(metrics: Metrics) -> str:
    found = metrics.subgroups
    groups = [found.overall, *found.groups, *found.years] if found else []
    return _paragraphs(
        bullets(subgroups.answer(metrics)),
        _table(rows.group_rows(metrics, groups, "Group")) if groups else None,
    )


def review_markdown(metrics: Metrics) -> str:
    if not metrics.review_list:
        return "There is no review list."
    sentences = review.caution(metrics), review.near_misses(metrics, N_REVIEW_ROWS)
    top = rows.review_rows(metrics)[: N_REVIEW_ROWS + 1]
    return _paragraphs(escape(" ".join(filter(None, sentences))), _table(top))


def model_charts(figures: Performance) -> str:
    """One model's ROC curves and its confusion matrix."""
    image = base64.b64encode(draw_image(charts.roc_of_each_class(figures)).encode()).decode()
    names = [plain(name) for name in figures.per_class]
    counts = [[name, *map(count, row)] for name, row in zip(names, figures.confusion, strict=True)]
    return _paragraphs(
        f"![ROC curves, each class against the rest](data:image/svg+xml;base64,{image})",
        table(["True ↓ Named →", *names], counts),
    )


def write_summary(metrics: Metrics, standing: Sequence[str]) -> str:
    parts = [
        f"## Severity evaluation: {escape(metrics.data.title)}",
        verdict_markdown(metrics, standing),
        comparison_table(metrics),
    ]
    if metrics.drift.shifts:
        parts += [
            f"### Drift since {metrics.drift.start}",
            bullets(changes.drift_lines(metrics)),
            _with_code(" ".join(changes.drift_advice(metrics))),
        ]
    parts.append(f"Evaluation {escape(metrics.evaluation)}, data {metrics.data.data_hash[:12]}.")
    return _paragraphs(*parts) + "\n"
