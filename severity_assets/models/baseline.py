"""The model that every other must beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from severity_assets.features.vocabulary import Matrix, Vocabulary
from severity_assets.models.learner import Examples, Learner, Probabilities


@dataclass
class MajorityBaseline(Learner):
    """Gives every collision the training rows' class shares."""

    def fit(self, examples: Examples) -> Self:
        self.shares_ = examples.counts.sum(axis=0) / examples.counts.sum()
        return self

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        return np.tile(self.shares_, (len(codes), 1))
