"""A fitted model, and its ratings of rows that may lack some of its predictors."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.errors import Tell, stay_quiet
from severity_assets.features.encode import collapse
from severity_assets.features.training import PLACE, Training
from severity_assets.findings.reasons import explain
from severity_assets.models.cluster import open_workers
from severity_assets.models.learner import Fitted, Probabilities, fit_learner
from severity_assets.models.parallel import local_workers
from severity_assets.progress import word_time_left
from severity_assets.scoring.card import Card
from severity_assets.scoring.estimator import pack_fit, submit_final
from severity_assets.scoring.saved import FinalFit

Positions = NDArray[np.intp]
_Fit = tuple[Fitted, Training]

MAX_REFITS = 8
MIN_ROWS_PER_CORE = 5_000
MAX_ROWS_PER_PART = 20_000


@dataclass(frozen=True)
class Ratings:
    probabilities: Probabilities
    reasons: NDArray[np.object_]


@dataclass(frozen=True, repr=False)
class Model:
    card: Card
    fitted: Fitted
    training: Training
    _refits: dict[tuple[str, ...], _Fit] = field(default_factory=dict, init=False)
    """Kept by their predictors, because the files of one source tend to lack the same ones."""

    def __repr__(self) -> str:
        return f"<Model: {self.describe()}>"

    def describe(self) -> str:
        return self.card.describe(self.training.bundles["n_rows"].sum())

    def pack(self) -> FinalFit:
        return pack_fit(self.card.spec, self.fitted, self.training)

    def rate(
        self,
        predictors: pd.DataFrame,
        points: pd.DataFrame,
        known: pd.DataFrame,
        progress: Tell = stay_quiet,
    ) -> Ratings:
        """`known` tells, by row and predictor, which of the imputed values may be used.

        Any value put in place of an absent one would be taken as evidence. So such rows get a
        model refitted, on the saved training rows, with only the predictors that they have.
        """
        ratings, started = self.rate_unknown(len(known)), time.monotonic()
        with local_workers() as workers:
            batches = []
            for names, rows in _batch_by_gaps(known):
                fit = workers.submit(self._fit_with, names)
                examples, position = _pick_examples(predictors, names, rows)
                n_parts = _count_parts(len(examples), workers.n_threads)
                parts = [
                    workers.submit(self._rate_part, fit, predictors.iloc[part], points.iloc[part])
                    for part in np.array_split(examples, n_parts)
                ]
                batches.append((rows, position, parts))
            tasks = [part for *_, parts in batches for part in parts]
            for n_done, task in enumerate(tasks, start=1):
                workers.result(task)
                left = word_time_left(time.monotonic() - started, n_done, len(tasks))
                progress(f"{n_done / len(tasks):.0%} scored{left}")
            for rows, position, parts in batches:
                rated = join_ratings([workers.result(part) for part in parts])
                ratings.probabilities[rows] = rated.probabilities[position]
                ratings.reasons[rows] = rated.reasons[position]
        return ratings

    def rate_unknown(self, n_rows: int) -> Ratings:
        """Rows of which nothing is known get the training rows' class shares, and no reason."""
        counts = self.training.count_classes().sum(axis=0)
        probabilities = np.tile(counts / counts.sum(), (n_rows, 1))
        return Ratings(probabilities, np.full(n_rows, "", dtype=object))

    def _rate_part(self, fit: _Fit, predictors: pd.DataFrame, points: pd.DataFrame) -> Ratings:
        fitted, training = fit
        labels = {name: each.label for name, each in self.card.description.predictors.items()}
        reasons = explain(fitted, training, predictors, labels, points)
        return Ratings(fitted.predict(predictors, points), np.array(reasons, dtype=object))

    def _fit_with(self, names: tuple[str, ...]) -> _Fit:
        if set(names) >= set(self.fitted.columns):
            return self.fitted, self.training
        fit = self._refits.get(names)
        if fit is None:
            training = self.training.only(names)
            fit = fit_learner(self.fitted.learner, training), training
            if len(self._refits) <= MAX_REFITS:
                self._refits[names] = fit
        return fit


def _count_parts(n_rows: int, n_threads: int) -> int:
    """As many for each core that is worth using, and each small enough to show progress."""
    n_cores = min(n_threads, ceil(n_rows / MIN_ROWS_PER_CORE))
    return n_cores * ceil(n_rows / n_cores / MAX_ROWS_PER_PART)


def _batch_by_gaps(known: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], Positions]]:
    """Sets of predictors, each with the rows to rate from it. Rows that have none are left out.

    The commonest sets get a batch each. The other rows share the predictors that they all have.
    """
    sets, set_of_row = collapse(known)
    commonest = np.argsort(-np.bincount(set_of_row), kind="stable")
    for batch in [*commonest[:MAX_REFITS, None], commonest[MAX_REFITS:]]:
        rows = np.flatnonzero(np.isin(set_of_row, batch))
        names = tuple(known.columns[sets.iloc[batch].all()])
        if len(rows) and names:
            yield names, rows


def _pick_examples(
    predictors: pd.DataFrame, names: tuple[str, ...], rows: Positions
) -> tuple[Positions, Positions]:
    """One of `rows` for each distinct rating, and each row's position among those."""
    if PLACE in names:
        # Hardly any two rows with coordinates are alike.
        return rows, np.arange(len(rows))
    position = collapse(predictors.iloc[rows][list(names)])[1]
    return rows[np.unique(position, return_index=True)[1]], position


def join_ratings(parts: Sequence[Ratings]) -> Ratings:
    return Ratings(
        np.concatenate([each.probabilities for each in parts]),
        np.concatenate([each.reasons for each in parts]),
    )


def fit_model(card: Card, training: Training, dask_scheduler: str | None = None) -> Model:
    with open_workers(dask_scheduler) as workers:
        return Model(card, workers.result(submit_final(workers, card.spec, training)), training)
