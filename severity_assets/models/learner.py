"""What every model implements, and a fitted model together with its encoding."""

from copy import copy
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.training import Counts as Counts
from severity_assets.features.training import Training
from severity_assets.features.vocabulary import Matrix, Vocabulary, learn_vocabulary, to_codes

Probabilities = NDArray[np.float64]


@dataclass(frozen=True)
class Examples:
    """Training rows as a learner takes them: one row of `codes` and of `counts` per pattern."""

    codes: Matrix
    counts: Counts
    vocabulary: Vocabulary


class Learner(Protocol):
    """Fits on collapsed rows. A class without training rows keeps its column, at zero."""

    def fit(self, examples: Examples) -> Self: ...

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities: ...


@dataclass(frozen=True)
class Fitted:
    learner: Learner
    vocabulary: Vocabulary

    @property
    def columns(self) -> dict[str, slice]:
        """Where each predictor is among the columns that `encode` gives."""
        return {each.name: slice(at, at + 1) for at, each in enumerate(self.vocabulary)}

    def encode(self, predictors: pd.DataFrame, points: pd.DataFrame | None = None) -> Matrix:
        return to_codes(predictors, self.vocabulary)

    def predict_codes(self, codes: Matrix) -> Probabilities:
        return self.learner.predict_proba(codes, self.vocabulary)

    def predict(
        self, predictors: pd.DataFrame, points: pd.DataFrame | None = None
    ) -> Probabilities:
        return self.predict_codes(self.encode(predictors, points))


def fit_learner(learner: Learner, training: Training, *old) -> Fitted:
    """Fits a copy. Patterns without a bundle, such as those of test rows alone, are never seen."""
    if old:
        training = Training.from_counts(training, old[0], [""] * old[1].shape[1], old[1])
    training = training.without_unused_patterns()
    counts = training.count_classes()
    vocabulary = learn_vocabulary(training.patterns, training.kinds, counts.sum(axis=1))
    examples = Examples(to_codes(training.patterns, vocabulary), counts, vocabulary)
    return Fitted(copy(learner).fit(examples), vocabulary)


def expand(counts: Counts) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The pattern and the class of every single collision."""
    pattern, severity = np.divmod(
        np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1]
    )
    return pattern, severity
