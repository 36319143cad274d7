"""Today's learners around the fits that format 1 stored.

NumPy and scikit-learn change their random draws between releases, so a model that makes any would
not come out the same if it were fitted again.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.vocabulary import Matrix
from severity_assets.history.migrations import Document
from severity_assets.models.binning import Category, Number
from severity_assets.models.boosting import OrdinalBoosting
from severity_assets.models.build import build_learner
from severity_assets.models.chain import Floats, Step
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.learner import Fitted
from severity_assets.scoring.estimator import load_trusted
from severity_assets.scoring.saved import SavedCard

FAMILIES = ("boosting", "forest", "resampled", "outside")
"""The others draw nothing at random, and are fitted again."""


@dataclass(frozen=True)
class StoredTree:
    """The arrays of a tree of scikit-learn 1.9, which later versions cannot load."""

    nodes: NDArray[Any]
    values: Floats

    def predict(self, x: Matrix, check_input: bool) -> Floats:
        """Called as scikit-learn's is. The fields are copied so that each is contiguous."""
        left, right, feature, threshold = (
            self.nodes[name].copy()
            for name in ("left_child", "right_child", "feature", "threshold")
        )
        node, rows = np.zeros(len(x), dtype=np.intp), np.arange(len(x))
        while len(rows := rows[left[node[rows]] >= 0]):
            at = node[rows]
            node[rows] = np.where(x[rows, feature[at]] <= threshold[at], left[at], right[at])
        return self.values[node, :, 0]


def unpack_format_1(card: SavedCard, content: bytes, packages: Collection[str]) -> Fitted:
    # An outside classifier calls its own trees, so they must stay scikit-learn's.
    as_data = ("severity_assets.",) + (() if card.family == "outside" else ("sklearn.tree.",))
    stored = load_trusted(_without_classes(content, as_data), packages)
    learner = build_learner(card.spec, card.classes)
    if isinstance(learner, OrdinalBoosting):
        means = stored["level_means_"]
        learner.columns_ = [
            Category(index, means[each.name]) if each.name in means else Number(index, None)
            for index, each in enumerate(card.vocabulary)
        ]
        learner.steps_ = [
            Step(None if booster is None else [(booster, booster.n_iter_)], offset)
            for booster, offset in stored["steps_"]
        ]
    elif isinstance(learner, CollapsedForest):
        _fill_forest(learner, stored)
    elif card.family == "resampled":
        forest = stored["forest_"]
        vars(learner)["forest_"] = _fill_forest(CollapsedForest(forest["n_trees"]), forest)
    else:
        vars(learner).update({name: each for name, each in stored.items() if name.endswith("_")})
    return Fitted(learner, card.vocabulary)


def _fill_forest(forest: CollapsedForest, stored: Document) -> CollapsedForest:
    trees = [tree["tree_"] for tree in stored["trees_"]]
    forest.axes_ = stored["axes_"]
    forest.trees_ = [StoredTree(tree["nodes"], tree["values"]) for tree in trees]
    return forest


def _without_classes(content: bytes, modules: tuple[str, ...]) -> bytes:
    """The skops file, with each object of these modules as a dictionary of its attributes."""
    rewritten = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            member = old.read(name)
            if name == "schema.json":
                schema = json.loads(member, object_hook=partial(_as_attributes, modules))
                member = json.dumps(schema).encode()
            new.writestr(name, member)
    return rewritten.getvalue()


def _as_attributes(modules: tuple[str, ...], node: Document) -> Document:
    return node | node["content"] if str(node.get("__module__")).startswith(modules) else node
