"""The evaluation as Markdown, for a CI job's page and the Dagster UI."""

import re
from collections.abc import Iterable, Sequence

from severity_assets.performance.metrics import Figures
from severity_assets.report.verdict import review_row, worst_class
from severity_assets.report.wording import count, loss, percent, plain, score, share, shifted


def escape(text: object) -> str:
    """Keeps it text: no markup, table cell, mention, formula or automatic link can start in it."""
    escaped = re.sub(r"[\\`*_\[\]<>&|#~$!@]", r"\\\g<0>", " ".join(str(text).split()))
    # Addresses are linked even when escaped, unless an invisible word joiner breaks them.
    return re.sub(r"(?i)(:(?=//)|www(?=\.)|@)", "\\1\u2060", escaped)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [[escape(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def comparison_rows(metrics: Figures) -> list[list[str]]:
    """A header, then one row for each model."""
    worst = worst_class(metrics)
    header = [
        "Model",
        f"AUC, {plain(worst)} (95% interval)",
        f"Found in top {share(metrics['review_share'])}",
        "Log loss",
        "Accuracy",
    ]
    return [header] + [
        [
            model["label"] + " (recommended)" * (name == metrics["recommended"]),
            score(*(model["per_class"][worst][key] for key in ("roc_auc", "roc_auc_interval"))),
            percent(review_row(metrics, name)["worst"]),
            loss(model["log_loss"]),
            f"{model['accuracy']:.1%}",
        ]
        for name, model in metrics["models"].items()
    ]


def comparison_table(metrics: Figures) -> str:
    header, *rows = comparison_rows(metrics)
    return table(header, rows)


def describe_data(metrics: Figures) -> str:
    data, worst = metrics["data"], worst_class(metrics)
    unit = "synthetic " * data["synthetic"] + data["unit"]
    period = " from {} to {}".format(*data["period"]) if data["period"] else ""
    return (
        f"{count(data['rows_used'])} {unit}{period}, of which "
        f"{count(data['class_counts'][worst])} are {plain(worst)}."
    )


def drift_lines(metrics: Figures) -> list[str]:
    """The largest shift in each column that has one."""
    by_size = sorted(metrics["drift"]["shifts"], key=lambda s: abs(s["after"] - s["before"]))
    largest = {shift["column"]: shift for shift in by_size}
    return [f"{shifted(shift)}." for _, shift in sorted(largest.items())]


def write_summary(metrics: Figures, gate_outcome: str | None) -> str:
    parts = [f"## Severity evaluation: {escape(metrics['data']['title'])}"]
    if metrics["notice"]:
        parts.append(f"**{escape(metrics['notice'])}**")
    if gate_outcome:
        parts.append(f"**{escape(gate_outcome)}**")
    parts += [
        escape(describe_data(metrics)),
        bullets(metrics["verdict"]),
        comparison_table(metrics),
    ]
    if metrics["drift"]["shifts"]:
        parts += [f"### Drift since {metrics['drift']['start']}", bullets(drift_lines(metrics))]
    parts.append(f"Evaluation {metrics['evaluation']}, data {metrics['data']['data_hash'][:12]}.")
    return "\n\n".join(parts) + "\n"
