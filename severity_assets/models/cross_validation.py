"""Out-of-fold probabilities of each model.

Each fold is a few tasks, so that five folds keep two cores or twenty busy.
"""

import time
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from severity_assets.errors import Tell
from severity_assets.features.bundles import Bundles
from severity_assets.features.neighbours import learn_neighbourhood
from severity_assets.features.vocabulary import Matrix, to_codes
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.chain import OrdinalChain
from severity_assets.models.fitting import Prepared, fit_part, prepare, submit_fit
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.importance import measure_importance
from severity_assets.models.learner import Fitted, LearnedPlace, Learner, Probabilities
from severity_assets.models.parallel import Workers
from severity_assets.models.pending import Pending
from severity_assets.models.predictions import Predictions
from severity_assets.progress import word_time_left

SplitId = tuple[int, int]
"""A repeat and a fold."""

AT_ONCE_SECONDS = 0.1
"""A fold that is in this soon was fitted ahead of its step, and tells nothing of the pace."""


@dataclass(frozen=True)
class SplitPlace:
    """What one split's training rows say of place. It is slow to find, and every model's alike."""

    learned: LearnedPlace
    test_codes: Matrix


@dataclass(frozen=True)
class HeldBack:
    codes: Matrix
    """The distinct test rows."""
    position: NDArray[np.int64]
    """Each test bundle's row in `codes`."""


@dataclass(frozen=True)
class Tested:
    probabilities: Probabilities
    importance: NDArray[np.float64] | None = None
    fitted: Fitted | None = None


class CrossValidation:
    """One table's folds on the workers. Models are worked on in the order that they are started."""

    def __init__(self, workers: Workers, bundles: Bundles) -> None:
        self.workers, self.bundles, self.shared = workers, bundles, workers.share(bundles)
        self.places: dict[SplitId, Any] = {}

    def start(self, spec: ModelSpec) -> Pending[Predictions]:
        learner = build_learner(spec, self.bundles.classes)
        splits = [(split.repeat, split.fold) for split in self.bundles.folds.splits()]
        tasks = {split: self._submit_test(learner, split) for split in splits}
        n_parts = len(learner.divide()) if isinstance(learner, CollapsedForest) else 1
        return Pending(partial(self._collect, spec, tasks, ceil(self.workers.n_threads / n_parts)))

    def fit_behind(self, spec: ModelSpec, predictions: Predictions, split: SplitId) -> Any:
        """For a task, the fit behind this split's probabilities: from memory, or made again."""
        if fitted := predictions.memory.fits.get(split):
            return self.workers.share(fitted)
        learner = build_learner(spec, self.bundles.classes)
        prepared, _ = self._submit_preparation(learner, split)
        return submit_fit(self.workers, learner, len(self.bundles.classes), prepared)

    def _submit_preparation(self, learner: Learner, split: SplitId) -> tuple[Any, Any]:
        """The futures of the `Prepared` and, if the learner uses one, of the `SplitPlace`."""
        place = None
        if learner.uses_place and self.bundles.has_place:
            if split not in self.places:
                self.places[split] = self.workers.submit(_learn_place, self.shared, split)
            place = self.places[split]
        return self.workers.submit(_prepare, self.shared, split, learner, place), place

    def _submit_test(self, learner: Learner, split: SplitId) -> Any:
        submit = self.workers.submit
        prepared, place = self._submit_preparation(learner, split)
        held_back = submit(_hold_back, self.shared, split, prepared, place)
        if isinstance(learner, CollapsedForest):
            # Each part is tested where it was grown, so that few trees are ever in memory.
            parts = learner.divide()
            predicted = [submit(_fit_and_predict, prepared, part, held_back) for part in parts]
            return submit(_average, [part.n_trees for part in parts], *predicted)
        fitted = submit_fit(self.workers, learner, len(self.bundles.classes), prepared)
        return submit(_test, self.shared, split, fitted, held_back)

    def _collect(
        self, spec: ModelSpec, tasks: dict[SplitId, Any], n_at_once: int, tell: Tell
    ) -> Predictions:
        bundles, n_splits, started = self.bundles, len(tasks), time.monotonic()
        shape = (bundles.folds.n_repeats, len(bundles.n_rows), len(bundles.classes))
        probabilities, importance, fits, n_ahead = np.full(shape, np.nan), [], {}, 0
        for done, split in enumerate(bundles.folds.splits(), start=1):
            tested = self.workers.result(tasks.pop((split.repeat, split.fold)))
            probabilities[split.repeat, split.test] = tested.probabilities
            if tested.fitted is not None:
                importance.append(tested.importance)
                fits[split.repeat, split.fold] = tested.fitted
            elapsed, left = time.monotonic() - started, ""
            if elapsed < AT_ONCE_SECONDS:
                n_ahead = done
            else:
                n_begun = done + min(n_at_once, len(tasks)) / 2
                left = word_time_left(elapsed, n_begun - n_ahead, n_splits - n_ahead)
            tell(f"{spec.name}: fold {done} of {n_splits}{left}")
        predictions = Predictions(probabilities, np.array(importance))
        predictions.memory.fits = fits
        elapsed = time.monotonic() - started
        predictions.memory.seconds_per_fit = elapsed * min(n_at_once / n_splits, 1)
        return predictions


def _learn_place(bundles: Bundles, split: SplitId) -> SplitPlace:
    rows = bundles.folds.split(*split)
    neighbourhood, codes = learn_neighbourhood(bundles.training(rows.train))
    points = bundles.points[rows.test]
    return SplitPlace((neighbourhood, codes), neighbourhood.encode(points, len(points)))


def _prepare(
    bundles: Bundles, split: SplitId, learner: Learner, place: SplitPlace | None
) -> Prepared:
    training = bundles.training(bundles.folds.split(*split).train)
    return prepare(learner, training, place.learned if place else None)


def _hold_back(
    bundles: Bundles, split: SplitId, prepared: Prepared, place: SplitPlace | None
) -> HeldBack:
    patterns = bundles.pattern[bundles.folds.split(*split).test]
    distinct, position = np.unique(patterns, return_inverse=True)
    codes = to_codes(bundles.patterns.iloc[distinct], prepared.unfitted.vocabulary)
    if place:
        return HeldBack(np.hstack([codes[position], place.test_codes]), np.arange(len(position)))
    return HeldBack(codes, position)


def _test(bundles: Bundles, split: SplitId, fitted: Fitted, held_back: HeldBack) -> Tested:
    (repeat, fold), codes, position = split, held_back.codes, held_back.position
    probabilities = fitted.predict_codes(codes)[position]
    if repeat > 0 or not isinstance(fitted.learner, OrdinalChain):
        return Tested(probabilities)
    test, rng = bundles.folds.split(*split).test, np.random.default_rng(fold)
    counts = np.zeros((len(codes), len(bundles.classes)), dtype=np.int64)
    np.add.at(counts, (position, bundles.severity[test]), bundles.n_rows[test])
    return Tested(probabilities, measure_importance(fitted, codes, counts, rng), fitted)


def _fit_and_predict(prepared: Prepared, part: Learner, held_back: HeldBack) -> Probabilities:
    return fit_part(prepared, part).predict_codes(held_back.codes)[held_back.position]


def _average(sizes: list[int], *predicted: Probabilities) -> Tested:
    return Tested(np.average(predicted, axis=0, weights=sizes))
