"""A fitted model, and its ratings of rows that may lack some of its predictors."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.features.encode import collapse
from severity_assets.features.training import PLACE, Training
from severity_assets.findings.reasons import explain
from severity_assets.models.learner import Fitted, Probabilities, fit_learner
from severity_assets.models.parallel import single_threaded
from severity_assets.scoring.card import Card
from severity_assets.scoring.estimator import final_training, fit_spec, pack_fit
from severity_assets.scoring.saved import FinalFit

MAX_REFITS = 8


@dataclass(frozen=True)
class Ratings:
    probabilities: Probabilities
    reasons: NDArray[np.object_]


@dataclass(frozen=True, repr=False)
class Model:
    card: Card
    fitted: Fitted
    training: Training
    _refits: dict[tuple[str, ...], tuple[Fitted, Training]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Model: {self.describe()}>"

    def describe(self) -> str:
        return self.card.describe(self.training.bundles["n_rows"].sum())

    def pack(self) -> FinalFit:
        return pack_fit(self.card.spec, self.fitted, self.training)

    def rate(self, predictors: pd.DataFrame, points: pd.DataFrame, known: pd.DataFrame) -> Ratings:
        """`known` tells, by row and predictor, which of the imputed values may be used.

        Any value put in place of an absent one would be taken as evidence. So such rows get a
        model refitted, on the saved training rows, with only the predictors that they have.
        """
        counts = self.training.count_classes().sum(axis=0)
        probabilities = np.tile(counts / counts.sum(), (len(known), 1))
        reasons = np.full(len(known), "", dtype=object)
        sets, set_of_row = collapse(known)
        commonest = np.argsort(-np.bincount(set_of_row), kind="stable")
        for batch in [*commonest[:MAX_REFITS, None], commonest[MAX_REFITS:]]:
            rows = np.isin(set_of_row, batch)
            names = tuple(known.columns[sets.iloc[batch].all()])
            if rows.any() and names:
                with single_threaded():
                    probabilities[rows], reasons[rows] = self._rate_from(
                        names, predictors[rows], points[rows]
                    )
        return Ratings(probabilities, reasons)

    def _rate_from(
        self, names: tuple[str, ...], predictors: pd.DataFrame, points: pd.DataFrame
    ) -> tuple[Probabilities, list[str]]:
        fitted, training = self._fit_with(names)
        predictors = predictors[list(training.kinds)]
        labels = {name: each.label for name, each in self.card.description.predictors.items()}
        if PLACE in names:
            probabilities = fitted.predict(predictors, points)
            return probabilities, explain(fitted, training, predictors, labels, points)
        distinct, position = collapse(predictors)
        reasons = explain(fitted, training, distinct, labels)
        return fitted.predict(distinct)[position], [reasons[at] for at in position]

    def _fit_with(self, names: tuple[str, ...]) -> tuple[Fitted, Training]:
        if set(names) >= set(self.fitted.columns):
            return self.fitted, self.training
        if names not in self._refits:
            if len(self._refits) > MAX_REFITS:
                self._refits.clear()
            training = self.training.only(names)
            self._refits[names] = fit_learner(self.fitted.learner, training), training
        return self._refits[names]


def make_model(card: Card, bundles: Bundles) -> Model:
    """Fits the model on all rows, in memory."""
    training = final_training(bundles)
    return Model(card, fit_spec(card.spec, training), training)
