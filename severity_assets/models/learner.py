"""What every model implements, and a fitted model together with its encoding."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.datasets.description import PLACE
from severity_assets.features.neighbours import Neighbourhood, learn_neighbourhood
from severity_assets.features.training import Counts, Training
from severity_assets.features.vocabulary import (
    Matrix,
    Vocabulary,
    learn_vocabulary,
    to_codes,
    to_one_hot,
)

Probabilities = NDArray[np.float64]

LearnedPlace = tuple[Neighbourhood, Matrix]
"""What `learn_neighbourhood` gives."""

HELD_OUT_SHARE = 0.12
SWAPS_PER_BATCH = 20_000


@dataclass(frozen=True)
class Examples:
    """Training rows as a learner takes them. Each row of `codes` has a row of both counts."""

    codes: Matrix
    vocabulary: Vocabulary
    counts: Counts
    held_out: Counts
    """A random part of `counts`, in whole collisions, on which a learner may choose its size."""
    design_effect: float
    """How many of these rows are worth one independent row."""
    n_place_columns: int = 0
    """How many of the last columns describe place."""

    @cached_property
    def one_hot(self) -> Matrix:
        """Kept, for the other parts of the same forest."""
        return to_one_hot(self.codes, self.vocabulary)


class Learner(ABC):
    """Fits on collapsed rows. A class without training rows keeps its column, at zero."""

    uses_place: ClassVar[bool] = False

    @abstractmethod
    def fit(self, examples: Examples) -> Self: ...

    @abstractmethod
    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities: ...


@dataclass(frozen=True)
class Fitted:
    learner: Learner
    vocabulary: Vocabulary
    """Of the predictors other than place."""
    neighbourhood: Neighbourhood | None = None
    """None where the model does not use place."""

    @property
    def columns(self) -> dict[str, slice]:
        """Where each predictor is among the columns that `encode` gives."""
        columns = {each.name: slice(at, at + 1) for at, each in enumerate(self.vocabulary)}
        if self.neighbourhood:
            columns[PLACE] = slice(len(columns), len(columns) + len(self.neighbourhood.vocabulary))
        return columns

    def encode(self, predictors: pd.DataFrame, points: pd.DataFrame | None = None) -> Matrix:
        """From imputed predictors and, row for row, their `longitude` and `latitude` if known."""
        codes = to_codes(predictors, self.vocabulary)
        if self.neighbourhood is None:
            return codes
        return np.hstack([codes, self.neighbourhood.encode(points, len(codes))])

    def predict_codes(self, codes: Matrix) -> Probabilities:
        place = self.neighbourhood.vocabulary if self.neighbourhood else ()
        return self.learner.predict_proba(codes, self.vocabulary + place)

    def predict(
        self, predictors: pd.DataFrame, points: pd.DataFrame | None = None
    ) -> Probabilities:
        return self.predict_codes(self.encode(predictors, points))

    def find_differences(self, codes: Matrix, others: Matrix) -> NDArray[np.bool_]:
        """By row and by predictor, in the order of `columns`."""
        differs = (codes != others) & ~(np.isnan(codes) & np.isnan(others))
        return np.column_stack([differs[:, at].any(axis=1) for at in self.columns.values()])

    def predict_swapped(
        self, codes: Matrix, others: Matrix, row: NDArray[np.intp], predictor: NDArray[np.intp]
    ) -> Iterator[tuple[slice, Probabilities]]:
        """In batches, each `row` of `codes` with one `predictor` taken from that row of `others`.

        Trees are quicker where `row` is sorted, since each row then takes much the last one's path.
        """
        widths = [at.stop - at.start for at in self.columns.values()]
        owner = np.repeat(np.arange(len(widths)), widths)
        for first in range(0, len(row), SWAPS_PER_BATCH):
            batch = slice(first, first + SWAPS_PER_BATCH)
            other = np.broadcast_to(others, codes.shape)[row[batch]]
            swapped = np.where(owner == predictor[batch, None], other, codes[row[batch]])
            yield batch, self.predict_codes(swapped)


def fit_learner(learner: Learner, training: Training) -> Fitted:
    """Fits a copy of the learner."""
    fitted, examples = learn_encoding(learner, training)
    fitted.learner.fit(examples)
    return fitted


def learn_encoding(
    learner: Learner, training: Training, place: LearnedPlace | None = None
) -> tuple[Fitted, Examples]:
    """A `Fitted` whose copy of the learner is yet to be fitted, and the examples to fit it on.

    Patterns that only test rows have are dropped first, so the encoding learns nothing from them.
    `place` spares the search for neighbours, where it has been made for these rows already.
    """
    training = training.without_unused_patterns()
    counts = training.count_classes()
    n_held_out = training.sample(HELD_OUT_SHARE, np.random.default_rng(0))
    vocabulary = learn_vocabulary(training.patterns, training.kinds, counts.sum(axis=1))
    codes = to_codes(training.patterns, vocabulary)
    if not (learner.uses_place and training.has_place):
        held_out = training.count_classes(n_held_out)
        examples = Examples(codes, vocabulary, counts, held_out, training.design_effect())
        return Fitted(copy(learner), vocabulary), examples
    # Place tells a pattern's bundles apart, so each bundle becomes a row of its own.
    neighbourhood, place_codes = place or learn_neighbourhood(training)
    bundles = training.bundles
    in_class = np.eye(len(training.classes), dtype=np.int64)[bundles["severity"]]
    examples = Examples(
        np.hstack([codes[bundles["pattern"]], place_codes]),
        vocabulary + neighbourhood.vocabulary,
        in_class * bundles[["n_rows"]].to_numpy(),
        in_class * n_held_out[:, None],
        training.design_effect(),
        place_codes.shape[1],
    )
    return Fitted(copy(learner), vocabulary, neighbourhood), examples


def expand(counts: Counts) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The pattern and the class of every single collision."""
    pattern, severity = np.divmod(
        np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1]
    )
    return pattern, severity
