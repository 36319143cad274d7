"""Out-of-fold probabilities of one model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.features.split import Split
from severity_assets.models.build import build_learner, divide
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.importance import measure_importance
from severity_assets.models.learner import Fitted, Learner, Probabilities, fit_learner
from severity_assets.models.parallel import run_tasks, single_threaded
from severity_assets.models.predictions import Predictions

EXPLAINED_FAMILIES = ("logistic", "boosting")


def cross_validate(
    spec: ModelSpec,
    bundles: Bundles,
    dask_scheduler: str | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> Predictions:
    parts = divide(build_learner(spec, bundles.classes))
    splits = list(bundles.folds.splits())
    tasks = [
        (part, split.repeat, split.fold, spec.family in EXPLAINED_FAMILIES and split.repeat == 0)
        for split in splits
        for part, _ in parts
    ]
    shape = (bundles.folds.n_repeats, len(bundles.n_rows), len(bundles.classes))
    probabilities, importance = np.full(shape, np.nan), []
    with run_tasks(_fit_and_test, bundles, tasks, dask_scheduler) as results:
        for done, split in enumerate(splits, start=1):
            predicted, measured = zip(*(next(results) for _ in parts), strict=True)
            sizes = [size for _, size in parts]
            probabilities[split.repeat, split.test] = np.average(predicted, axis=0, weights=sizes)
            importance += [each for each in measured if each is not None]
            progress(f"{spec.name}: fold {done} of {len(splits)}")
    return Predictions(probabilities, np.array(importance))


def fold_fit(spec: ModelSpec, bundles: Bundles, predictions: Predictions, split: Split) -> Fitted:
    """The fit behind this split's probabilities: from memory, or else made again exactly."""
    if fitted := predictions.fits.get((split.repeat, split.fold)):
        return fitted
    with single_threaded():
        return fit_learner(build_learner(spec, bundles.classes), bundles.training(split.train))


def _fit_and_test(
    bundles: Bundles, learner: Learner, repeat: int, fold: int, explain: bool
) -> tuple[Probabilities, NDArray[np.float64] | None]:
    split = bundles.folds.split(repeat, fold)
    fitted = fit_learner(learner, bundles.training(split.train))
    distinct, position = np.unique(bundles.pattern[split.test], return_inverse=True)
    predicted = fitted.predict(bundles.patterns.iloc[distinct])[position]
    if not explain:
        return predicted, None
    return predicted, measure_importance(fitted, bundles, split.test, np.random.default_rng(fold))
