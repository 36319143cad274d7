"""Each stage's value as the DataFrame that a user's own asset gets.

From `cleaned_collisions` on, a row's position is the `row` of predictions and reports.
"""

from collections.abc import Callable

import pandas as pd

from severity_assets.collisions.tables import Cleaned
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import Encoded
from severity_assets.features.impute import Imputed
from severity_assets.features.split import Folds
from severity_assets.findings.site_results import SiteRanking
from severity_assets.models.predictions import Predictions
from severity_assets.report.row_tables import predictions_table
from severity_assets.sources.raw import Raw


def raw_table(raw: Raw) -> pd.DataFrame:
    """Every file's rows, under the index `source_file` and `source_row`."""
    tables = {file.name: file.table.set_axis(file.table.index + 1) for file in raw.files}
    return pd.concat(tables, names=["source_file", "source_row"])


def cleaned_table(cleaned: Cleaned) -> pd.DataFrame:
    known = cleaned.records.join(cleaned.outcomes[["group", "severity"]])
    return _add_predictors(known, cleaned.predictors)


def imputed_table(imputed: Imputed) -> pd.DataFrame:
    return _add_predictors(imputed.outcomes[["severity"]], imputed.predictors)


def _add_predictors(known: pd.DataFrame, predictors: pd.DataFrame) -> pd.DataFrame:
    """A predictor that is named like one of the other columns ends in `_predictor`."""
    return known.join(predictors.rename(columns={name: f"{name}_predictor" for name in known}))


def encoded_table(encoded: Encoded) -> pd.DataFrame:
    return encoded.one_hot


def folds_table(folds: Folds) -> pd.DataFrame:
    return folds.tested_in


def predictions_of(model: str) -> Callable[[Predictions, Encoded, Folds], pd.DataFrame]:
    def table(
        predictions: Predictions, encoded_collisions: Encoded, fold_splits: Folds
    ) -> pd.DataFrame:
        bundles, bundle_of_row = gather_bundles(encoded_collisions, fold_splits)
        return predictions_table({model: predictions}, bundles, bundle_of_row)

    return table


def sites_table(ranking: SiteRanking) -> pd.DataFrame:
    return ranking.table
