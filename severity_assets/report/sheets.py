"""The report's tables as the sheets of one workbook, with figures as numbers."""

from collections.abc import Iterable, Mapping

import pandas as pd

from severity_assets.models.catalog import BALANCED, UNWEIGHTED
from severity_assets.performance.figures import Comparison, Difference
from severity_assets.report.sentences import data, factors
from severity_assets.report.sentences.sites import name_rule
from severity_assets.results import tables
from severity_assets.results.metrics import Metrics


def list_sheets(
    metrics: Metrics, review_list: pd.DataFrame, sites: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """In the page's order. A table without rows gets no sheet."""
    sheets = {
        "Verdict": _verdict(metrics),
        "Odds ratios": tables.odds_ratios(metrics),
        "Sites": sites,
        "Sites on later years": _site_proof(metrics),
        "Subgroups": tables.subgroups(metrics),
        "Review list": review_list,
        "Comparison": tables.comparison(metrics),
        **_model_details(metrics),
        **_data_details(metrics),
    }
    return {name: table for name, table in sheets.items() if not table.empty}


def _frame(records: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """Each interval or range becomes two columns."""
    rows = []
    for record in records:
        row: dict[str, object] = {}
        for name, value in record.items():
            if name.endswith(("interval", "range")):
                low, high = value if isinstance(value, tuple) else (None, None)
                row |= {f"{name}_low": low, f"{name}_high": high}
            else:
                row[name] = value
        rows.append(row)
    return pd.DataFrame(rows)


def _verdict(metrics: Metrics) -> pd.DataFrame:
    sentences = [metrics.notice, data.describe_data(metrics), *metrics.verdict]
    sentences.append(factors.ASSOCIATIONS if metrics.risk_factors else None)
    title = f"{metrics.data.title}: evaluation {metrics.evaluation}"
    return pd.DataFrame({title: [sentence for sentence in sentences if sentence]})


def _site_proof(metrics: Metrics) -> pd.DataFrame:
    sites = metrics.sites
    if sites is None or sites.proof is None:
        return pd.DataFrame()
    rows: list[dict[str, object]] = []
    for cut in sites.proof.cuts:
        rows.append({"n_sites": cut.n_sites, "ranked_by": "this ranking", "found": cut.found})
        rows += [
            {
                "n_sites": cut.n_sites,
                "ranked_by": name_rule(each.rule, sites),
                "found": each.found,
                "lead_interval": each.lead_interval,
            }
            for each in cut.rules
        ]
    return _frame(rows)


def _model_details(metrics: Metrics) -> dict[str, pd.DataFrame]:
    models, classes, too_few = metrics.models, metrics.data.classes, metrics.too_few_to_judge
    judged = models if data.is_worst_judged(metrics) else {}
    pairs = [
        (name, metrics.recommended, model.against_recommended) for name, model in models.items()
    ]
    pairs.append((BALANCED, UNWEIGHTED, metrics.balanced_against_unweighted))
    return {
        "By class": _frame(
            {"model": name, "class": label, "too_few_to_judge": label in too_few}
            | each.model_dump(
                include={"support", "collisions", "expected"} if label in too_few else None,
                exclude={"reliability"},
            )
            for name, model in models.items()
            for label, each in model.per_class.items()
        ),
        "Paired differences": _frame(
            {"model": name, "minus": other, "figure": figure, **dict(difference)}
            for name, other, paired in pairs
            if paired
            for figure, difference in _differences(metrics, paired).items()
        ),
        "Confusion": _frame(
            {"model": name, "rule": rule, "true": label}
            | {f"named_{named}": n for named, n in zip(classes, counts, strict=True)}
            for name, model in models.items()
            for rule, figures in model.decisions
            for label, counts in zip(classes, figures.confusion, strict=True)
        ),
        "Found by share": _frame(
            {"model": name, **dict(row)} for name, model in judged.items() for row in model.review
        ),
        "Thresholds": _frame(
            {"model": name, **dict(row)}
            for name, model in judged.items()
            for row in model.thresholds
        ),
        "Calibration": _frame(
            {"model": name, "class": label, **dict(band)}
            for name, model in models.items()
            for label, each in model.per_class.items()
            for band in each.reliability
            if label not in too_few
        ),
        "Importance": _frame(
            {"label": data.label_of(metrics, each.predictor), **dict(each)}
            for each in (metrics.importance.predictors if metrics.importance else ())
        ),
    }


def _differences(metrics: Metrics, paired: Comparison) -> dict[str, Difference]:
    found = {"log_loss": paired.log_loss}
    if data.is_worst_judged(metrics):
        found["review_recall"] = paired.review_recall
    for label, each in paired.per_class.items():
        if label not in metrics.too_few_to_judge:
            found |= {f"{figure}, {label}": difference for figure, difference in each}
    return found


def _data_details(metrics: Metrics) -> dict[str, pd.DataFrame]:
    summary = metrics.data
    account = {
        "read": summary.read_by_class,
        **{f"dropped: {reason}": counts for reason, counts in summary.dropped_by_class.items()},
        "used": summary.used_by_class,
    }
    return {
        "Crude rates": _frame(
            {"predictor": data.label_of(metrics, name), "level": each.level, "outcome": outcome}
            | dict(rate)
            for name, levels in metrics.rates_by_level.items()
            for each in levels
            for outcome, rate in ((metrics.worst_class, each.worst), ("ksi", each.ksi))
            if rate
        ),
        "Rows": _frame(
            {"rows": step} | {f"n_{name}": counts.get(name, 0) for name in summary.read_by_class}
            for step, counts in account.items()
        ),
        "Years": _frame(
            {"year": int(year)}
            | {f"n_{name}": n for name, n in zip(summary.classes, counts, strict=True)}
            for year, counts in summary.years.items()
        ),
        "Drift": _frame(map(dict, metrics.drift.shifts)),
        "Earlier evaluations": _frame(
            {"evaluation": point.evaluation, **dict(point)} for point in metrics.trend
        ),
    }
