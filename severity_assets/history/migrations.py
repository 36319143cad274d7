"""Reads what format 1 stored as if it were of today's format. It writes nothing.

A metrics.json of format 1 needs no migration. Its fits name classes that are gone, so a model is
given the family and options with which its training rows yield the same fit again.
"""

import json
import zipfile
from pathlib import Path
from typing import Any

Document = dict[str, Any]

_OBJECT = object()
"""Stands for a value in a skops file's schema that is not plain JSON."""
_LOGISTIC = {"solver": "newton-cholesky"}
_BOOSTING = {
    "rounds": 50,
    "learning_rate": 0.15,
    "n_leaves": 12,
    "l2": 20,
    "column_share": 0.5,
    "n_bins": None,
}


def upgrade_record(record: Document, folder: Path) -> Document:
    metrics = _read_metrics(folder)
    data = metrics["data"] if metrics else {"predictors": [], "data_hash": None}
    origin = {"file": None, "predictors": data["predictors"], "data_hash": data["data_hash"]}
    accepted_model = record["model"] or (metrics["recommended"] if metrics else None)
    return record | {
        "format_version": 2,
        "lineage": record["series"],
        "origins": [origin],
        "accepted_model": accepted_model if record["accepted"] else None,
        "in_use_since": record["model_saved"],
    }


def upgrade_card(card: Document, folder: Path) -> Document:
    """The options come from its evaluation's settings or, if it was copied alone, from its fit."""
    metrics, period = _read_metrics(folder.parent), []
    if metrics and metrics["evaluation"] == card["evaluation"]:
        period = metrics["data"]["period"]
        settings = metrics["settings"]
        seed, n_trees = settings["validation"]["seed"], settings["forest"]["trees"]
        custom = settings["models"]["custom"].get(card["name"])
    else:
        seed, n_trees, custom = _read_options(folder / "estimator.skops", card["classes"])
    family, options = _find_family(card["name"], seed, n_trees, custom)
    # Without a time zone, format 1 took the hour of a time in UTC as it was written.
    description = card["description"] | {"date": card["description"]["date"] | {"as_written": True}}
    return card | {
        "family": family,
        "options": options,
        "period": period,
        "description": description,
    }


def _read_metrics(evaluation: Path) -> Document | None:
    """None if the file is lost or damaged, which did not keep a model from scoring."""
    try:
        metrics: Document = json.loads((evaluation / "metrics.json").read_bytes())
    except OSError, ValueError:
        return None
    return metrics


def _find_family(
    name: str, seed: int, n_trees: int, custom: Document | None
) -> tuple[str, Document]:
    forest = {"seed": seed, "n_trees": n_trees}
    undersampled = {
        "seed": seed,
        "classifier": "imblearn.ensemble.BalancedRandomForestClassifier",
        "parameters": {"n_estimators": n_trees},
    }
    built_in: dict[str, tuple[str, Document]] = {
        "majority_baseline": ("baseline", {}),
        "ordinal_logistic": ("logistic", _LOGISTIC),
        "ordinal_boosting": ("boosting", _BOOSTING | {"seed": seed}),
        "forest_unweighted": ("forest", forest),
        "forest_balanced": ("forest", forest | {"class_weight": "balanced"}),
        "forest_balanced_subsample": ("forest", forest | {"class_weight": "balanced_subsample"}),
        "forest_oversampled": ("resampled", forest | {"method": "copies"}),
        "forest_smote": ("resampled", forest | {"method": "smote"}),
        "forest_undersampled": ("outside", undersampled),
    }
    if name in built_in or custom is None:
        return built_in[name]
    if custom["classifier"] is None:
        return "forest", forest | {"class_weight": custom["class_weight"]}
    return "outside", custom | {"seed": seed}


def _read_options(estimator: Path, classes: list[str]) -> tuple[int, int, Document]:
    """The seed, the number of trees and the `models.custom` entry, from a skops file's schema.

    The schema is read as plain JSON, so nothing that it names is imported or built.
    """
    with zipfile.ZipFile(estimator) as archive:
        learner = json.loads(archive.read("schema.json"))
    own = _read_attributes(learner)
    weights = own.get("class_weight")
    custom: Document = {
        "classifier": None,
        "class_weight": (
            dict(zip(classes, weights, strict=True)) if isinstance(weights, list) else None
        ),
    }
    if "classifier" not in own:
        return own.get("seed", 0), own.get("n_trees", 0), custom
    classifier = learner["content"]["content"]["classifier"]
    # Before it is fitted, a classifier holds its parameters, and objects that it makes itself.
    parameters = {
        name: value
        for name, value in _read_attributes(classifier).items()
        if value is not _OBJECT and not name.startswith("_")
    }
    custom["classifier"] = f"{classifier['__module__']}.{classifier['__class__']}"
    seed, n_trees = parameters.get("random_state", 0), parameters.get("n_estimators", 0)
    return seed, n_trees, custom | {"parameters": parameters}


def _read_attributes(node: Document) -> Document:
    return {name: _read_value(each) for name, each in node["content"]["content"].items()}


def _read_value(node: Document) -> object:
    if node["__loader__"] == "JsonNode":
        return json.loads(node["content"])
    if node["__loader__"] in ("ListNode", "TupleNode"):
        return [_read_value(each) for each in node["content"]]
    return _OBJECT
