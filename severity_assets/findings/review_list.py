"""The collisions that a review would look at first, each with the reasons for its rating."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.errors import Tell
from severity_assets.features.bundles import Bundles
from severity_assets.features.encode import map_classes
from severity_assets.findings.reasons import explain
from severity_assets.findings.review_results import mild_classes
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.cross_validation import CrossValidation
from severity_assets.models.learner import Fitted, Probabilities
from severity_assets.models.parallel import collect
from severity_assets.models.predictions import Predictions
from severity_assets.settings import Target


def list_for_review(
    cleaned: Cleaned,
    description: Description,
    target: Target,
    validation: CrossValidation,
    bundle_of_row: NDArray[np.int64],
    spec: ModelSpec,
    predictions: Predictions,
    review_share: float,
    tell: Tell,
) -> pd.DataFrame:
    """The riskiest `review_share` of the rows that the first repeat tests, the riskiest first.

    Rows that tie are in a fixed random order, since a file may be sorted by severity.
    """
    bundles, probabilities = validation.bundles, predictions.probabilities[0]
    risk = probabilities[bundle_of_row, -1]
    tested = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(risk)))
    n_listed = math.ceil(round(review_share * len(tested), 6))
    rows = tested[np.argsort(-risk[tested], kind="stable")[:n_listed]]
    listed = bundle_of_row[rows]

    labels = {name: each.label for name, each in description.predictors.items()}
    table = cleaned.records.iloc[rows].reset_index(drop=True)
    table.insert(0, "rank", np.arange(1, len(rows) + 1))
    table.insert(1, "row", rows)
    columns = {"severity": np.array(bundles.classes)[bundles.severity[listed]]}
    columns |= {f"p_{name}": probabilities[listed, k] for k, name in enumerate(bundles.classes)}
    return table.assign(**columns).assign(
        p_ksi=ksi_probability(probabilities[listed], bundles.classes, description, target),
        reasons=_out_of_fold_reasons(spec, validation, predictions, listed, labels, tell),
        near_miss=_ended_mildly(cleaned, description)[rows],
    )


def ksi_probability(
    probabilities: Probabilities, classes: Sequence[str], description: Description, target: Target
) -> NDArray[np.float64]:
    """NaN where the target's `classes` do not tell killed or seriously injured from the rest."""
    if description.ksi_from is not None:
        cut = description.classes.index(description.ksi_from)
        regrouped = list(map_classes(description, target).values())
        if regrouped[cut - 1] != regrouped[cut]:
            return np.asarray(probabilities[:, np.isin(classes, regrouped[cut:])].sum(axis=1))
    return np.full(len(probabilities), np.nan)


def _ended_mildly(cleaned: Cleaned, description: Description) -> NDArray[np.bool_]:
    """For each row, whether nobody in its collision was killed or seriously injured."""
    outcomes = cleaned.outcomes
    is_grave = ~outcomes["severity"].isin(mild_classes(description))
    return np.asarray(~outcomes["group"].isin(outcomes["group"][is_grave]))


def _out_of_fold_reasons(
    spec: ModelSpec,
    validation: CrossValidation,
    predictions: Predictions,
    listed: NDArray[np.int64],
    labels: Mapping[str, str],
    tell: Tell,
) -> pd.Series:
    """Each listed bundle's reasons, from the very fit that rated it."""
    workers, own_rows, tasks = validation.workers, [], []
    for split in validation.bundles.folds.splits():
        is_own = split.test[listed]
        if split.repeat == 0 and is_own.any():
            fitted = validation.fit_behind(spec, predictions, (0, split.fold))
            arguments = validation.shared, split.fold, fitted, listed[is_own], labels
            own_rows.append(is_own)
            tasks.append(workers.submit(_explain_fold, *arguments))
    reasons = np.full(len(listed), "", dtype=object)
    by_fold = collect(workers, tasks, tell, "The review list's reasons: fold")
    for is_own, found in zip(own_rows, by_fold, strict=True):
        reasons[is_own] = found
    return pd.Series(reasons, dtype="str")


def _explain_fold(
    bundles: Bundles, fold: int, fitted: Fitted, rows: NDArray[np.int64], labels: Mapping[str, str]
) -> list[str]:
    predictors, points = bundles.select(rows)
    training = bundles.training(bundles.folds.split(0, fold).train)
    return explain(fitted, training, predictors, labels, points)
