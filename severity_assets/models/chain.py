"""Ordered classes as a chain of yes-or-no steps: given at least this class, is it worse?

Each step asks the same kind of question of fewer rows, so a rare class borrows strength from the
steps below it. The steps do not depend on one another, and are fitted side by side.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix, Vocabulary, blocks_of
from severity_assets.models.learner import Examples, Learner, Probabilities
from severity_assets.models.parallel import local_workers

Floats = NDArray[np.float64]

CERTAIN = 1000.0
"""Log odds that give a probability of exactly 1, for a step that has seen only one answer."""
MIN_CASES_FOR_PLACE = 100
"""A step with fewer rows of either answer would only learn by heart where they happened."""


@dataclass(frozen=True)
class Step:
    model: Any
    """None for a step that has seen only one answer."""
    offset: float


class OrdinalChain(Learner):
    uses_place = True
    steps_: list[Step]

    def fit(self, examples: Examples) -> Self:
        self.learn_design(examples)
        ranks = range(examples.counts.shape[1] - 1)
        with local_workers() as workers:
            steps = [workers.submit(self.fit_step, examples, rank) for rank in ranks]
            self.steps_ = [workers.result(step) for step in steps]
        return self

    def fit_step(self, examples: Examples, rank: int) -> Step:
        rows = examples.counts[:, rank:].any(axis=1)
        answers, held_out = (
            np.column_stack([counts[rows, rank], counts[rows, rank + 1 :].sum(axis=1)])
            for counts in (examples.counts, examples.held_out)
        )
        has_same, has_worse = answers[:, 0].any(), answers[:, 1].any()
        if not (has_same and has_worse):
            return Step(None, CERTAIN if has_worse else -CERTAIN)
        codes = examples.codes[rows]
        if examples.n_place_columns and answers.sum(axis=0).min() < MIN_CASES_FOR_PLACE:
            codes[:, -examples.n_place_columns :] = np.nan
        step = replace(examples, codes=codes, counts=answers, held_out=held_out)
        model, log_odds = self.fit_binary(step)
        return Step(model, 0.0 if log_odds is None else _offset(log_odds, answers))

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        log_odds = np.tile([step.offset for step in self.steps_], (len(codes), 1))
        for rows in blocks_of(codes):
            x = self.design(codes[rows], vocabulary)
            for rank, step in enumerate(self.steps_):
                if step.model is not None:
                    log_odds[rows, rank] += self.log_odds(step.model, x)
        worse, ones = expit(log_odds), np.ones((len(codes), 1))
        return np.hstack([ones, worse.cumprod(axis=1)]) * np.hstack([1 - worse, ones])

    @abstractmethod
    def learn_design(self, examples: Examples) -> None:
        """Learns, from all the training rows, what `design` needs."""

    @abstractmethod
    def design(self, codes: Matrix, vocabulary: Vocabulary) -> Any:
        """The rows as the steps' models take them."""

    @abstractmethod
    def fit_binary(self, step: Examples) -> tuple[Any, Floats | None]:
        """A model of two classes, same and worse, and its log odds for the rows that it saw.

        Those are None where the model needs no offset.
        """

    @abstractmethod
    def log_odds(self, model: Any, x: Any) -> Floats: ...


def weighted_rows(x: NDArray[Any], answers: NDArray[Any]) -> tuple[NDArray[Any], Counts, Floats]:
    """scikit-learn's X, y and sample_weight: a row for each answer that a pattern has."""
    pattern, worse = np.nonzero(answers)
    return x[pattern], worse, answers[pattern, worse].astype(np.float64)


def _offset(log_odds: Floats, answers: Counts) -> float:
    """Makes a step expect as many training cases as there are. Shrinkage leaves rare ones short."""
    n_rows, n_worse = answers.sum(axis=1).astype(np.float64), answers[:, 1].sum()
    return float(brentq(lambda by: n_rows @ expit(log_odds + by) - n_worse, -50, 50, xtol=1e-9))
