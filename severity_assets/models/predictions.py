"""What cross-validating one model leaves behind."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from severity_assets.models.learner import Fitted

PROBABILITY_FLOOR = 1e-6
"""Log loss floors probabilities here, or one confident miss would make it infinite."""


@dataclass
class Memory:
    """What only the process that made the predictions knows. It is never stored."""

    fits: dict[tuple[int, int], Fitted] = field(default_factory=dict)
    """By repeat and fold."""
    seconds_per_fit: float = 0


@dataclass(frozen=True)
class Predictions:
    probabilities: NDArray[np.float64]
    """Out of fold, by repeat, bundle and class. NaN where a repeat does not test the bundle."""
    importance: NDArray[np.float64]
    """By fold and predictor: the rise in log loss and the fall in worst-class AUC when that
    predictor is shuffled. Empty for the models on which it is not measured."""

    @cached_property
    def memory(self) -> Memory:
        return Memory()


def log_losses(
    probabilities: NDArray[np.float64], severity: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Each row's log loss, from its probabilities by class."""
    given = probabilities[np.arange(len(severity)), severity]
    return np.asarray(-np.log(given.clip(min=PROBABILITY_FLOOR)))
