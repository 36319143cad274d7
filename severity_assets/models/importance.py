"""Permutation importance of whole predictors, on rows that the model has not seen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import auc, roc_curve

from severity_assets.features.bundles import Bundles
from severity_assets.features.vocabulary import Matrix, to_codes
from severity_assets.models.learner import Fitted, Probabilities, expand
from severity_assets.models.predictions import PROBABILITY_FLOOR

ROWS_PER_CLASS = 1_000
MAX_SHUFFLES = 5
CELLS_PER_BATCH = 4_000_000


def measure_importance(
    fitted: Fitted, bundles: Bundles, test: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    """By predictor: the rise in log loss and the fall in worst-class AUC.

    Common classes are sampled and weighted back up, and rare ones are shuffled several times, so
    that the cost does not grow with the table.
    """
    pattern, severity = expand(bundles.count_classes(test))
    totals = np.bincount(severity, minlength=len(bundles.classes))
    sizes = np.minimum(ROWS_PER_CLASS, MAX_SHUFFLES * totals)
    rows = np.concatenate(
        [np.resize(rng.permutation(pattern[severity == k]), n) for k, n in enumerate(sizes)]
    )
    y = np.repeat(np.arange(len(sizes)), sizes)
    weight, is_worst = totals[y] / sizes[y], y == len(sizes) - 1
    codes = to_codes(bundles.patterns.iloc[rows], fitted.vocabulary)
    donors = to_codes(bundles.patterns.iloc[rng.choice(pattern, len(rows))], fitted.vocabulary)
    losses = []
    for p in _predict_shuffled(fitted, codes, donors):
        log_loss = -np.log(p[np.arange(len(y)), y].clip(min=PROBABILITY_FLOOR))
        area = np.nan
        if 0 < is_worst.sum() < len(y):
            area = auc(*roc_curve(is_worst, p[:, -1], sample_weight=weight)[:2])
        losses.append((np.average(log_loss, weights=weight), -area))
    return np.subtract(losses[1:], losses[0])


def _predict_shuffled(fitted: Fitted, codes: Matrix, donors: Matrix) -> Iterator[Probabilities]:
    """For the rows as they are, and then with each predictor in turn taken from the donors."""
    replaced = np.eye(codes.shape[1] + 1, codes.shape[1], -1, dtype=bool)
    n_cells = len(replaced) * len(codes) * sum(len(each.columns) for each in fitted.vocabulary)
    for batch in np.array_split(replaced, min(len(replaced), n_cells // CELLS_PER_BATCH + 1)):
        tables = np.concatenate(np.where(batch[:, None], donors, codes))
        yield from np.split(fitted.learner.predict_proba(tables, fitted.vocabulary), len(batch))
