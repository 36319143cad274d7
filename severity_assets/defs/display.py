"""What each asset shows in the Dagster UI."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
import numpy as np
import pandas as pd

from severity_assets.collisions.tables import Cleaned
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import Encoded
from severity_assets.features.impute import MISSING_NUMBER, Imputed
from severity_assets.features.split import Folds
from severity_assets.features.vocabulary import MISSING
from severity_assets.findings.odds_table import RiskFactors
from severity_assets.findings.site_results import SiteRanking
from severity_assets.models.predictions import Predictions
from severity_assets.report import markdown
from severity_assets.report.map_markdown import sites_markdown
from severity_assets.report.markdown import table
from severity_assets.report.wording import count, fixed, loss, percent, plain, rate, score
from severity_assets.results.metrics import Metrics
from severity_assets.sources.raw import Raw

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 60
PREVIEW_CHARACTERS = 60
ROW_COUNT = "dagster/row_count"


@dataclass(frozen=True)
class Display:
    """An asset's metadata in a form that the cache can keep."""

    figures: dict[str, bool | int | float | str | None] = field(default_factory=dict)
    markdown: dict[str, str] = field(default_factory=dict)
    column_types: dict[str, str] = field(default_factory=dict)

    def __or__(self, other: Display) -> Display:
        return Display(
            self.figures | other.figures,
            self.markdown | other.markdown,
            self.column_types | other.column_types,
        )

    def to_metadata(self) -> dict[str, Any]:
        metadata: dict[str, Any] = {
            label: dg.MetadataValue.md(text) for label, text in self.markdown.items() if text
        }
        for label, figure in self.figures.items():
            if figure is not None:
                metadata[label] = round(figure, 4) if isinstance(figure, float) else figure
        if self.column_types:
            columns = [dg.TableColumn(name, kind) for name, kind in self.column_types.items()]
            metadata["dagster/column_schema"] = dg.TableSchema(columns)
        return metadata


def _show_table(rows: pd.DataFrame) -> Display:
    head = rows.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].astype(object)
    preview = [[_cell(each) for each in row] for row in head.fillna("").to_numpy()]
    return Display(
        {ROW_COUNT: len(rows)},
        {"preview": table(list(head.columns), preview)},
        {str(name): str(kind) for name, kind in rows.dtypes.items()},
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return MISSING if value == MISSING_NUMBER else f"{value:.10g}"
    return str(value)[:PREVIEW_CHARACTERS]


def show_raw(raw: Raw) -> Display:
    files = [(file.name, count(len(file.table)), file.sha256[:12]) for file in raw.files]
    n_rows = sum(len(file.table) for file in raw.files)
    return _show_table(raw.files[0].table) | Display(
        {ROW_COUNT: n_rows, "synthetic": raw.synthetic, "data_hash": raw.data_hash},
        {"files": table(["File", "Rows", "SHA-256"], files)},
    )


def show_cleaned(cleaned: Cleaned) -> Display:
    account, used = cleaned.account, cleaned.outcomes["severity"].value_counts().to_dict()
    dropped = {f"dropped: {why}": counts for why, counts in account.dropped_by_class.items()}
    steps = {"read": account.read_by_class, **dropped, "used": used}
    classes = list(account.read_by_class)
    rows = [[step, *(count(n.get(name, 0)) for name in classes)] for step, n in steps.items()]
    return _show_table(
        pd.concat([cleaned.outcomes["severity"], cleaned.predictors], axis=1)
    ) | Display(
        {
            "missing predictors": ", ".join(account.missing_predictors) or None,
            "restricted to": account.restriction,
        },
        {
            "rows by class": table(["Rows", *map(plain, classes)], rows),
            "notes": markdown.bullets(account.notes),
        },
    )


def show_imputed(imputed: Imputed) -> Display:
    return _show_table(pd.concat([imputed.outcomes["severity"], imputed.predictors], axis=1))


def show_encoded(encoded: Encoded) -> Display:
    sizes = Display({"columns": encoded.one_hot.shape[1], "distinct rows": len(encoded.patterns)})
    return _show_table(encoded.one_hot) | sizes


def show_folds(folds: Folds, encoded_collisions: Encoded) -> Display:
    classes = encoded_collisions.classes
    severity = encoded_collisions.outcomes["severity"].array.codes
    rows = [
        [
            split.repeat,
            f"{split.fold} ({folds.years[split.fold]})" if folds.years else split.fold,
            count(np.count_nonzero(split.train)),
            *map(count, np.bincount(severity[split.test], minlength=len(classes))),
        ]
        for split in folds.splits()
    ]
    header = ["Repeat", "Fold", "Training rows", *(f"Tested: {plain(name)}" for name in classes)]
    counts = Display(markdown={"class counts by fold": table(header, rows)})
    return _show_table(folds.tested_in) | counts


def show_model(
    predictions: Predictions, encoded_collisions: Encoded, fold_splits: Folds
) -> Display:
    # Imported here, because a cached run has no need of SciPy.
    from severity_assets.performance.metrics import measure_model
    from severity_assets.performance.out_of_fold import split_repeats

    bundles, _ = gather_bundles(encoded_collisions, fold_splits)
    figures, worst = (
        measure_model(split_repeats(bundles, predictions), bundles),
        bundles.classes[-1],
    )
    per_class = [
        [
            plain(name),
            rate(each.precision, each.precision_interval),
            rate(each.recall, each.recall_interval),
            score(each.roc_auc, each.roc_auc_interval),
        ]
        for name, each in figures.per_class.items()
    ]
    per_fold = [
        [
            fold.repeat,
            fold.fold,
            fixed(fold.accuracy),
            loss(fold.log_loss),
            fixed(fold.per_class[worst].roc_auc, 2),
            percent(fold.per_class[worst].recall),
        ]
        for fold in figures.folds
    ]
    fold_header = ["Repeat", "Fold", "Accuracy", "Log loss", f"AUC, {plain(worst)}", "Its recall"]
    return Display(
        {
            "worst_class_auc": figures.per_class[worst].roc_auc,
            "worst_class_recall": figures.per_class[worst].recall,
            "log_loss": figures.log_loss,
            "accuracy": figures.accuracy,
        },
        {
            "charts": markdown.model_charts(figures),
            "by class": table(["Class", "Precision", "Recall", "AUC"], per_class),
            "by fold": table(fold_header, per_fold),
        },
    )


def show_risk_factors(factors: RiskFactors) -> Display:
    return Display(markdown={"which factors": markdown.factors_markdown(factors, "records")})


def show_sites(ranking: SiteRanking) -> Display:
    return Display({ROW_COUNT: len(ranking.table)}, {"where": sites_markdown(ranking.summary)})


def show_report(metrics: Metrics, opening: Sequence[str]) -> Display:
    """`opening` goes before the verdict."""
    headline = metrics.headline()
    return Display(
        {
            "recommended": metrics.recommended or "none",
            "rows_used": headline.rows_used,
            "log_loss": headline.log_loss,
            "worst_class_auc": headline.worst_class_auc,
            "review_recall": headline.review_recall,
        },
        {
            "verdict": markdown.verdict_markdown(metrics, opening),
            "comparison": markdown.comparison_table(metrics),
            "for whom": markdown.subgroups_markdown(metrics),
            "which collisions": markdown.review_markdown(metrics),
        },
    )
