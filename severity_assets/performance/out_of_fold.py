"""One repeat's out-of-fold predictions beside the truth: what every figure is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.models.predictions import Predictions, log_losses
from severity_assets.performance.intervals import Estimate, Floats, mean_of
from severity_assets.performance.ranking import Ranking


@dataclass(frozen=True)
class OutOfFold:
    severity: NDArray[np.int64]
    probabilities: Floats
    weight: Floats
    """How many tested rows each bundle stands for: 0 where this repeat does not test it."""

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @cached_property
    def predicted(self) -> NDArray[np.int64]:
        return np.asarray(self.probabilities.argmax(axis=1))

    @cached_property
    def worst(self) -> Ranking:
        """The worst class against the rest, which orders the review list."""
        return self._rank(self.n_classes - 1)

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Each class against the rest."""
        return [*map(self._rank, range(self.n_classes - 1)), self.worst]

    def _rank(self, rank: int) -> Ranking:
        return Ranking(self.probabilities[:, rank], self.severity == rank, self.weight)

    def only(self, rows: NDArray[np.bool_]) -> OutOfFold:
        return OutOfFold(self.severity[rows], self.probabilities[rows], self.weight[rows])

    def confusion(self, decided: NDArray[np.int64]) -> Floats:
        n = self.n_classes
        counts = np.bincount(self.severity * n + decided, self.weight, n * n)
        return counts.astype(np.float64).reshape(n, n)

    def mean(self, values: NDArray[Any]) -> Estimate:
        return mean_of(values, self.weight > 0, self.weight)

    def expected(self, rank: int) -> float:
        """How many tested rows of the class the probabilities add up to."""
        return float((self.weight * self.probabilities[:, rank]).sum())

    def log_loss(self) -> Estimate:
        return self.mean(log_losses(self.probabilities, self.severity))


def split_repeats(bundles: Bundles, predictions: Predictions) -> list[OutOfFold]:
    return [
        read_repeat(bundles.severity, each, bundles.n_rows) for each in predictions.probabilities
    ]


def read_repeat(
    severity: NDArray[np.int64], probabilities: Floats, n_rows: NDArray[np.int64]
) -> OutOfFold:
    """From probabilities that are NaN where the repeat does not test the bundle."""
    is_untested = np.isnan(probabilities[:, 0])
    filled = np.nan_to_num(probabilities) if is_untested.any() else probabilities
    return OutOfFold(severity, filled, np.where(is_untested, 0.0, n_rows))
