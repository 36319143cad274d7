"""Out-of-fold probabilities of one model.

Each fold is a few tasks, so that five folds keep two cores or twenty busy: one that encodes the
training rows, one for each step of a chain or part of a forest, and one that puts them together.
"""

import time
from collections import deque
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from severity_assets.errors import Tell, stay_quiet
from severity_assets.features.bundles import Bundles
from severity_assets.features.split import Split
from severity_assets.features.vocabulary import Matrix
from severity_assets.models.build import build_learner, divide
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.chain import OrdinalChain, Step
from severity_assets.models.cluster import cluster_workers
from severity_assets.models.importance import measure_importance
from severity_assets.models.learner import (
    Examples,
    Fitted,
    Learner,
    Probabilities,
    fit_learner,
    learn_encoding,
)
from severity_assets.models.parallel import Workers, local_workers, single_threaded
from severity_assets.models.predictions import Predictions


@dataclass(frozen=True)
class EncodedSplit:
    unfitted: Fitted
    training: Examples
    test_codes: Matrix
    """The distinct test rows."""
    position: NDArray[np.int64]
    """Each test bundle's row in `test_codes`."""


@dataclass(frozen=True)
class Tested:
    probabilities: Probabilities
    importance: NDArray[np.float64] | None = None
    fitted: Fitted | None = None


def cross_validate(
    spec: ModelSpec,
    bundles: Bundles,
    dask_scheduler: str | None = None,
    progress: Tell = stay_quiet,
) -> Predictions:
    learner, splits = build_learner(spec, bundles.classes), list(bundles.folds.splits())
    shape = (bundles.folds.n_repeats, len(bundles.n_rows), len(bundles.classes))
    probabilities, importance, fits = np.full(shape, np.nan), [], {}
    with cluster_workers(dask_scheduler) if dask_scheduler else local_workers() as workers:
        started, results = time.monotonic(), _test_splits(workers, bundles, learner, splits)
        for done, split in enumerate(splits, start=1):
            tested, n_under_way = next(results)
            probabilities[split.repeat, split.test] = tested.probabilities
            if tested.fitted is not None:
                importance.append(tested.importance)
                fits[split.repeat, split.fold] = tested.fitted
            left = word_time_left(time.monotonic() - started, done + n_under_way / 2, len(splits))
            progress(f"{spec.name}: fold {done} of {len(splits)}{left}")
    predictions = Predictions(probabilities, np.array(importance))
    predictions.fits.update(fits)
    return predictions


def fold_fit(spec: ModelSpec, bundles: Bundles, predictions: Predictions, split: Split) -> Fitted:
    """The fit behind this split's probabilities: from memory, or else made again exactly."""
    if fitted := predictions.fits.get((split.repeat, split.fold)):
        return fitted
    with single_threaded():
        return fit_learner(build_learner(spec, bundles.classes), bundles.training(split.train))


def word_time_left(elapsed_seconds: float, n_done: float, n_folds: int) -> str:
    seconds = elapsed_seconds * (n_folds - n_done) / n_done
    if seconds < 1:
        return ""
    return (
        f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"
    )


def _test_splits(
    workers: Workers, bundles: Bundles, learner: Learner, splits: list[Split]
) -> Iterator[tuple[Tested, int]]:
    """Each fold in order, with the number of folds that are still under way.

    Only enough are under way to fill the threads, since each holds its rows.
    """
    shared, parts = workers.share(bundles), divide(learner)
    under_way: deque[Any] = deque()
    for split in splits:
        encoded = workers.submit(_encode, shared, learner, split.repeat, split.fold)
        if isinstance(learner, OrdinalChain):
            ranks = range(len(bundles.classes) - 1)
            steps = [workers.submit(_fit_step, encoded, rank) for rank in ranks]
            tested = workers.submit(_test_chain, shared, split.repeat, split.fold, encoded, *steps)
        else:
            predicted = [workers.submit(_fit_and_predict, encoded, part) for part, _ in parts]
            tested = workers.submit(_average, [size for _, size in parts], *predicted)
        under_way.append(tested)
        if (len(under_way) - 1) * len(parts) >= workers.n_threads:
            yield workers.result(under_way.popleft()), len(under_way)
    while under_way:
        yield workers.result(under_way.popleft()), len(under_way)


def _encode(bundles: Bundles, learner: Learner, repeat: int, fold: int) -> EncodedSplit:
    split = bundles.folds.split(repeat, fold)
    unfitted, training = learn_encoding(learner, bundles.training(split.train))
    if isinstance(unfitted.learner, OrdinalChain):
        unfitted.learner.learn_design(training)
    test = np.flatnonzero(split.test)
    identity = test if unfitted.neighbourhood else bundles.pattern[test]
    _, first, position = np.unique(identity, return_index=True, return_inverse=True)
    return EncodedSplit(unfitted, training, unfitted.encode(*bundles.select(test[first])), position)


def _fit_step(encoded: EncodedSplit, rank: int) -> Step:
    chain = encoded.unfitted.learner
    assert isinstance(chain, OrdinalChain)
    return chain.fit_step(encoded.training, rank)


def _test_chain(
    bundles: Bundles, repeat: int, fold: int, encoded: EncodedSplit, *steps: Step
) -> Tested:
    chain = copy(encoded.unfitted.learner)
    assert isinstance(chain, OrdinalChain)
    chain.steps_ = list(steps)
    fitted = replace(encoded.unfitted, learner=chain)
    probabilities = fitted.predict_codes(encoded.test_codes)[encoded.position]
    if repeat > 0:
        return Tested(probabilities)
    test, rng = bundles.folds.split(repeat, fold).test, np.random.default_rng(fold)
    counts = np.zeros((len(encoded.test_codes), len(bundles.classes)), dtype=np.int64)
    np.add.at(counts, (encoded.position, bundles.severity[test]), bundles.n_rows[test])
    return Tested(
        probabilities, measure_importance(fitted, encoded.test_codes, counts, rng), fitted
    )


def _fit_and_predict(encoded: EncodedSplit, part: Learner) -> Probabilities:
    fitted = replace(encoded.unfitted, learner=copy(part).fit(encoded.training))
    return fitted.predict_codes(encoded.test_codes)[encoded.position]


def _average(sizes: list[int], *predicted: Probabilities) -> Tested:
    return Tested(np.average(predicted, axis=0, weights=sizes))
