"""The chain with a penalised logistic regression for each step.

Numbers enter as ramps between quantiles, so each may bend and no outlier has leverage. Ramps are
dense, but each is a sum of hat functions, of which a value touches only two. So rows are held as
sparse hats, and only the coefficients are converted.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from severity_assets.features.impute import is_numeric
from severity_assets.features.vocabulary import (
    Feature,
    Matrix,
    Vocabulary,
    blocks_of,
    weighted_quantiles,
)
from severity_assets.models.chain import Floats, OrdinalChain, weighted_rows
from severity_assets.models.learner import Examples

KNOT_QUANTILES = (0.001, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997, 0.999)
PRIOR_VARIANCES = np.logspace(-4, 1, 21)

Entries = list[tuple[NDArray[Any], NDArray[Any]]]
"""Pairs of a column and a value for each row. A value of zero is no entry."""


@dataclass
class OrdinalLogistic(OrdinalChain):
    solver: Literal["lbfgs", "newton-cholesky"] = "lbfgs"
    """Both seek the same fit. scikit-learn's `newton-cholesky` needs the dense ramps in memory."""

    def learn_design(self, examples: Examples) -> None:
        n_rows = examples.counts.sum(axis=1)
        self.knots_ = [
            np.unique(weighted_quantiles(_filled(values, feature), n_rows, KNOT_QUANTILES))
            if is_numeric(feature.kind)
            else None
            for values, feature in zip(examples.codes.T, examples.vocabulary, strict=True)
        ]

    def design(self, codes: Matrix, vocabulary: Vocabulary) -> sparse.csr_array:
        columns, values, width = [], [], 0
        by_predictor = np.asfortranarray(codes).T
        for own, feature, knots in zip(by_predictor, vocabulary, self.knots_, strict=True):
            for column, value in _entries(own, feature, knots):
                columns.append(width + column)
                values.append(value)
            width += _n_hats(knots) + _n_indicators(feature)
        value = np.array(values, dtype=np.float32).T
        is_set = value != 0
        starts = np.append(0, is_set.sum(axis=1).cumsum()).astype(np.int32)
        entries = value[is_set], np.array(columns, dtype=np.int32).T[is_set], starts
        return sparse.csr_array(entries, shape=(len(codes), width))

    def fit_binary(self, step: Examples) -> tuple[tuple[Floats, float], Floats]:
        blocks = [self.design(step.codes[rows], step.vocabulary) for rows in blocks_of(step.codes)]
        solve = _solve_sparse if self.solver == "lbfgs" else _solve_dense
        model = solve(blocks, self._to_ramps(step.vocabulary), step.counts / step.design_effect)
        return model, np.concatenate([self.log_odds(model, block) for block in blocks])

    def log_odds(self, model: tuple[Floats, float], x: sparse.csr_array) -> Floats:
        coefficients, intercept = model
        return np.asarray(x @ coefficients + intercept)

    def _to_ramps(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """The design times this matrix gives the ramps: each is the sum of the hats from it on."""
        parts = []
        for feature, knots in zip(vocabulary, self.knots_, strict=True):
            parts += [np.tri(_n_hats(knots)), np.eye(_n_indicators(feature))]
        return sparse.block_diag([sparse.coo_array(part) for part in parts], format="csr")


def _filled(values: Matrix, feature: Feature) -> Matrix:
    return np.where(np.isnan(values), np.float32(feature.typical), values)


def _n_hats(knots: Floats | None) -> int:
    """One for each knot but the first. With a single knot, one column marks values above it."""
    return 0 if knots is None else max(1, len(knots) - 1)


def _n_indicators(feature: Feature) -> int:
    return int(feature.has_missing) if is_numeric(feature.kind) else len(feature.columns)


def _entries(values: Matrix, feature: Feature, knots: Floats | None) -> Entries:
    if knots is None:
        return [(values.astype(np.int32), values < _n_indicators(feature))]
    filled = _filled(values, feature)
    entries: Entries = []
    if len(knots) == 1:
        entries.append((np.zeros(len(values), dtype=np.int32), filled > knots[0]))
    else:
        filled = filled.clip(knots[0], knots[-1])
        span = np.searchsorted(knots[1:-1], filled)
        way = (filled - knots[span]) / np.diff(knots)[span]
        entries += [(span - 1, np.where(span > 0, 1 - way, 0)), (span, way)]
    if feature.has_missing:
        entries.append((np.full(len(values), _n_hats(knots)), np.isnan(values)))
    return entries


def _solve_sparse(
    blocks: list[sparse.csr_array], to_ramps: sparse.csr_array, answers: Floats
) -> tuple[Floats, float]:
    """L-BFGS, along axes on which the curvature at the start is 1, so that it needs few steps."""
    n_rows, n_worse = answers.sum(axis=1), answers[:, 1]
    rate = n_worse.sum() / n_rows.sum()
    ends = np.cumsum([block.shape[0] for block in blocks])[:-1]

    def sum_rows(weight: Floats) -> Floats:
        pieces = zip(blocks, np.split(weight, ends), strict=True)
        return np.asarray(sum(block.T @ piece for block, piece in pieces))

    mean = sum_rows(n_rows) / n_rows.sum()
    variance, information, axes = _weigh_evidence(
        rate
        * (1 - rate)
        * (to_ramps.T @ _scatter(blocks, np.split(n_rows, ends), mean) @ to_ramps),
        to_ramps.T @ sum_rows(n_worse - rate * n_rows),
    )
    scale = 1 / np.sqrt(information + 1 / variance)
    intercept_scale = 1 / np.sqrt(rate * (1 - rate) * n_rows.sum())

    def to_model(position: Floats) -> tuple[Floats, float]:
        coefficients = to_ramps @ (axes @ (scale * position[1:]))
        centre = np.log(rate / (1 - rate)) + intercept_scale * position[0]
        return coefficients, float(centre - mean @ coefficients)

    def loss_and_gradient(position: Floats) -> tuple[float, Floats]:
        coefficients, intercept = to_model(position)
        log_odds = np.concatenate([block @ coefficients for block in blocks]) + intercept
        excess, on_axes = n_rows * expit(log_odds) - n_worse, scale * position[1:]
        loss = n_rows @ np.logaddexp(0, log_odds) - n_worse @ log_odds
        slope = axes.T @ (to_ramps.T @ (sum_rows(excess) - mean * excess.sum()))
        gradient = np.append(intercept_scale * excess.sum(), scale * (slope + on_axes / variance))
        return loss + on_axes @ on_axes / (2 * variance), gradient

    # A unit along any axis is about one standard error.
    options = {"gtol": 1e-3, "ftol": 0, "maxiter": 500}
    start = np.zeros(len(mean) + 1)
    return to_model(
        minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    )


def _scatter(blocks: list[sparse.csr_array], weights: list[Floats], mean: Floats) -> Floats:
    """The weighted sums of the columns' products about their means."""
    scatter = np.zeros((len(mean), len(mean)))
    for block, weight in zip(blocks, weights, strict=True):
        centred = block.toarray()
        centred -= mean.astype(np.float32)
        centred *= np.sqrt(weight, dtype=np.float32)[:, None]
        scatter += centred.T @ centred
    return scatter


def _solve_dense(
    blocks: list[sparse.csr_array], to_ramps: sparse.csr_array, answers: Floats
) -> tuple[Floats, float]:
    x, y, weight = weighted_rows((sparse.vstack(blocks) @ to_ramps).toarray(), answers)
    # The weights carry the prior, since scikit-learn 1.9 and 1.10 name the penalty differently.
    model = LogisticRegression(solver="newton-cholesky")
    model.fit(x, y, sample_weight=weight * likeliest_variance(x, y, weight))
    return to_ramps @ model.coef_[0], float(model.intercept_[0])


def likeliest_variance(x: Floats, y: NDArray[Any], weight: Floats) -> float:
    """The prior variance of the coefficients of a regression of the rates `y` on `x`."""
    rate, root = np.average(y, weights=weight), np.sqrt(weight)
    centred = (x - weight @ x / weight.sum()) * root[:, None]
    information = rate * (1 - rate) * (centred.T @ centred)
    return _weigh_evidence(information, centred.T @ (root * (y - rate)))[0]


def _weigh_evidence(information: Floats, score: Floats) -> tuple[float, Floats, Floats]:
    """The prior variance by empirical Bayes, and the information's eigenvalues and eigenvectors.

    The marginal likelihood has a closed form once the log likelihood is taken as quadratic
    around the model without predictors, so this needs no inner cross-validation.
    """
    along, axes = np.linalg.eigh(information)
    along, variance = along.clip(min=0), PRIOR_VARIANCES[:, None]
    evidence = (axes.T @ score) ** 2 / (along + 1 / variance) - np.log1p(variance * along)
    return float(PRIOR_VARIANCES[evidence.sum(axis=1).argmax()]), along, axes
