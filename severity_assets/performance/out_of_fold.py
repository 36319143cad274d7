"""One repeat's out-of-fold predictions beside the truth: what every figure is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.models.predictions import PROBABILITY_FLOOR, Predictions
from severity_assets.performance.intervals import Estimate, Floats, mean_of
from severity_assets.performance.ranking import Ranking


@dataclass(frozen=True)
class OutOfFold:
    severity: NDArray[np.int64]
    probabilities: Floats
    weight: Floats
    """How many tested rows each case stands for: 0 where this repeat does not test it."""

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @cached_property
    def predicted(self) -> NDArray[np.int64]:
        return np.asarray(self.probabilities.argmax(axis=1))

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Each class against the rest."""
        columns = enumerate(self.probabilities.T)
        return [Ranking(score, self.severity == rank, self.weight) for rank, score in columns]

    def only(self, rows: NDArray[np.bool_]) -> "OutOfFold":
        return OutOfFold(self.severity[rows], self.probabilities[rows], self.weight[rows])

    def confusion(self, decided: NDArray[np.int64]) -> Floats:
        n = self.n_classes
        counts = np.bincount(self.severity * n + decided, self.weight, n * n)
        return counts.astype(np.float64).reshape(n, n)

    def mean(self, values: NDArray[Any]) -> Estimate:
        return mean_of(values, self.weight > 0, self.weight)

    def log_loss(self) -> Estimate:
        given = self.probabilities[np.arange(len(self.severity)), self.severity]
        return self.mean(-np.log(given.clip(min=PROBABILITY_FLOOR)))

    def class_figures(self, rank: int) -> dict[str, Estimate]:
        actual, named = self.severity == rank, self.predicted == rank
        return {
            "precision": mean_of(actual, named, self.weight),
            "recall": mean_of(named, actual, self.weight),
            "roc_auc": self.rankings[rank].roc_auc(),
            "average_precision": self.rankings[rank].average_precision(),
        }


def split_repeats(bundles: Bundles, predictions: Predictions) -> list[OutOfFold]:
    return [
        OutOfFold(
            bundles.severity,
            np.nan_to_num(each),
            np.where(np.isnan(each[:, 0]), 0.0, bundles.n_rows),
        )
        for each in predictions.probabilities
    ]
