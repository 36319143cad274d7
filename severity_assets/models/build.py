"""From a catalog entry to learners that are ready to fit."""

from importlib.util import find_spec

from severity_assets.errors import SeverityError
from severity_assets.models.baseline import MajorityBaseline
from severity_assets.models.boosting import OrdinalBoosting
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.learner import Learner
from severity_assets.models.logistic import OrdinalLogistic
from severity_assets.models.outside import OutsideClassifier, build_classifier

TREES_PER_PART = 25


def build_learner(spec: ModelSpec, classes: list[str]) -> Learner:
    options = dict(spec.options)
    if isinstance(options.get("class_weight"), dict):
        options["class_weight"] = [options["class_weight"].get(name, 1.0) for name in classes]
    if spec.package == "imblearn" and not find_spec("imblearn"):
        raise SeverityError(
            f"{spec.name} needs imbalanced-learn. In the checkout: pip install '.[imbalanced]'"
        )
    match spec.family:
        case "baseline":
            return MajorityBaseline()
        case "logistic":
            return OrdinalLogistic(**options)
        case "boosting":
            return OrdinalBoosting(**options)
        case "forest":
            return CollapsedForest(**options)
        case "resampled":
            from severity_assets.models.resampled import ResampledForest

            return ResampledForest(**options)
        case "outside":
            key = f"models.custom.{spec.name}"
            path, parameters = options["classifier"], options["parameters"]
            classifier = build_classifier(key, path, parameters, options["seed"])
            return OutsideClassifier(classifier, options.get("class_weight"))


def divide(learner: Learner) -> list[tuple[Learner, int]]:
    """Parts, with their sizes, whose weighted mean is the learner's prediction.

    Small parts keep every core busy, and only a few trees in memory. They do not depend on the
    number of cores, so neither do the results.
    """
    if not isinstance(learner, CollapsedForest):
        return [(learner, 1)]
    parts: list[tuple[Learner, int]] = []
    for first in range(0, learner.n_trees, TREES_PER_PART):
        n_trees = min(TREES_PER_PART, learner.n_trees - first)
        parts.append((CollapsedForest(n_trees, learner.class_weight, learner.seed, first), n_trees))
    return parts
