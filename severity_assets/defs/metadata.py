"""What each asset shows in the Dagster UI."""

from typing import Any

import dagster as dg
import numpy as np
import pandas as pd

from severity_assets.collisions.tables import Cleaned
from severity_assets.defs.run import Run, Shown
from severity_assets.features.encode import Encoded
from severity_assets.features.impute import MISSING_NUMBER, Imputed
from severity_assets.features.split import Folds
from severity_assets.features.vocabulary import MISSING
from severity_assets.models.predictions import Predictions
from severity_assets.performance.metrics import measure_model, strict
from severity_assets.performance.out_of_fold import split_repeats
from severity_assets.report.markdown import table
from severity_assets.report.wording import count, fixed, loss, percent, plain, rate, score
from severity_assets.sources.raw import Raw

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 60
PREVIEW_CHARACTERS = 60


def markdown(text: str) -> Shown:
    return {"markdown": text}


def to_dagster(shown: Shown) -> dict[str, Any]:
    return {label: _convert(value) for label, value in shown.items() if value is not None}


def _convert(value: Any) -> Any:
    match value:
        case float():
            return round(value, 4)
        case {"markdown": text}:
            return dg.MetadataValue.md(text)
        case {"schema": columns}:
            return dg.TableSchema([dg.TableColumn(name, kind) for name, kind in columns.items()])
    return value


def show_table(rows: pd.DataFrame) -> Shown:
    head = rows.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].astype(object)
    preview = [[_cell(each) for each in row] for row in head.fillna("").to_numpy()]
    return {
        "dagster/row_count": len(rows),
        "dagster/column_schema": {"schema": {str(k): str(v) for k, v in rows.dtypes.items()}},
        "preview": markdown(table(list(head.columns), preview)),
    }


def _cell(value: object) -> str:
    if isinstance(value, float):
        return MISSING if value == MISSING_NUMBER else f"{value:.10g}"
    return str(value)[:PREVIEW_CHARACTERS]


def _labelled(predictors: pd.DataFrame, outcomes: pd.DataFrame) -> Shown:
    return show_table(pd.concat([outcomes["severity"], predictors], axis=1))


def show_raw(run: Run, raw: Raw) -> Shown:
    files = [(file.name, count(len(file.table)), file.sha256[:12]) for file in raw.files]
    return show_table(raw.files[0].table) | {
        "dagster/row_count": sum(len(file.table) for file in raw.files),
        "synthetic": raw.synthetic,
        "data_hash": raw.data_hash,
        "files": markdown(table(["File", "Rows", "SHA-256"], files)),
    }


def show_cleaned(run: Run, cleaned: Cleaned) -> Shown:
    account, used = cleaned.account, cleaned.outcomes["severity"].value_counts().to_dict()
    dropped = {f"dropped: {why}": counts for why, counts in account.dropped_by_class.items()}
    steps = {"read": account.read_by_class, **dropped, "used": used}
    classes = list(account.read_by_class)
    rows = [[step, *(count(n.get(name, 0)) for name in classes)] for step, n in steps.items()]
    return _labelled(cleaned.predictors, cleaned.outcomes) | {
        "rows by class": markdown(table(["Rows", *map(plain, classes)], rows)),
        "missing predictors": ", ".join(account.missing_predictors) or None,
    }


def show_imputed(run: Run, imputed: Imputed) -> Shown:
    return _labelled(imputed.predictors, imputed.outcomes)


def show_encoded(run: Run, encoded: Encoded) -> Shown:
    sizes = {"columns": encoded.one_hot.shape[1], "distinct rows": len(encoded.patterns)}
    return show_table(encoded.one_hot) | sizes


def show_folds(run: Run, folds: Folds) -> Shown:
    encoded: Encoded = run.value("encoded_collisions")
    severity = encoded.outcomes["severity"].array.codes
    rows = [
        [
            split.repeat,
            f"{split.fold} ({folds.years[split.fold]})" if folds.years else split.fold,
            count(np.count_nonzero(split.train)),
            *map(count, np.bincount(severity[split.test], minlength=len(encoded.classes))),
        ]
        for split in folds.splits()
    ]
    header = ["Repeat", "Fold", "Training rows", *(f"Tested: {plain(c)}" for c in encoded.classes)]
    return show_table(folds.tested_in) | {"class counts by fold": markdown(table(header, rows))}


def show_model(run: Run, predictions: Predictions) -> Shown:
    # Imported here, because a cached run has no need of Matplotlib.
    from severity_assets.report.charts import model_chart

    figures = strict(measure_model(split_repeats(run.bundles, predictions), run.bundles))
    worst = run.bundles.classes[-1]
    per_class = [
        [
            plain(name),
            rate(each["precision"], each["precision_interval"]),
            rate(each["recall"], each["recall_interval"]),
            score(each["roc_auc"], each["roc_auc_interval"]),
        ]
        for name, each in figures["per_class"].items()
    ]
    per_fold = [
        [
            fold["repeat"],
            fold["fold"],
            fixed(fold["accuracy"]),
            loss(fold["log_loss"]),
            fixed(fold["per_class"][worst]["roc_auc"], 2),
            percent(fold["per_class"][worst]["recall"]),
        ]
        for fold in figures["folds"]
    ]
    fold_header = ["Repeat", "Fold", "Accuracy", "Log loss", f"AUC, {plain(worst)}", "Its recall"]
    return {
        "worst_class_auc": figures["per_class"][worst]["roc_auc"],
        "worst_class_recall": figures["per_class"][worst]["recall"],
        "log_loss": figures["log_loss"],
        "accuracy": figures["accuracy"],
        "charts": markdown(f"![Confusion matrix and ROC curves]({model_chart(figures)})"),
        "by class": markdown(table(["Class", "Precision", "Recall", "AUC"], per_class)),
        "by fold": markdown(table(fold_header, per_fold)),
    }
