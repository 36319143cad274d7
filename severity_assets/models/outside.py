"""Any scikit-learn classifier as a learner. It sees one row per collision, as it expects to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from severity_assets.errors import SeverityError
from severity_assets.features.vocabulary import Matrix, Vocabulary, to_one_hot
from severity_assets.models.learner import Examples, Learner, Probabilities, expand


@dataclass
class OutsideClassifier(Learner):
    classifier: Any
    class_weight: list[float] | None = None

    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        self.n_classes_ = counts.shape[1]
        self.classes_ = np.flatnonzero(counts.any(axis=0))
        if len(self.classes_) == 1:
            return self
        pattern, severity = expand(counts)
        # Sorted rows would mislead classifiers that learn in batches or break ties by position.
        order = np.random.default_rng(0).permutation(len(pattern))
        x, severity = to_one_hot(codes[pattern[order]], vocabulary), severity[order]
        weights = (
            {"sample_weight": np.take(self.class_weight, severity)} if self.class_weight else {}
        )
        with self._blame("be fitted"):
            y = np.searchsorted(self.classes_, severity)
            self.fitted_ = clone(self.classifier).fit(x, y, **weights)
        return self

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        probabilities = np.zeros((len(codes), self.n_classes_))
        if len(self.classes_) == 1:
            probabilities[:, self.classes_] = 1
            return probabilities
        x = to_one_hot(codes, vocabulary)
        with self._blame("predict"):
            probabilities[:, self.classes_] = self.fitted_.predict_proba(x)
            if not np.allclose(probabilities.sum(axis=1), 1, atol=1e-3):
                raise ValueError("its probabilities do not add up to 1")
        return probabilities

    @contextmanager
    def _blame(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # other people's classifiers may raise anything
            raise SeverityError(
                f"{type(self.classifier).__name__} could not {action}: {str(error).rstrip('.')}. "
                "Check its entry under models.custom."
            ) from error


def build_classifier(key: str, path: str, parameters: dict[str, Any], seed: int) -> Any:
    """`key` names the setting in errors. The classifier is seeded unless its parameters do that."""
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
        if not (hasattr(kind, "fit") and hasattr(kind, "get_params")):
            raise TypeError("it is not a scikit-learn estimator")
        classifier = kind(**parameters)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SeverityError(f"{key}: cannot make {path!r}: {error}") from None
    if not hasattr(classifier, "predict_proba"):
        raise SeverityError(f"{key}: {path!r} gives no probabilities (predict_proba) as it is set.")
    if classifier.get_params().get("random_state", seed) is None:
        classifier.set_params(random_state=seed)
    return classifier
