"""Unpenalised logistic regression on rows collapsed to counts, and its standard errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import expit, logit

RIDGE = 1e-5
"""Too small to move an estimate. It keeps the fit finite where terms separate the cases or repeat
one another, and such terms then show by their huge standard errors."""
TOLERANCE = 1e-8
"""Newton's decrement at which to stop: a ten-thousandth of a standard error from the optimum."""
MAX_STEPS = 200
MAX_HALVINGS = 30
CELLS_PER_CHUNK = 500_000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    """As it is for independent rows."""


def fit_logistic(design: sparse.csr_array, n_cases: Floats, n_rows: Floats) -> Fit:
    """Newton's method. The first column of `design` is the intercept.

    The Hessian is nearly all of the cost, so one is reused for as long as it converges quickly.
    """

    def loss(coefficients: Floats, log_odds: Floats) -> float:
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        penalty = RIDGE * (coefficients**2).sum() / 2
        return float((n_rows * softplus - n_cases * log_odds).sum() + penalty)

    def invert_hessian(risk: Floats) -> Floats:
        hessian = cross_product(design, n_rows * risk * (1 - risk))
        return np.asarray(linalg.cho_solve(linalg.cho_factor(hessian + RIDGE * identity), identity))

    identity = np.eye(design.shape[1])
    coefficients = identity[0] * logit(n_cases.sum() / n_rows.sum())
    log_odds = design @ coefficients
    covariance, last_decrement = None, np.inf
    for _ in range(MAX_STEPS):
        risk = expit(log_odds)
        gradient = design.T @ (n_cases - n_rows * risk) - RIDGE * coefficients
        if covariance is None or gradient @ covariance @ gradient > last_decrement / 2:
            covariance = invert_hessian(risk)
        step = covariance @ gradient
        last_decrement = gradient @ step
        if last_decrement < TOLERANCE:
            break
        change, before = design @ step, loss(coefficients, log_odds)
        for _ in range(MAX_HALVINGS):
            if loss(coefficients + step, log_odds + change) <= before * (1 + 1e-12):
                break
            step, change = step / 2, change / 2
        coefficients, log_odds = coefficients + step, log_odds + change
    return Fit(coefficients, invert_hessian(expit(log_odds)))


def cluster_variances(
    fit: Fit,
    design: sparse.csr_array,
    pattern: NDArray[np.int64],
    is_case: NDArray[np.bool_],
    group: NDArray[np.int64],
) -> Floats:
    """The sandwich estimate, with the usual small-sample factor. The last three are row for row."""
    residual = is_case - expit(design @ fit.coefficients)[pattern]
    by_group = sparse.csr_array(
        (residual, (group, pattern)), shape=(group.max() + 1, design.shape[0])
    )
    scores = by_group @ design
    meat = cross_product(scores, np.ones(scores.shape[0]))
    n_groups, n_rows = int(np.count_nonzero(np.bincount(group))), len(group)
    factor = n_groups / max(n_groups - 1, 1) * (n_rows - 1) / max(n_rows - len(meat), 1)
    return np.asarray(factor * ((fit.covariance @ meat) * fit.covariance).sum(axis=1))


def cross_product(matrix: sparse.csr_array, weight: Floats) -> Floats:
    """X'WX, from dense chunks, which multiply faster than the sparse matrix does."""
    n_rows, n_columns = matrix.shape
    total, size = np.zeros((n_columns, n_columns)), max(CELLS_PER_CHUNK // n_columns, 1000)
    for first in range(0, n_rows, size):
        chunk = matrix[first : first + size].toarray()
        chunk *= np.sqrt(weight[first : first + size, None])
        total += chunk.T @ chunk
    return total
