"""One fit as tasks: one that encodes the rows, and one for each step of a chain or forest part."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from severity_assets.features.training import Training
from severity_assets.models.chain import OrdinalChain, Step
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.learner import Examples, Fitted, LearnedPlace, Learner, learn_encoding
from severity_assets.models.parallel import Workers


@dataclass(frozen=True)
class Prepared:
    """What the tasks of one fit share."""

    unfitted: Fitted
    examples: Examples


def prepare(learner: Learner, training: Training, place: LearnedPlace | None = None) -> Prepared:
    unfitted, examples = learn_encoding(learner, training, place)
    if isinstance(unfitted.learner, OrdinalChain):
        unfitted.learner.learn_design(examples)
    return Prepared(unfitted, examples)


def submit_fit(workers: Workers, learner: Learner, n_classes: int, prepared: Any) -> Any:
    """From the future of `prepare`, the future of what `fit_learner` would give."""
    if isinstance(learner, OrdinalChain):
        steps = [
            workers.submit(_fit_step, prepared, rank, needs_gil=True)
            for rank in range(n_classes - 1)
        ]
        return workers.submit(_join_steps, prepared, *steps)
    if isinstance(learner, CollapsedForest):
        parts = [workers.submit(fit_part, prepared, part) for part in learner.divide()]
        return workers.submit(_join_trees, learner, *parts)
    return workers.submit(fit_part, prepared, learner)


def fit_part(prepared: Prepared, part: Learner) -> Fitted:
    return replace(prepared.unfitted, learner=copy(part).fit(prepared.examples))


def _fit_step(prepared: Prepared, rank: int) -> Step:
    chain = prepared.unfitted.learner
    assert isinstance(chain, OrdinalChain)
    return chain.fit_step(prepared.examples, rank)


def _join_steps(prepared: Prepared, *steps: Step) -> Fitted:
    chain = copy(prepared.unfitted.learner)
    assert isinstance(chain, OrdinalChain)
    chain.steps_ = list(steps)
    return replace(prepared.unfitted, learner=chain)


def _join_trees(forest: CollapsedForest, *parts: Any) -> Fitted:
    first: Fitted = parts[0]
    return replace(first, learner=forest.join([part.learner for part in parts]))
