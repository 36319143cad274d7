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
