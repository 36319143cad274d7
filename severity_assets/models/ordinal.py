"""Ordered classes as a chain of yes-or-no steps: given at least this class, is it worse?

Each step asks the same kind of question of fewer rows, so a rare class borrows strength from the
steps below it.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from severity_assets.features.impute import is_numeric
from severity_assets.features.vocabulary import Matrix, Vocabulary, one_hot_columns
from severity_assets.models.learner import Counts, Examples, Probabilities

Floats = NDArray[np.float64]

KNOT_QUANTILES = (0.001, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997, 0.999)
CERTAIN = 1000.0
"""Log odds that give a probability of exactly 1, for a step that has seen only one answer."""
PRIOR_ROWS = 20
"""A level's mean is pulled towards the overall one with the weight of this many rows."""
PRIOR_VARIANCES = np.logspace(-4, 1, 21)


@dataclass
class MajorityBaseline:
    """Gives every collision the training rows' class shares."""

    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        self.shares_ = counts.sum(axis=0) / counts.sum()
        return self

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        return np.tile(self.shares_, (len(codes), 1))


class OrdinalChain:
    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        x = self.design(codes, vocabulary)
        self.steps_: list[tuple[Any, float]] = []
        for rank in range(counts.shape[1] - 1):
            answers = np.column_stack([counts[:, rank], counts[:, rank + 1 :].sum(axis=1)])
            pattern, worse = np.nonzero(answers)
            if answers.any(axis=0).all():
                rows, weight = x[pattern], answers[pattern, worse].astype(np.float64)
                step = self.fit_step(rows, worse, weight)
                self.steps_.append((step, _offset(step.decision_function(rows), worse, weight)))
            else:
                self.steps_.append((None, CERTAIN if worse.any() else -CERTAIN))
        return self

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        x = self.design(codes, vocabulary)
        reached, columns = np.ones(len(x)), []
        for step, offset in self.steps_:
            worse = expit(offset + (0 if step is None else step.decision_function(x)))
            columns.append(reached * (1 - worse))
            reached = reached * worse
        return np.column_stack([*columns, reached])

    def design(self, codes: Matrix, vocabulary: Vocabulary) -> Floats:
        raise NotImplementedError

    def fit_step(self, x: Floats, y: Counts, weight: Floats) -> Any:
        raise NotImplementedError


def _offset(log_odds: Floats, y: Counts, weight: Floats) -> float:
    """Makes a step expect as many training cases as there are. Shrinkage leaves rare ones short."""
    return float(brentq(lambda offset: weight @ (expit(log_odds + offset) - y), -50, 50, xtol=1e-9))


@dataclass
class OrdinalLogistic(OrdinalChain):
    """Numbers enter as ramps between quantiles, so each may bend and no outlier has leverage."""

    solver: str = "lbfgs"

    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        n_rows = counts.sum(axis=1)
        self.knots_ = [
            np.unique(np.quantile(column, KNOT_QUANTILES, weights=n_rows, method="inverted_cdf"))
            if column.dtype.kind == "f"
            else None
            for column in one_hot_columns(codes, vocabulary)
        ]
        return super().fit(examples)

    def design(self, codes: Matrix, vocabulary: Vocabulary) -> Floats:
        columns = []
        for column, knots in zip(one_hot_columns(codes, vocabulary), self.knots_, strict=True):
            if knots is None:
                columns.append(column)
            elif len(knots) == 1:
                columns.append(column > knots[0])
            else:
                columns.extend(((column - knots[:-1, None]) / np.diff(knots)[:, None]).clip(0, 1))
        return np.array(columns, dtype=np.float64).T

    def fit_step(self, x: Floats, y: Counts, weight: Floats) -> Any:
        step = LogisticRegression(C=_likeliest_variance(x, y, weight), solver="newton-cholesky")
        return step.fit(x, y, sample_weight=weight)


def _likeliest_variance(x: Floats, y: Counts, weight: Floats) -> float:
    """The coefficients' prior variance by empirical Bayes: weak evidence is shrunk hard.

    The marginal likelihood has a closed form once the log likelihood is taken as quadratic
    around the model without predictors, so this needs no inner cross-validation.
    """
    rate = np.average(y, weights=weight)
    root = np.sqrt(weight)
    centred = (x - weight @ x / weight.sum()) * root[:, None]
    information, axes = np.linalg.eigh(rate * (1 - rate) * (centred.T @ centred))
    score = axes.T @ (centred.T @ (root * (y - rate)))
    information, variance = information.clip(min=0), PRIOR_VARIANCES[:, None]
    evidence = score**2 / (information + 1 / variance) - np.log1p(variance * information)
    return float(PRIOR_VARIANCES[evidence.sum(axis=1).argmax()])


@dataclass
class OrdinalBoosting(OrdinalChain):
    """A level enters as its mean severity, so that one split can part the mild from the grave.

    scikit-learn's own handling of categories ignores levels with under ten rows, whatever their
    weight, and collapsing can leave a level of thousands with fewer.
    """

    seed: int = 0
    rounds: int | None = None
    learning_rate: float = 0.15
    n_leaves: int = 12
    l2: float = 20
    column_share: float = 0.5
    n_bins: int | None = None

    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        n_rows, ranks = counts.sum(axis=1), counts @ np.arange(counts.shape[1])
        prior = PRIOR_ROWS * ranks.sum() / n_rows.sum()
        self.level_means_ = {}
        for index, feature in enumerate(vocabulary):
            if not is_numeric(feature.kind):
                level, size = codes[:, index].astype(np.intp), len(feature.levels) + 1
                total, n = np.bincount(level, ranks, size), np.bincount(level, n_rows, size)
                self.level_means_[feature.name] = (total + prior) / (n + PRIOR_ROWS)
        return super().fit(examples)

    def design(self, codes: Matrix, vocabulary: Vocabulary) -> Floats:
        x = codes.astype(np.float64)
        for index, feature in enumerate(vocabulary):
            if feature.name in self.level_means_:
                x[:, index] = self.level_means_[feature.name][codes[:, index].astype(np.intp)]
        return x

    def fit_step(self, x: Floats, y: Counts, weight: Floats) -> Any:
        # A number that no row of this step has cannot be binned; as a constant it is ignored.
        x = np.where(np.isnan(x).all(axis=0), 0, x)
        step = HistGradientBoostingClassifier(
            max_iter=50,
            learning_rate=0.15,
            max_leaf_nodes=12,
            l2_regularization=20,
            max_features=0.5,
            # Its default counts distinct rows, and would forbid splits on a few predictors alone.
            min_samples_leaf=max(1, round(20 * len(y) / weight.sum())),
            early_stopping=False,
            random_state=self.seed,
        )
        return step.fit(x, y, sample_weight=weight)
