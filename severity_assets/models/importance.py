"""Permutation importance of whole predictors, on rows that the model has not seen."""

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix
from severity_assets.models.learner import Fitted, Probabilities, expand
from severity_assets.models.predictions import log_losses

ROWS_PER_CLASS = 1_000
MAX_CELLS_PER_CLASS = 40_000
"""A wide table gets fewer rows."""
MAX_SHUFFLES = 5


def measure_importance(
    fitted: Fitted, codes: Matrix, counts: Counts, rng: np.random.Generator
) -> NDArray[np.float64]:
    """By predictor: the rise in log loss and the fall in worst-class AUC.

    Common classes are sampled and weighted back up, and rare ones are shuffled several times, so
    that the cost does not grow with the table.
    """
    pattern, severity = expand(counts)
    totals = counts.sum(axis=0)
    most = min(ROWS_PER_CLASS, MAX_CELLS_PER_CLASS // len(fitted.columns))
    sizes = np.minimum(most, MAX_SHUFFLES * totals)
    rows = np.concatenate(
        [np.resize(rng.permutation(pattern[severity == k]), n) for k, n in enumerate(sizes)]
    )
    y = np.repeat(np.arange(len(sizes)), sizes)
    weight, is_worst = totals[y] / sizes[y], y == len(sizes) - 1
    donors = codes[rng.choice(pattern, len(rows))]
    losses = [
        (np.average(log_losses(p, y), weights=weight), -_auc(is_worst, p[:, -1], weight))
        for p in _predict_shuffled(fitted, codes[rows], donors)
    ]
    return np.subtract(losses[1:], losses[0])


def _auc(
    is_worst: NDArray[np.bool_], risk: NDArray[np.float64], weight: NDArray[np.float64]
) -> float:
    """The worst class's rows all have one weight."""
    worst, others = np.sort(risk[is_worst]), risk[~is_worst]
    if not (len(worst) and len(others)):
        return np.nan
    n_below = (worst.searchsorted(others, "left") + worst.searchsorted(others, "right")) / 2
    return float(1 - np.average(n_below, weights=weight[~is_worst]) / len(worst))


def _predict_shuffled(fitted: Fitted, codes: Matrix, donors: Matrix) -> Probabilities:
    """First for the rows as they are, and then with each predictor in turn taken from the donors.

    Most values of a rare flag or count stay the same, and those rows are not predicted again.
    """
    row, predictor = np.nonzero(fitted.find_differences(codes, donors))
    probabilities = np.tile(fitted.predict_codes(codes), (1 + len(fitted.columns), 1, 1))
    for batch, shuffled in fitted.predict_swapped(codes, donors, row, predictor):
        probabilities[1 + predictor[batch], row[batch]] = shuffled
    return probabilities
