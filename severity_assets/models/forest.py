"""scikit-learn's random forest, grown on distinct rows.

A bootstrap of equal rows is a multinomial draw over their counts, and a fully grown tree splits
weighted rows as it would split their copies. Squared error on class shares ranks splits as Gini
does, so one regression row stands for all collisions with the same predictors. Shares add up
to one, so a rotation, which keeps squared errors, holds them in one column fewer.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix, Vocabulary, to_one_hot
from severity_assets.models.bootstrap import Bootstrap
from severity_assets.models.learner import Examples, Learner, Probabilities

ClassWeight = Literal["balanced", "balanced_subsample"] | list[float] | None

TREES_PER_PART = 25
SHRINK = 2.0**-8
"""Targets this small keep a pure node's rounding error under scikit-learn's test of purity."""


@dataclass
class CollapsedForest(Learner):
    """Tree i depends on `seed` and i alone, so a forest can be grown in parts from `first_tree`."""

    n_trees: int
    class_weight: ClassWeight = None
    seed: int = 0
    first_tree: int = 0

    def fit(self, examples: Examples) -> Self:
        return self.grow(examples.one_hot, examples.counts)

    def grow(self, x: Matrix, counts: Counts) -> Self:
        bootstrap = Bootstrap(counts, self._draw_weights(counts))
        self.axes_ = helmert(counts.shape[1]).T
        self.trees_ = []
        for index in range(self.first_tree, self.first_tree + self.n_trees):
            rng = np.random.default_rng([self.seed, index])
            drawn = bootstrap.draw(rng)
            if self.class_weight == "balanced_subsample":
                drawn *= bootstrap.n_rows / np.einsum("rc->c", drawn).clip(min=1)
            weight = np.einsum("rc->r", drawn)
            target = drawn @ (self.axes_ * SHRINK) / np.where(weight, weight, 1)[:, None]
            tree = DecisionTreeRegressor(max_features="sqrt", random_state=int(rng.integers(2**31)))
            with config_context(skip_parameter_validation=True, assume_finite=True):
                self.trees_.append(tree.fit(x, target, sample_weight=weight, check_input=False))
        return self

    def divide(self) -> list[Self]:
        """Parts small enough to keep every core busy, and the same on any number of cores."""
        return [
            replace(self, n_trees=min(TREES_PER_PART, self.n_trees - first), first_tree=first)
            for first in range(0, self.n_trees, TREES_PER_PART)
        ]

    def join(self, parts: list[Self]) -> Self:
        """The grown forest, from its grown parts."""
        whole = replace(self)
        whole.axes_ = parts[0].axes_
        whole.trees_ = [tree for part in parts for tree in part.trees_]
        return whole

    def _draw_weights(self, counts: Counts) -> NDArray[np.float64]:
        """As in scikit-learn since 1.9, fixed class weights set a row's chance of being drawn."""
        if self.class_weight == "balanced":
            return np.asarray(1 / counts.sum(axis=0).clip(min=1))
        if isinstance(self.class_weight, list):
            return np.array(self.class_weight)
        return np.ones(counts.shape[1])

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        x = to_one_hot(codes, vocabulary)
        total = sum(tree.predict(x, check_input=False) for tree in self.trees_)
        centred = np.reshape(total, (len(x), -1)) @ self.axes_.T / (SHRINK * self.n_trees)
        # Rounding undoes the change of axes exactly enough that zeros and ties stay so.
        return np.asarray((centred + 1 / len(self.axes_)).round(12).clip(0, 1))
