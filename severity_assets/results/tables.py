"""An evaluation's figures as DataFrames, for the library, the CSV files and the workbook."""

from typing import get_args

import pandas as pd

from severity_assets.findings.odds_table import RiskFactors
from severity_assets.performance.figures import GroupFigures
from severity_assets.performance.result import Figure, Interval
from severity_assets.results.lineage import HeadlineFigure
from severity_assets.results.metrics import Metrics

_SUBGROUP_FIGURES = [
    *("expected", "roc_auc", "low", "high"),
    *("review_recall", "review_recall_low", "review_recall_high"),
    *("observed_to_expected", "observed_to_expected_low", "observed_to_expected_high"),
]


def comparison(metrics: Metrics) -> pd.DataFrame:
    """One row for each model. The worst class's figures are blank if it has too few cases."""
    figures = []
    for name, model in metrics.models.items():
        headline = metrics.headline(name)
        row: dict[str, Figure] = {}
        for key in get_args(HeadlineFigure):
            row |= _with_ends(key, headline.value(key), headline.interval(key))
        worst = model.per_class[metrics.worst_class]
        is_judged = metrics.worst_class not in metrics.too_few_to_judge
        row["worst_class_recall"] = worst.recall if is_judged else None
        row["worst_class_precision"] = worst.precision if is_judged else None
        figures.append(row | {"accuracy": model.accuracy, "macro_recall": model.macro.recall})
    names = pd.DataFrame(
        [
            (name, model.label, name == metrics.recommended, model.beats_baseline)
            for name, model in metrics.models.items()
        ],
        columns=["model", "label", "recommended", "beats_baseline"],
    )
    return names.join(pd.DataFrame(figures, dtype=float))


def odds_ratios(metrics: Metrics) -> pd.DataFrame:
    """One row for each outcome and level. Empty for an evaluation of format 1."""
    return (metrics.risk_factors or RiskFactors(clustered=False, outcomes=[])).table()


def subgroups(metrics: Metrics) -> pd.DataFrame:
    """All rows, each subgroup and each year. `low` and `high` are those of the AUC."""
    rows = []
    if found := metrics.subgroups:
        kinds = {"all": [found.overall], "subgroup": found.groups, "year": found.years}
        rows = [_group_row(group, kind) for kind, groups in kinds.items() for group in groups]
    columns = ["subgroup", "n_rows", "n_worst", *_SUBGROUP_FIGURES, "kind", "too_few"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_SUBGROUP_FIGURES, float))


def _group_row(group: GroupFigures, kind: str) -> dict[str, object]:
    low, high = group.roc_auc_interval or (None, None)
    return {
        **dict(group),
        **_with_ends("review_recall", group.review_recall, group.review_recall_interval),
        **_with_ends(
            "observed_to_expected", group.observed_to_expected, group.observed_to_expected_interval
        ),
        "low": low,
        "high": high,
        "kind": kind,
    }


def _with_ends(name: str, value: Figure, interval: Interval) -> dict[str, Figure]:
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}
